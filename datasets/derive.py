"""Makes one benchmark input from public data. `cargo xtask datasets` fetches the sources, then calls this."""

import argparse
import gzip
import hashlib
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

FOLDER = Path(__file__).resolve().parent
IMAGE_SIDE = 28
COMPONENTS = 50
# As many as a usual embedding has columns.
KEPT_PIXELS = 768
# The ranges of a distortion: angle in radians, zoom, then shifts down and right in pixels.
DISTORTION_LOW = (-0.2, 0.9, -1.5, -1.5)
DISTORTION_HIGH = (0.2, 1.1, 1.5, 1.5)


@dataclass(frozen=True)
class Input:
    rows: Array
    labels: Array | None


class PrincipalAxes:
    """The leading principal components of a table, from its exact covariance."""

    def __init__(self, rows: Array) -> None:
        self.centre = rows.mean(axis=0, dtype=np.float64)
        ascending = np.linalg.eigh(np.cov(rows.T)).eigenvectors
        self.axes = np.flip(ascending[:, -COMPONENTS:], axis=1)

    def project(self, rows: Array) -> Array:
        return np.asarray((rows - self.centre) @ self.axes, dtype=np.float32)


def read_idx(path: Path) -> Array:
    """An array of bytes from a gzipped IDX file, whose fourth byte counts the dimensions."""
    content = gzip.decompress(path.read_bytes())
    shape = np.frombuffer(content, ">u4", count=content[3], offset=4)
    return np.frombuffer(content, np.uint8, offset=4 + shape.nbytes).reshape(shape)


def read_fashion(kind: str) -> Array:
    """The 60,000 training items, then the 10,000 test items."""
    folder = FOLDER / "downloads" / "fashion-mnist"
    return np.concatenate([read_idx(folder / f"{part}-{kind}-ubyte.gz") for part in ("train", "t10k")])


def distort(images: Array, originals: Array, distortions: Array) -> Array:
    """Turns and zooms images about their middle and shifts them, with bilinear sampling. For numba to compile."""
    last, middle = IMAGE_SIDE - 1, (IMAGE_SIDE - 1) / 2
    distorted = np.zeros((len(originals), IMAGE_SIDE**2))
    for row in range(len(originals)):
        image, (angle, zoom, down, right) = images[originals[row]], distortions[row]
        cos, sin = zoom * np.cos(angle), zoom * np.sin(angle)
        for line in range(IMAGE_SIDE):
            for column in range(IMAGE_SIDE):
                y = cos * (line - middle) - sin * (column - middle) + middle + down
                x = sin * (line - middle) + cos * (column - middle) + middle + right
                if 0 <= y < last and 0 <= x < last:
                    top, left = int(y), int(x)
                    upper = image[top, left] + (x - left) * (image[top, left + 1] - image[top, left])
                    lower = image[top + 1, left] + (x - left) * (image[top + 1, left + 1] - image[top + 1, left])
                    distorted[row, line * IMAGE_SIDE + column] = upper + (y - top) * (lower - upper)
    return distorted


def digits() -> Input:
    table = np.loadtxt(FOLDER / "digits.csv", delimiter=",", skiprows=1)
    return Input(table[:, :-1], table[:, -1])


def fashion784() -> Input:
    pixels = read_fashion("images-idx3").reshape(-1, IMAGE_SIDE**2)
    return Input(pixels / np.float32(255), read_fashion("labels-idx1"))


def fashion70k() -> Input:
    pixels = fashion784()
    return Input(PrincipalAxes(pixels.rows).project(pixels.rows), pixels.labels)


def fashion10k() -> Input:
    test_images = slice(-10_000, None)
    return Input(fashion70k().rows[test_images], read_fashion("labels-idx1")[test_images])


def fashion60k() -> Input:
    training_images = slice(60_000)
    return Input(fashion70k().rows[training_images], read_fashion("labels-idx1")[training_images])


def distorted_fashion(count: int, *, as_pixels: bool = False) -> Input:
    batch, compiled = 2_000, import_module("numba").njit(distort)
    images = read_fashion("images-idx3") / 255
    axes = PrincipalAxes(images.reshape(len(images), -1))
    random = np.random.default_rng(0)
    originals = random.permutation(count) % len(images)
    distortions = random.uniform(DISTORTION_LOW, DISTORTION_HIGH, (count, len(DISTORTION_LOW)))
    rows = np.empty((count, KEPT_PIXELS if as_pixels else COMPONENTS), np.float32)
    for start in range(0, count, batch):
        some = slice(start, start + batch)
        pixels = compiled(images, originals[some], distortions[some])
        rows[some] = pixels[:, :KEPT_PIXELS] if as_pixels else axes.project(pixels)
    return Input(rows, read_fashion("labels-idx1")[originals])


def words50k() -> Input:
    from huggingface_hub import hf_hub_download
    from safetensors.numpy import load

    source = tomllib.loads((FOLDER / "manifest.toml").read_text())["derived"]["words50k"]
    path = Path(hf_hub_download(source["model"], source["file"]))
    content = path.read_bytes()
    if (found := hashlib.sha256(content).hexdigest()) != source["sha256"]:
        raise SystemExit(f"{path} has the SHA-256 checksum {found}, but the manifest expects {source['sha256']}")
    vectors = load(content)[source["tensor"]]
    return Input(vectors / np.linalg.norm(vectors, axis=1)[:, np.newaxis], labels=None)


def blobs10m() -> Input:
    count, columns, blobs = 10_000_000, 16, 20
    random = np.random.default_rng(0)
    centres = 3 * random.standard_normal((blobs, columns), np.float32)
    rows = random.standard_normal((count, columns), np.float32)
    for block in np.array_split(rows, 100):
        block += centres[random.integers(blobs, size=len(block))]
    return Input(rows, labels=None)


RECIPES: dict[str, Callable[[], Input]] = {
    "digits": digits,
    "fashion10k": fashion10k,
    "fashion60k": fashion60k,
    "fashion70k": fashion70k,
    "fashion784": fashion784,
    "fashion1m": partial(distorted_fashion, 1_000_000),
    "fashion10m": partial(distorted_fashion, 10_000_000),
    "pixels2m": partial(distorted_fashion, 2_000_000, as_pixels=True),
    "words50k": words50k,
    "blobs10m": blobs10m,
}


def save_whole(path: Path, array: Array) -> None:
    unfinished = path.with_suffix(".partial.npy")
    np.save(unfinished, array)
    unfinished.replace(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=RECIPES)
    parser.add_argument("output", type=Path, help="a .npy file; labels go beside it, as .labels.npy")
    arguments = parser.parse_args()

    made = RECIPES[arguments.name]()
    arguments.output.parent.mkdir(parents=True, exist_ok=True)
    # The rows go last: their file is the sign that the input is complete.
    if made.labels is not None:
        save_whole(arguments.output.with_suffix(".labels.npy"), made.labels.astype(np.int64))
    save_whole(arguments.output, np.ascontiguousarray(made.rows, np.float32))


if __name__ == "__main__":
    main()
