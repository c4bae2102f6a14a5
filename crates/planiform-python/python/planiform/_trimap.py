"""TriMap."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

from . import _arguments as check
from ._input import Csr, Data, as_graph
from ._neighbour_map import AnyMetric, PairedMap


@dataclass(eq=False, repr=False)
class TriMap(PairedMap):
    """TriMap, with the arguments of `trimap.TRIMAP`. The start is an argument of `fit`.

    Parameters
    ----------
    n_components : the map's dimensions. `n_dims` is the same, under trimap's name.
    n_inliers : near rows for each point: 12, or fewer for a tiny input.
    n_outliers : random rows that each inlier should be nearer than.
    n_random : triplets of random rows for each point.
    distance : as the `metric` of `TSNE`; precomputed distances must be dense.
    lr, n_iters : the learning rate and the steps.
    use_dist_matrix : the same as `distance="precomputed"`.
    knn_tuple : `(indices, distances)` in place of the search, such as `planiform.knn` returns.
    apply_pca : replaces rows of over 100 columns by that many principal components.
    triplets, weights, weight_temp, opt_method, return_seq : must be as they are by default.
    search, pca, callback, callback_every, random_state, n_jobs, verbose, max_memory, fit_sample : see `planiform`.

    Attributes
    ----------
    embedding_, loss_ : the map, and its loss.
    """

    n_components: int = 2
    n_inliers: int | check.Auto = "auto"
    n_outliers: int = 4
    n_random: int = 3
    distance: AnyMetric = "euclidean"
    lr: float = 0.1
    n_iters: int = 400
    _: KW_ONLY
    n_dims: int | None = None
    use_dist_matrix: bool = False
    knn_tuple: Data = None
    triplets: None = None
    weights: None = None
    weight_temp: float = 0.5
    opt_method: str = "dbd"
    return_seq: bool = False

    _TITLE = "TriMap"

    def _metric(self) -> tuple[AnyMetric, None]:
        return "precomputed" if check.flag("use_dist_matrix", self.use_dist_matrix) else self.distance, None

    def _graph(self) -> Csr | None:
        return None if self.knn_tuple is None else as_graph("knn_tuple", self.knn_tuple)

    def _settings(self, points: int) -> dict[str, Any]:
        check.only(self, triplets=None, weights=None, weight_temp=0.5, opt_method="dbd", return_seq=False)
        dims, alias = check.whole("n_components", self.n_components), check.optional(check.whole, "n_dims", self.n_dims)
        if alias is not None and dims not in (TriMap.n_components, alias):
            raise ValueError(f"n_components is {dims} and n_dims is {alias}; give one of them")
        return {
            "method": "trimap",
            "dims": dims if alias is None else alias,
            "inliers": check.optional(check.whole, "n_inliers", self.n_inliers),
            "outliers": check.whole("n_outliers", self.n_outliers),
            "random_triplets": check.whole("n_random", self.n_random),
            "learning_rate": check.real("lr", self.lr),
            "steps": check.whole("n_iters", self.n_iters),
        }
