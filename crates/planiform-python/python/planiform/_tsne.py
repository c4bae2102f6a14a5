"""t-SNE."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any

from . import _arguments as check
from . import _native
from ._estimator import fitted
from ._input import Data
from ._neighbour_map import AnyMetric, NeighbourMap

# scikit-learn's schedule, which goes with a learning rate in its units.
CLASSIC_STEPS, CLASSIC_EARLY_STEPS = 1000, 250
# Its gradient has this factor, and ours does not.
GRADIENT_FACTOR = 4


@dataclass(eq=False, repr=False)
class TSNE(NeighbourMap):
    """t-SNE, with the arguments of `sklearn.manifold.TSNE`, and a `transform`.

    Parameters
    ----------
    n_components : the map's dimensions. Above 3 the repulsion is exact, and limited in rows.
    perplexity : about how many neighbours each point cares for: 30, or less for a small or huge input. A list is mixed.
    early_exaggeration : the factor on the attraction in the first steps.
    learning_rate : "auto" is the fast step rule. A number is the classic rule, in scikit-learn's units and with its
        250 early steps.
    max_iter : all steps: 200 to 500 under the fast rule, and 1000 under the classic one.
    n_iter_without_progress, min_grad_norm : stop early, once the divergence has not fallen for so many steps or the
        gradient is this short. Both are looked at every 50 steps, after the early ones.
    metric : "euclidean", "cosine", "correlation", "manhattan"; "precomputed", for dense or sparse distances; or, for
        up to 20,000 rows, a metric of SciPy's with its `metric_params`, or a function of two rows.
    init : "pca", "spectral", "random", or an array with a row for each point.
    method : how the repulsion is summed: "auto", "barnes_hut", "mesh", or "exact", which also takes every other row
        as a neighbour.
    angle : the tree's cell width over distance. Giving one chooses the tree.
    exaggeration : the factor on the attraction after the first steps. Raising it widens the gaps between clusters.
    dof : the kernel's degrees of freedom. Fewer than 1 split clusters more finely.
    search, pca, callback, callback_every, random_state, n_jobs, verbose, max_memory, fit_sample : see `planiform`.

    Attributes
    ----------
    embedding_ : the map.
    kl_divergence_ : its divergence, without exaggeration.
    n_iter_ : the number of the last step, counted from 0 as in scikit-learn.
    learning_rate_ : the number that was given; under the fast rule, the multiple of each point's Newton step.
    """

    n_components: int = 2
    _: KW_ONLY
    perplexity: float | list[float] | tuple[float, ...] | check.Auto = "auto"
    early_exaggeration: float = 12.0
    learning_rate: float | check.Auto = "auto"
    max_iter: int | check.Auto = "auto"
    n_iter_without_progress: int | None = None
    min_grad_norm: float | None = None
    metric: AnyMetric = "euclidean"
    metric_params: Mapping[str, Any] | None = None
    init: Data = "pca"
    method: str = "auto"
    angle: float | None = None
    exaggeration: float = 1.0
    dof: float = 1.0

    kl_divergence_: float = fitted()
    n_iter_: int = fitted()
    learning_rate_: float = fitted()

    _TITLE = "t-SNE"

    def _fit(self, X: Data, y: object) -> Data:
        steps = self._fit_map(X, self.init, self._monitor())
        self.kl_divergence_, self.n_iter_ = self.loss_, max(steps - 1, 0)
        self.learning_rate_ = self._rate() or _native.FAST_RATE
        return self.embedding_

    def _metric(self) -> tuple[AnyMetric, Mapping[str, Any] | None]:
        return self.metric, self.metric_params

    def _rate(self) -> float | None:
        return check.optional(check.real, "learning_rate", self.learning_rate)

    def _settings(self, points: int) -> dict[str, Any]:
        rate, steps = self._rate(), check.optional(check.whole, "max_iter", self.max_iter)
        if rate is not None and not rate > 0:
            check.refuse("learning_rate", rate, "'auto' or a number above 0")
        if rate is not None and steps is None:
            steps = CLASSIC_STEPS
        has_classic_start = rate is not None and steps is not None and steps >= CLASSIC_EARLY_STEPS
        method = check.choice("method", self.method, ("auto", "barnes_hut", "mesh", "exact"))
        angle = check.optional(check.real, "angle", self.angle)
        patience = self.n_iter_without_progress
        return {
            "method": "tsne",
            "dims": check.whole("n_components", self.n_components),
            "perplexities": self._perplexities(points),
            "early_exaggeration": check.real("early_exaggeration", self.early_exaggeration),
            "exaggeration": check.real("exaggeration", self.exaggeration),
            "freedom": check.real("dof", self.dof),
            "learning_rate": None if rate is None else GRADIENT_FACTOR * rate,
            "steps": steps,
            "early_steps": CLASSIC_EARLY_STEPS if has_classic_start else None,
            "patience": None if patience is None else max(check.whole("n_iter_without_progress", patience, -1), 0),
            "least_gradient": check.optional(check.real, "min_grad_norm", self.min_grad_norm),
            "repulsion": "barnes_hut" if method == "auto" and angle is not None else method,
            "theta": angle,
            "neighbours": points - 1 if method == "exact" and points > 1 else None,
        }

    def _perplexities(self, points: int) -> list[float]:
        listed = self.perplexity if isinstance(self.perplexity, list | tuple) else [self.perplexity]
        given = [check.optional(check.real, "perplexity", value) for value in listed]
        if points == 1 and any(given):
            raise ValueError("the input has 1 sample, whose neighbourhood can have no perplexity; leave it out")
        # scikit-learn takes anything below the number of rows, though none can be reached above that of the others.
        return [min(value, points - 1) if value < points else value for value in given if value is not None]
