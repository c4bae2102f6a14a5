"""The sweep's cases of the commands that fit no map of their own: what they are given, and their peers."""

import io
import subprocess
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

import peers

Call = Callable[[Any], Any]

COMMANDS = ("score", "plot", "transform", "compare")
FITTED_ROWS = 3_000
# scikit-learn's trustworthiness holds three numbers for each pair of rows.
MOST_RANKED_ROWS = 3_000


def arguments(command: str, binary: Path, path: Path) -> list[Any]:
    """Also makes what goes with the input: a map of its first columns, and a model of rows that are near its own."""
    rows, (drawn, fitted, model) = np.load(path), beside(path)
    if not model.exists():
        np.save(drawn, rows[:, :2])
        np.save(fitted, rows[:FITTED_ROWS] + np.float32(0.01))
        fit: list[Any] = [binary, "pacmap", fitted, "--scale", "none", "--save-model", model, "--quiet"]
        subprocess.run(fit, stdout=subprocess.DEVNULL, check=True)
    picture = path.with_name("result.png")
    lines: dict[str, list[Any]] = {
        "score": [path, drawn, "--scale", "none"],
        "plot": [drawn, "-o", picture],
        "transform": [model, path, "-o", path.with_name("result.npy")],
        "compare": [path, "-o", picture, "--scale", "none"],
    }
    return [binary, command, *lines[command], "--quiet"]


def beside(path: Path) -> list[Path]:
    return [path.with_suffix(suffix) for suffix in (".map.npy", ".fitted.npy", ".model")]


def python_call(command: str, path: Path) -> Call:
    planiform = import_module("planiform")
    calls: dict[str, Call] = {
        "score": lambda rows: planiform.score(rows, rows[:, :2]),
        "plot": lambda rows: planiform.plot(rows[:, :2]),
        "compare": planiform.compare,
    }
    return calls.get(command) or planiform.load(beside(path)[2]).transform


def peer_calls(command: str, path: Path, count: int) -> dict[str, Call]:
    match command:
        case "score" if count <= MOST_RANKED_ROWS:
            return {"sklearn": lambda rows: import_module("sklearn.manifold").trustworthiness(rows, rows[:, :2])}
        case "plot":
            return {"matplotlib": scatter}
        case "transform":
            return {"pacmap": lambda rows: placer(beside(path)[1])(rows)}
    return {}


@cache
def placer(fitted: Path) -> Any:
    return peers.pacmap_placer(np.load(fitted))[1]


def scatter(rows: Any) -> None:
    """At planiform's size of picture."""
    figure = import_module("matplotlib.figure").Figure(figsize=(16 / 3, 16 / 3), dpi=300)
    figure.add_subplot(aspect="equal").scatter(rows[:, 0], rows[:, 1], s=1, linewidths=0)
    figure.savefig(io.BytesIO(), format="png")
