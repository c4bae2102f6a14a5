"""A picture or a page, for a file or a notebook."""

import os
from dataclasses import dataclass, field
from pathlib import PurePath

from . import _native


@dataclass(frozen=True)
class Picture:
    """It shows itself as the last value of a notebook's cell."""

    data: bytes = field(repr=False)
    # "png", "svg", or "html" for the viewer.
    format: str
    # What could not be shown, a sentence each.
    notes: tuple[str, ...] = ()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the whole file, or nothing."""
        if PurePath(path).suffix.lower() != f".{self.format}":
            raise ValueError(f"{path}: this picture is .{self.format}; give it that extension, or draw another format")
        _native.write_file(path, self.data)

    def _repr_png_(self) -> bytes | None:
        return self.data if self.format == "png" else None

    def _repr_svg_(self) -> str | None:
        return self.data.decode() if self.format == "svg" else None

    def _repr_html_(self) -> str | None:
        if self.format != "html":
            return None
        import html

        # In a frame of its own, the viewer's styles and script stay apart from the notebook's.
        page = html.escape(self.data.decode())
        return (
            '<div><iframe sandbox="allow-scripts allow-downloads" style="width: 100%; height: 720px; border: 0" '
            f'srcdoc="{page}"></iframe></div>'
        )
