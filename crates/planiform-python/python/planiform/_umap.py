"""UMAP."""

import warnings
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any

from . import _arguments as check
from ._input import Csr, Data, as_graph
from ._neighbour_map import AnyMetric, NeighbourMap


@dataclass(eq=False, repr=False)
class UMAP(NeighbourMap):
    """UMAP, with the arguments of `umap.UMAP`. It is never supervised, so a `y` gets a warning.

    Parameters
    ----------
    n_neighbors : the size of a neighbourhood, counting the point itself: 15, or less for a tiny input.
    n_components : the map's dimensions.
    metric, metric_kwds : as the `metric` and `metric_params` of `TSNE`.
    n_epochs : the steps: 500 up to 10,000 rows, and 200 above.
    learning_rate : the first step's length, as a multiple of the usual one; at most 1.5.
    init : "spectral", "pca", "random", or an array with a row for each point.
    min_dist, spread : the distance within which neighbours are close enough, and that over which the kernel falls.
    negative_sample_rate : random rows that push a point for each edge that pulls it.
    precomputed_knn : `(indices, distances)` in place of the search, such as `planiform.knn` returns.
    low_memory : either value; the search always works in tiles.
    output_metric, set_op_mix_ratio, local_connectivity, repulsion_strength, a, b, unique, densmap : must be as they
        are by default.
    search, pca, callback, callback_every, random_state, n_jobs, verbose, max_memory, fit_sample : see `planiform`.

    Attributes
    ----------
    embedding_, loss_ : the map, and its loss.
    """

    n_neighbors: int | check.Auto = "auto"
    n_components: int = 2
    metric: AnyMetric = "euclidean"
    _: KW_ONLY
    metric_kwds: Mapping[str, Any] | None = None
    n_epochs: int | None = None
    learning_rate: float = 1.0
    init: Data = "spectral"
    min_dist: float = 0.1
    spread: float = 1.0
    negative_sample_rate: float = 5
    precomputed_knn: Data = None
    low_memory: bool = True
    output_metric: str = "euclidean"
    set_op_mix_ratio: float = 1.0
    local_connectivity: float = 1.0
    repulsion_strength: float = 1.0
    a: None = None
    b: None = None
    unique: bool = False
    densmap: bool = False

    _TITLE = "UMAP"
    _USUAL_INIT = "spectral"

    def _fit(self, X: Data, y: object) -> Data:
        # Not an error, because a pipeline hands its y to every step.
        if y is not None:
            warnings.warn("planiform's UMAP is not supervised, so y does not shape the map", stacklevel=3)
        self._fit_map(X, self.init, self._monitor())
        return self.embedding_

    def _metric(self) -> tuple[AnyMetric, Mapping[str, Any] | None]:
        return self.metric, self.metric_kwds

    def _graph(self) -> Csr | None:
        lists = self.precomputed_knn
        # umap-learn says "none" with a tuple of them.
        if lists is None or (isinstance(lists, tuple) and all(part is None for part in lists)):
            return None
        return as_graph("precomputed_knn", lists)

    def _settings(self, points: int) -> dict[str, Any]:
        check.only(self, output_metric="euclidean", a=None, b=None, unique=False, densmap=False)
        check.only(self, set_op_mix_ratio=1.0, local_connectivity=1.0, repulsion_strength=1.0)
        check.flag("low_memory", self.low_memory)
        return {
            "method": "umap",
            "dims": check.whole("n_components", self.n_components),
            "neighbours": check.optional(check.whole, "n_neighbors", self.n_neighbors),
            "epochs": check.optional(check.whole, "n_epochs", self.n_epochs),
            "learning_rate": check.real("learning_rate", self.learning_rate),
            "min_dist": check.real("min_dist", self.min_dist),
            "spread": check.real("spread", self.spread),
            "negative_rate": check.real("negative_sample_rate", self.negative_sample_rate),
        }
