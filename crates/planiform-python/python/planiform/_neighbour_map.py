"""What the estimators that map neighbours have in common."""

import warnings
from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias, TypeVar

import numpy as np

from . import _arguments as check
from . import _native
from ._estimator import Estimator, fitted
from ._input import Csr, Data, Dense, Layout, as_dense, as_layout, as_rows, column_names, engine, is_dask
from ._monitor import Callback, Monitor

M = TypeVar("M", bound="PairedMap")
AnyMetric: TypeAlias = str | Callable[..., float]

# A metric that only SciPy has takes the whole matrix of distances, which is 3.2 GB for this many rows.
MOST_ROWS_BY_SCIPY = 20_000


@dataclass(eq=False, repr=False, kw_only=True)
class NeighbourMap(Estimator):
    search: str = "auto"
    pca: int | check.Auto = "auto"
    callback: Callback | None = None
    callback_every: int = 10

    embedding_: Layout = fitted()
    loss_: float = fitted()

    _USUAL_INIT: ClassVar[str] = "pca"

    @abstractmethod
    def _settings(self, points: int) -> dict[str, Any]:
        """The method's name, `dims` and own settings, as the native module calls them."""

    @abstractmethod
    def _metric(self) -> tuple[AnyMetric, Mapping[str, Any] | None]:
        """The metric and its parameters."""

    def _graph(self) -> Csr | None:
        """The neighbours, if an argument gives them."""
        return None

    def _axes(self) -> int | None:
        return check.optional(check.whole, "pca", self.pca)

    def _monitor(self) -> Monitor:
        monitor = super()._monitor()
        if self.callback is not None:
            if not callable(self.callback):
                check.refuse("callback", self.callback, "None or a function of the step and the layout")
            monitor.callback, monitor.every = self.callback, check.whole("callback_every", self.callback_every, 1)
        return monitor

    def _fit_map(self, X: Data, init: Data, monitor: Monitor) -> int:
        """Returns the steps that were taken."""
        rows, graph, (metric, parameters) = as_rows(X), self._graph(), self._metric()
        points, columns = rows.shape
        is_own = isinstance(metric, str) and metric in (*check.METRICS, "precomputed")
        if parameters and is_own:
            raise ValueError(f"the metric {metric!r} has no parameters; leave out {dict(parameters)}")
        space = self._space(metric if is_own else "precomputed", self.search, self._axes())
        method: dict[str, Any] = self._settings(points) | {"init": self._start(init)}
        result: tuple[Layout, float, int, _native.Model | None]
        if is_dask(rows):
            result = engine(rows).fit_table(space, method, rows, graph, None, monitor)
        elif not is_own:
            distances = _distances(X, metric, parameters or {})
            result = (*_native.fit_table(space, method, distances, graph, None, monitor)[:-1], None)
        elif metric != "precomputed" or not isinstance(rows, Csr):
            result = _native.fit_table(space, method, rows, graph, column_names(X), monitor)
        elif graph is None:
            result = _native.fit_graph(space, method, rows, monitor)
        else:
            raise ValueError("sparse distances are a graph, and an argument gives another; leave one of them out")
        layout, loss, steps, model = result
        self._keep(X, columns, method["dims"], model, monitor)
        self.embedding_, self.loss_ = layout, loss
        return steps

    def _start(self, init: Data) -> str | Layout:
        if init is None or check.is_word(init, "auto"):
            return self._USUAL_INIT
        if isinstance(init, str):
            return check.choice("init", init, ("pca", "spectral", "random"))
        return as_layout(init, "the start")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = check.is_word(self._metric()[0], "precomputed")
        return tags


@dataclass(eq=False, repr=False, kw_only=True)
class PairedMap(NeighbourMap):
    """PaCMAP and TriMap, whose packages take the start in `fit`, and reduce wide rows by themselves."""

    apply_pca: bool = True

    def fit(self: M, X: Data, y: object = None, *, init: Data = None) -> M:
        """Fits the rows of `X`. `init` is "pca", "spectral", "random" or an array; `y` is there for pipelines."""
        self._fit(X, y, init)
        return self

    def fit_transform(self, X: Data, y: object = None, *, init: Data = None) -> Any:
        """Fits as `fit` does, and returns the rows' coordinates in 32 bits."""
        return self._output(self._fit(X, y, init), X)

    def _fit(self, X: Data, y: object, init: Data = None) -> Data:
        # Those packages have the start where scikit-learn has y.
        if isinstance(y, str) and init is None:
            init = y
        elif isinstance(y, np.ndarray) and y.ndim == 2 and y.dtype.kind == "f":
            warnings.warn("the second argument is y, which is not used; give a start as init=", stacklevel=3)
        self._fit_map(X, init, self._monitor())
        return self.embedding_

    def _axes(self) -> int | None:
        axes = super()._axes()
        if check.flag("apply_pca", self.apply_pca):
            return axes
        if axes:
            raise ValueError(f"pca is {axes} and apply_pca is False; leave one of them out")
        return 0


def _distances(X: Data, metric: AnyMetric, parameters: Mapping[str, Any]) -> Dense:
    """All distances between the rows, by one of SciPy's metrics or by a function of two rows."""
    rows = as_dense(X)
    _native.check_rows(rows, False, Monitor())
    if len(rows) > MOST_ROWS_BY_SCIPY:
        raise ValueError(
            f"the metric {metric!r} measures every pair, for up to {MOST_ROWS_BY_SCIPY} rows, and the input has "
            f"{len(rows)}; use euclidean, cosine, correlation or manhattan, or give a sparse matrix of distances"
        )
    from scipy.spatial import distance

    try:
        return as_dense(distance.squareform(distance.pdist(rows, metric, **parameters)))
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"SciPy cannot measure by the metric {metric!r} ({error}); planiform's own metrics are euclidean, cosine, "
            "correlation, manhattan and precomputed"
        ) from error
