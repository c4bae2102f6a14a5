"""Scores, pictures and comparisons of maps."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import TypeAlias

import numpy as np

from . import _arguments as check
from . import _native
from ._input import Data, Layout, as_layout, column_names
from ._knn import table
from ._monitor import Monitor
from ._picture import Picture

Path: TypeAlias = str | os.PathLike[str]


@dataclass(frozen=True, repr=False)
class Scorecard:
    """A map's scores by name, beside those of plain PCA. `card["recall"]` is `card.map["recall"]`."""

    map: dict[str, float]
    pca: dict[str, float]
    # Each row's own recall, if it was asked for.
    recalls: Layout | None
    _text: str

    def __getitem__(self, name: str) -> float:
        return self.map[name]

    def __repr__(self) -> str:
        return self._text


@dataclass(frozen=True)
class Candidate:
    """One map of a comparison. Its time is without the search, which all share."""

    title: str
    embedding: Layout = field(repr=False)
    seconds: float
    scores: dict[str, float]


@dataclass(frozen=True)
class Comparison(Picture):
    """The picture of several maps side by side, and those maps."""

    candidates: tuple[Candidate, ...] = ()


def score(
    X: Data,
    embedding: Data,
    labels: Data = None,
    *,
    metric: str = "euclidean",
    k: int | None = None,
    sample: int | None = None,
    recalls: bool = False,
    pca: int | check.Auto = "auto",
    random_state: check.RandomState = None,
    n_jobs: int | None = None,
) -> Scorecard:
    """How well `embedding`, a map from any tool, keeps the rows of `X`.

    `labels` add the scores of classes. `k` is the size of a neighbourhood (10), and `sample` the number of points
    whose neighbourhoods are scored (up to 5,000). `recalls` also scores each row by itself.
    """
    settings = check.space(metric, "auto", pca, random_state, None)
    scoring = {
        "labels": text_column("label", labels),
        "neighbours": check.optional(check.whole, "k", k),
        "sample": check.optional(check.whole, "sample", sample),
        "recalls": check.flag("recalls", recalls),
    }
    layout, monitor = as_layout(embedding, "the map"), Monitor.of("score", n_jobs)
    return Scorecard(*_native.score(settings, scoring, table(X, settings), layout, monitor))


def plot(
    embedding: Data,
    labels: Data = None,
    *,
    X: Data = None,
    ids: Data = None,
    title: str = "",
    words: int | None = None,
    format: str | None = None,
    path: Path | None = None,
    metric: str = "euclidean",
    pca: int | check.Auto = "auto",
    random_state: check.RandomState = None,
    n_jobs: int | None = None,
) -> Picture:
    """Draws a map, coloured by `labels`, with the first `words` of the `ids` beside their points.

    `format` is "png", "svg", or "html" for the viewer. With a `path` the picture is saved, and the extension is the
    format. The map's input `X` gives the viewer the true neighbours, the recall and the columns.
    """
    settings = check.space(metric, "auto", pca, random_state, None)
    rows, kind = None if X is None else table(X, settings), _format(format, path)
    drawing = _drawing(kind, title, words, X, labels, ids)
    data, notes = _native.plot(settings, drawing, rows, as_layout(embedding, "the map"), Monitor.of("plot", n_jobs))
    picture = Picture(data, kind, tuple(notes))
    if path is not None:
        picture.save(path)
    return picture


def compare(
    X: Data,
    labels: Data = None,
    *,
    methods: Iterable[str] = (),
    perplexities: Iterable[float] = (),
    seeds: Iterable[int] = (),
    n_components: int = 2,
    ids: Data = None,
    title: str = "",
    words: int | None = None,
    format: str | None = None,
    path: Path | None = None,
    metric: str = "euclidean",
    search: str = "auto",
    pca: int | check.Auto = "auto",
    random_state: check.RandomState = None,
    n_jobs: int | None = None,
    verbose: int = 0,
    max_memory: int | None = None,
) -> Comparison:
    """Fits, scores and draws several maps of `X` from one neighbour search.

    There is a map for each of the `methods` ("pca", "tsne", "pacmap", "localmap", "umap", "trimap") and `seeds`, and
    for t-SNE, for each of the `perplexities`. The picture's arguments are those of `plot`.
    """
    settings = check.space(metric, search, pca, random_state, max_memory)
    contest = {
        "methods": [methods] if isinstance(methods, str) else list(methods),
        "perplexities": [check.real("a perplexity", value) for value in perplexities],
        "seeds": [check.whole("a seed", value) for value in seeds],
        "dims": check.whole("n_components", n_components),
    }
    kind, monitor = _format(format, path), Monitor.of("compare", n_jobs, verbose)
    drawing = _drawing(kind, title, words, X, labels, ids)
    (data, notes), maps = _native.compare(settings, contest, drawing, table(X, settings), monitor)
    comparison = Comparison(data, kind, (*monitor.notes, *notes), tuple(Candidate(*parts) for parts in maps))
    if path is not None:
        comparison.save(path)
    return comparison


def text_column(usual_title: str, values: Data) -> tuple[str, list[str]] | None:
    """A title and each row's value as text. A missing value is empty."""
    if values is None:
        return None
    array, title = np.asarray(values), getattr(values, "name", None)
    if array.ndim != 1:
        raise ValueError(f"the {usual_title}s have the shape {array.shape}; give one for each row")
    texts = ["" if value is None else str(value) for value in array]
    if array.dtype.kind in "fO":
        texts = ["" if text in ("nan", "<NA>") else text for text in texts]
    return title if isinstance(title, str) and title else usual_title, texts


def _format(format: str | None, path: Path | None) -> str:
    if format is None and path is not None:
        return check.choice(f"the extension of {path}", PurePath(path).suffix.lower()[1:], ("png", "svg", "html"))
    return check.choice("format", "png" if format is None else format, ("png", "svg", "html"))


def _drawing(format: str, title: str, words: int | None, X: Data, labels: Data, ids: Data) -> dict[str, object]:
    return {
        "format": format,
        "title": str(title),
        "words": check.optional(check.whole, "words", words),
        "columns": column_names(X),
        "labels": text_column("label", labels),
        "ids": text_column("id", ids),
    }
