"""Fits to Dask arrays, on the current client. Only this folder imports Dask.

`fit_pca`, `fit_som`, `fit_table` and `knn` stand in for the native functions of those names. What those return for each
row comes as a Dask array.
"""

from ._graph import knn
from ._maps import SpreadAtlas, fit_table
from ._sums import fit_pca, fit_som
from ._tasks import as_blocks, transform

__all__ = ["SpreadAtlas", "as_blocks", "fit_pca", "fit_som", "fit_table", "knn", "transform"]
