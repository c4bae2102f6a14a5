"""PaCMAP and LocalMAP."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from . import _arguments as check
from ._estimator import fitted
from ._input import Data, Layout
from ._monitor import Monitor
from ._neighbour_map import AnyMetric, PairedMap


@dataclass(eq=False, repr=False)
class PaCMAP(PairedMap):
    """PaCMAP, with the arguments of `pacmap.PaCMAP`. The start is an argument of `fit`.

    Parameters
    ----------
    n_components : the map's dimensions.
    n_neighbors : near pairs for each point: 10, or fewer for a tiny input. None lets them grow with the rows.
    MN_ratio, FP_ratio : mid-near and further pairs for each near one.
    pair_neighbors, pair_MN, pair_FP : must be None.
    distance : as the `metric` of `TSNE`; precomputed distances must be dense.
    lr : Adam's learning rate.
    num_iters : the steps of the three phases, or of the last.
    apply_pca : replaces rows of over 100 columns by that many principal components.
    intermediate : makes `fit_transform` return the maps after the `intermediate_snapshots` steps, stacked.
    save_tree : either value; a fitted model can always place rows.
    search, pca, callback, callback_every, random_state, n_jobs, verbose, max_memory, fit_sample : see `planiform`.

    Attributes
    ----------
    embedding_, loss_ : the map, and its loss for each point.
    intermediate_states_ : the stack of maps, if `intermediate` is set.
    """

    n_components: int = 2
    n_neighbors: int | check.Auto = "auto"
    MN_ratio: float = 0.5
    FP_ratio: float = 2.0
    _: KW_ONLY
    pair_neighbors: None = None
    pair_MN: None = None
    pair_FP: None = None
    distance: AnyMetric = "euclidean"
    lr: float = 1.0
    num_iters: int | Sequence[int] = (100, 100, 250)
    intermediate: bool = False
    intermediate_snapshots: Sequence[int] = (0, 10, 30, 60, 100, 120, 140, 170, 200, 250, 300, 350, 450)
    save_tree: bool = False

    intermediate_states_: Layout = fitted()

    _TITLE = "PaCMAP"

    def fit_transform(self, X: Data, y: object = None, *, init: Data = None) -> Any:
        """Fits as `fit` does, and returns the rows' coordinates in 32 bits; or their stack, if `intermediate`."""
        layout = self._fit(X, y, init)
        return self.intermediate_states_ if self.intermediate else self._output(layout, X)

    def transform(self, X: Data, basis: Data = None) -> Any:
        """Places rows on the fitted map. `basis` may repeat the fitted rows, of which the model has its own copy."""
        self._check_fitted()
        if basis is not None and np.shape(basis) != (shape := (len(self.embedding_), self.n_features_in_)):
            raise ValueError(f"basis has the shape {np.shape(basis)} and the fitted rows {shape}; leave it out")
        return super().transform(X)

    def _metric(self) -> tuple[AnyMetric, None]:
        return self.distance, None

    def _phases(self) -> list[int]:
        phases = self.num_iters if isinstance(self.num_iters, Sequence) else (100, 100, self.num_iters)
        if len(phases) != 3:
            check.refuse("num_iters", self.num_iters, "the steps of three phases, or of the last")
        return [check.whole("num_iters", steps) for steps in phases]

    def _monitor(self) -> Monitor:
        monitor = super()._monitor()
        if check.flag("intermediate", self.intermediate):
            if self.fit_sample is not None:
                raise ValueError("intermediate maps would show only the sample; leave out fit_sample or intermediate")
            monitor.kept_steps = [check.whole("intermediate_snapshots", step) for step in self.intermediate_snapshots]
            if not monitor.kept_steps or max(monitor.kept_steps) > sum(self._phases()):
                check.refuse("intermediate_snapshots", monitor.kept_steps, f"steps from 0 to {sum(self._phases())}")
        return monitor

    def _fit_map(self, X: Data, init: Data, monitor: Monitor) -> int:
        steps = super()._fit_map(X, init, monitor)
        if monitor.kept_steps:
            # A single row takes no steps.
            states = [monitor.kept.get(step, self.embedding_) for step in monitor.kept_steps]
            self.intermediate_states_ = np.stack(states)
        return steps

    def _settings(self, points: int) -> dict[str, Any]:
        check.only(self, pair_neighbors=None, pair_MN=None, pair_FP=None)
        check.flag("save_tree", self.save_tree)
        return {
            "method": "pacmap",
            "dims": check.whole("n_components", self.n_components),
            "neighbours": check.optional(check.whole, "n_neighbors", self.n_neighbors),
            "growing": self.n_neighbors is None,
            "mid_near_ratio": check.real("MN_ratio", self.MN_ratio),
            "further_ratio": check.real("FP_ratio", self.FP_ratio),
            "learning_rate": check.real("lr", self.lr),
            "phases": self._phases(),
            "mid_near": None,
        }


@dataclass(eq=False, repr=False, kw_only=True)
class LocalMAP(PaCMAP):
    """PaCMAP with a last phase that parts clusters which touch, with the arguments of `pacmap.LocalMAP`.

    Parameters
    ----------
    low_dist_thres : the distance in the map within which further pairs are drawn again.

    The others, and the attributes, are those of `PaCMAP`.
    """

    low_dist_thres: float = 10.0

    _TITLE = "LocalMAP"

    def _settings(self, points: int) -> dict[str, Any]:
        radius = check.real("low_dist_thres", self.low_dist_thres)
        return super()._settings(points) | {"method": "localmap", "local_radius": radius}
