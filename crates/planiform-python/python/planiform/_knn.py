"""The neighbour graph by itself."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _arguments as check
from ._input import Data, Rows, as_rows, engine, is_dask
from ._monitor import Monitor


class Neighbours(NamedTuple):
    """For each row its nearest other rows, nearest first, and its distances to them."""

    indices: NDArray[np.int32]
    distances: NDArray[np.float32]

    def to_sparse(self) -> Any:
        """A SciPy CSR matrix of the distances, which `metric="precomputed"` takes."""
        from scipy.sparse import csr_matrix

        rows, count = self.indices.shape
        parts = (np.asarray(self.distances).ravel(), np.asarray(self.indices).ravel(), np.arange(rows + 1) * count)
        return csr_matrix(parts, shape=(rows, rows), copy=True)


def knn(
    X: Data,
    k: int = 15,
    *,
    metric: str = "euclidean",
    search: str = "auto",
    pca: int | check.Auto = "auto",
    random_state: check.RandomState = None,
    n_jobs: int | None = None,
    verbose: int = 0,
    max_memory: int | None = None,
) -> Neighbours:
    """The `k` nearest other rows of each row of `X`. The other arguments are those of the estimators."""
    settings = check.space(metric, search, pca, random_state, max_memory)
    monitor = Monitor.of("knn", n_jobs, verbose)
    rows = as_rows(X) if is_dask(X) and metric != "precomputed" else table(X, settings)
    return Neighbours(*engine(rows).knn(settings, rows, check.whole("k", k), monitor))


def table(X: Data, settings: dict[str, Any]) -> Rows:
    """Rows or distances in this process."""
    if is_dask(X):
        raise ValueError("this would gather the Dask array in one place; give X.compute(), or a sample of its rows")
    rows: Rows = as_rows(X)
    if settings["metric"] == "precomputed" and not isinstance(rows, np.ndarray):
        raise ValueError("sparse distances leave out most pairs, and this needs them all; give the rows themselves")
    return rows
