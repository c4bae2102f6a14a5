"""Principal component analysis."""

import os
from dataclasses import KW_ONLY, dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _arguments as check
from ._estimator import Estimator, fitted
from ._input import Data, Layout, as_dense, as_rows, column_names, engine


@dataclass(eq=False, repr=False)
class PCA(Estimator):
    """Principal components, with the arguments of `sklearn.decomposition.PCA`. Sparse rows stay sparse.

    Parameters
    ----------
    n_components : the axes to keep; a number between 0 and 1 is the share of the variance to keep, and None is all.
    whiten : gives each coordinate a variance of 1.
    metric : "euclidean"; or "cosine" or "correlation", under which rows are brought to unit length first.
    copy : either value; the input is never changed.
    svd_solver : must be "auto".
    random_state, n_jobs, verbose, max_memory, fit_sample : see `planiform`.

    Attributes
    ----------
    components_, mean_ : a row of weights for each axis, and the mean row.
    explained_variance_, explained_variance_ratio_, singular_values_ : a value for each axis.
    n_components_, n_samples_ : the numbers of axes and of fitted rows.
    """

    n_components: float | None = None
    _: KW_ONLY
    whiten: bool = False
    metric: str = "euclidean"
    copy: bool = True
    svd_solver: str = "auto"

    components_: Layout = fitted()
    mean_: NDArray[np.float64] = fitted()
    explained_variance_: NDArray[np.float64] = fitted()
    explained_variance_ratio_: NDArray[np.float64] = fitted()
    singular_values_: NDArray[np.float64] = fitted()
    n_components_: int = fitted()
    n_samples_: int = fitted()
    # What whitening divides by.
    _spreads: Layout | None = fitted()

    _TITLE = "PCA"

    def inverse_transform(self, X: Data) -> NDArray[np.float64]:
        """The rows that have the coordinates `X` and lie in the space of the axes."""
        self._check_fitted()
        scores = as_dense(X).astype(np.float64)
        if scores.shape[1] != self.n_components_:
            raise ValueError(f"the input has {scores.shape[1]} coordinates and there are {self.n_components_} axes")
        return (scores if self._spreads is None else scores * self._spreads) @ self.components_ + self.mean_

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model file that `planiform.load` and `planiform transform` read."""
        self._check_fitted()
        if self._spreads is not None:
            raise ValueError("a model file does not whiten; fit with whiten=False, or pickle the estimator")
        super().save(path)

    def _fit(self, X: Data, y: object) -> Data:
        check.only(self, svd_solver="auto")
        check.flag("copy", self.copy)
        whiten, share = check.flag("whiten", self.whiten), self._share()
        space = self._space(check.choice("metric", self.metric, ("euclidean", "cosine", "correlation")))
        rows, monitor = as_rows(X), self._monitor()
        points, columns = rows.shape

        def fit(dims: int) -> Any:
            return engine(rows).fit_pca(space, dims, rows, column_names(X), monitor)

        is_count = share is None and self.n_components is not None
        dims = check.whole("n_components", self.n_components) if is_count else max(min(points, columns), 1)
        axes, scores = fit(dims)
        if share is not None:
            dims = min(int(np.searchsorted(np.cumsum(axes[-1]), share, side="right")) + 1, dims)
            axes, scores = fit(dims)
        model, loadings, mean, variances, shares = axes
        self._keep(X, columns, dims, model, monitor)
        points = min(points, space["fit_sample"] or points)
        self.components_, self.mean_, self.n_components_, self.n_samples_ = loadings.T, mean, dims, points
        self.explained_variance_, self.explained_variance_ratio_ = variances, shares
        self.singular_values_ = np.sqrt(variances * (points - 1))
        # An axis without variance holds only rounding, which whitening would blow up.
        self._spreads = np.where(shares > 1e-12, np.sqrt(variances), 1).astype(np.float32) if whiten else None
        return self._whitened(scores)

    def _share(self) -> float | None:
        if not isinstance(self.n_components, Real) or isinstance(self.n_components, Integral):
            return None
        if not 0 < float(self.n_components) < 1:
            check.refuse("n_components", self.n_components, "a whole number, a share between 0 and 1, or None")
        return float(self.n_components)

    def _place(self, X: Data) -> Data:
        return self._whitened(super()._place(X))

    def _whitened(self, scores: Data) -> Data:
        return scores if self._spreads is None else scores / self._spreads
