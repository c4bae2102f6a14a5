"""Self-organizing maps."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _arguments as check
from . import _native
from ._estimator import Estimator, fitted
from ._input import Csr, Data, Layout, as_dense, as_rows, column_names, engine, leading
from ._picture import Picture
from ._review import text_column


@dataclass(eq=False, repr=False)
class SOM(Estimator):
    """A self-organizing map. A row's coordinates are its best unit's column and row. A NaN is a missing cell.

    Parameters
    ----------
    grid : the units along each axis, such as `(32, 32)`. None is about 5√rows units, and at most 4,096.
    n_components : the dimensions of that default grid: 1, 2 or 3.
    lattice, toroidal : "rectangular" or "hexagonal", and whether each edge joins its opposite.
    n_clusters : groups the units, by Ward's method weighted by hits.
    metric : "euclidean" or "cosine".
    rule, epochs : "batch" or "online", and the passes over the rows.
    steps, learning_rate : the online rule's draws, by default epochs times rows, and its first rate.
    neighbourhood, radius, final_radius : "gaussian" or "bubble", and its first and last radius in units.
    init : "pca", "random" for rows drawn at random, or an array with a row for each unit.
    keep_outliers : trains on values over 100 times farther out than most as they are, instead of drawing them in.
    pca : the principal components that stand for sparse rows: 50 by default, and 0 keeps the columns.
    random_state, n_jobs, verbose, max_memory, fit_sample : see `planiform`.

    Attributes
    ----------
    embedding_, labels_ : what `transform` and `predict` give for the fitted rows.
    grid_ : the units along each axis. Units are numbered with the first axis fastest.
    codebook_, hits_, u_matrix_, clusters_ : each unit's weights, number of rows, mean distance to the units beside it,
        and cluster. The last is None without `n_clusters`.
    quantisation_error_, topographic_error_ : the mean distance from a row to its best unit, and the share of rows whose
        two best units are not adjacent.
    """

    grid: Sequence[int] | None = None
    _: KW_ONLY
    n_components: int = 2
    lattice: str = "rectangular"
    toroidal: bool = False
    n_clusters: int | None = None
    metric: str = "euclidean"
    rule: str = "batch"
    epochs: int = 10
    steps: int | None = None
    learning_rate: float = 0.5
    neighbourhood: str = "gaussian"
    radius: float | None = None
    final_radius: float | None = None
    init: Data = "pca"
    keep_outliers: bool = False
    pca: int | check.Auto = "auto"

    embedding_: Layout = fitted()
    labels_: NDArray[np.int64] = fitted()
    grid_: tuple[int, ...] = fitted()
    codebook_: NDArray[np.float64] = fitted()
    hits_: NDArray[np.int64] = fitted()
    u_matrix_: Layout = fitted()
    clusters_: NDArray[np.int64] | None = fitted()
    quantisation_error_: float = fitted()
    topographic_error_: float = fitted()

    _TITLE = "SOM"

    def predict(self, X: Data) -> Any:
        """Each row's cluster if there are any, and otherwise its best unit; -1 for a row without a value."""
        return self._labels(self._table(self._checked(X)))

    def fit_predict(self, X: Data, y: object = None) -> Any:
        """Fits the rows of `X`, and returns `labels_`."""
        return self.fit(X).labels_

    def distances(self, X: Data) -> Any:
        """Each row's distance to its best unit, which serves as an anomaly score."""
        return self._table(self._checked(X))[:, self._dims]

    def plot(self, kind: str = "u-matrix", labels: Data = None) -> Picture:
        """A PNG of the "u-matrix", the "hits" or the "clusters", with the fitted rows' `labels`; or of the "planes"."""
        model, column = self._placer(), text_column("label", labels)
        check.choice("kind", kind, ("u-matrix", "hits", "planes", *(() if self.clusters_ is None else ("clusters",))))
        if column is not None and (kind == "planes" or len(column[1]) != len(self.embedding_)):
            raise ValueError(
                f"give a label for each of the {len(self.embedding_)} fitted rows, and none for the planes"
            )
        marks = column and (*column, np.asarray(self._units(self.embedding_)))
        names = model.feature_names or [f"column {column + 1}" for column in range(self.codebook_.shape[1])]
        return Picture(_native.som_picture(model, kind, self.hits_.tolist(), names, marks, self._monitor()), "png")

    def _fit(self, X: Data, y: object) -> Data:
        space = self._space(check.choice("metric", self.metric, ("euclidean", "cosine")), pca=self.pca)
        rows, monitor = as_rows(X), self._monitor()
        if space["pca"] and not isinstance(rows, Csr):
            raise ValueError("a SOM's pca is for sparse rows; put planiform.PCA before it in a pipeline")
        units, tally, table = engine(rows).fit_som(space, self._settings(), rows, column_names(X), monitor)
        model, sides, weights, heights, clusters = units
        self._keep(X, rows.shape[1], len(sides), model, monitor)
        self.grid_, self.codebook_, self.u_matrix_ = tuple(sides), weights, heights
        self.clusters_ = None if clusters is None else clusters.astype(np.int64)
        self.hits_, (self.quantisation_error_, self.topographic_error_) = tally[0].astype(np.int64), tally[1:]
        self.embedding_, self.labels_ = leading(table, self._dims), self._labels(table)
        return self.embedding_

    def _settings(self) -> dict[str, Any]:
        dims, sides = check.whole("n_components", self.n_components), None
        if self.grid is not None:
            if np.ndim(self.grid) != 1:
                check.refuse("grid", self.grid, "the units along each axis, such as (32, 32)")
            sides = [check.whole("a side of the grid", side) for side in self.grid]
            if dims not in (SOM.n_components, len(sides)):
                raise ValueError(f"n_components is {dims} and the grid is {self.grid}; leave out n_components")
        if self.rule == "batch" and self.learning_rate != SOM.learning_rate:
            raise ValueError('the batch rule has no learning rate; leave it out, or choose rule="online"')
        is_named = isinstance(self.init, str)
        return {
            "sides": sides,
            "dims": dims,
            "lattice": check.choice("lattice", self.lattice, ("rectangular", "hexagonal")),
            "toroidal": check.flag("toroidal", self.toroidal),
            "clusters": check.optional(check.whole, "n_clusters", self.n_clusters),
            "rule": check.choice("rule", self.rule, ("batch", "online")),
            "epochs": check.whole("epochs", self.epochs),
            "steps": check.optional(check.whole, "steps", self.steps),
            "learning_rate": check.real("learning_rate", self.learning_rate),
            "neighbourhood": check.choice("neighbourhood", self.neighbourhood, ("gaussian", "bubble")),
            "radius": check.optional(check.real, "radius", self.radius),
            "final_radius": check.optional(check.real, "final_radius", self.final_radius),
            "init": check.choice("init", self.init, ("pca", "random"))
            if is_named
            else as_dense(self.init, "the start").astype(np.float64),
            "draw_in_outliers": not check.flag("keep_outliers", self.keep_outliers),
        }

    def _units(self, places: Data) -> Data:
        strides = np.cumprod([1, *self.grid_[:-1]])
        return _numbered((places * strides).sum(axis=1))

    def _labels(self, table: Data) -> Data:
        if self.clusters_ is None:
            return self._units(table[:, : self._dims])
        return _numbered(table[:, -1])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _numbered(values: Data) -> Data:
    """Whole numbers, with -1 for NaN."""
    return np.fmax(values, -1).astype(np.int64)
