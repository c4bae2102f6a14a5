"""The Python end of a native computation: its threads, and who hears of its progress."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from . import _arguments as check
from ._input import Layout

Callback: TypeAlias = Callable[[int, Layout], object]


@dataclass
class Monitor:
    """The native module calls `hear` and `see` on the caller's own thread."""

    title: str = "planiform"
    threads: int = 0
    # 1 prints the stages and the notes, and 2 the details too.
    verbosity: int = 0
    callback: Callback | None = None
    # The callback sees the start, the end, and every so many steps between. 0 is none.
    every: int = 0
    # The steps whose layouts are kept.
    kept_steps: list[int] = field(default_factory=list)
    kept: dict[int, Layout] = field(default_factory=dict)
    # The rows of a Dask array that come before those of this call, for its errors to count from.
    first_row: int = 0
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, title: str, n_jobs: object, verbose: object = 0) -> "Monitor":
        verbosity = int(verbose) if isinstance(verbose, bool | np.bool_) else check.whole("verbose", verbose)
        return cls(title, check.threads(n_jobs), verbosity)

    def hear(self, message: str, is_note: bool = False) -> None:
        if is_note:
            self.notes.append(message)
        if self.verbosity > 0:
            print(f"[{self.title}] {message}", flush=True)

    def see(self, step: int, layout: Layout, is_due: bool) -> None:
        if step in self.kept_steps:
            self.kept[step] = layout.copy()
        if self.callback is not None and is_due:
            self.callback(step, layout)
