"""What scikit-learn expects of a transformer, without importing scikit-learn."""

import importlib
import inspect
import os
import sys
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _arguments as check
from . import _native
from ._input import Data, as_rows, column_names, is_instance, leading
from ._model import place
from ._monitor import Monitor

E = TypeVar("E", bound="Estimator")


def fitted() -> Any:
    """Declares an attribute that only a fit sets."""
    return field(init=False)


@dataclass(eq=False, repr=False, kw_only=True)
class Estimator(ABC):
    """The arguments are kept as they were given, and checked by each fit."""

    random_state: check.RandomState = None
    n_jobs: int | None = None
    verbose: int = 0
    max_memory: int | None = None
    fit_sample: int | None = None

    n_features_in_: int = fitted()
    feature_names_in_: NDArray[np.object_] = fitted()
    notes_: list[str] = fitted()
    _model: _native.Model | None = fitted()
    _dims: int = fitted()

    _TITLE: ClassVar[str]

    @abstractmethod
    def _fit(self, X: Data, y: object) -> Data:
        """Returns the coordinates of `X`. It changes the estimator only once nothing can fail."""

    def fit(self: E, X: Data, y: object = None) -> E:
        """Fits the rows of `X`. `y` is there for pipelines."""
        self._fit(X, y)
        return self

    def fit_transform(self, X: Data, y: object = None) -> Any:
        """Fits the rows of `X`, and returns their coordinates in 32 bits."""
        return self._output(self._fit(X, y), X)

    def transform(self, X: Data) -> Any:
        """Places rows on the fitted map, which does not change. A row's place does not depend on the other rows."""
        return self._output(self._place(self._checked(X)), X)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model file that `planiform.load` and `planiform transform` read."""
        self._placer().save(path)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments."""
        return {name: getattr(self, name) for name in sorted(inspect.signature(type(self)).parameters)}

    def set_params(self: E, **params: Any) -> E:
        """Changes the constructor's arguments."""
        known = self.get_params()
        for name in params.keys() - known:
            raise ValueError(f"{type(self).__name__} has no parameter {name!r}; it has {', '.join(known)}")
        vars(self).update(params)
        return self

    def set_output(self: E, *, transform: str | None = None) -> E:
        """Makes coordinates come as "pandas" or "polars" frames, or by "default" as arrays."""
        if transform is not None:
            # The attribute that scikit-learn's clone copies.
            self._sklearn_output_config = {
                "transform": check.choice("transform", transform, ("default", "pandas", "polars"))
            }
        return self

    def get_feature_names_out(self, input_features: Data = None) -> NDArray[np.object_]:
        """The names of the coordinates, such as tsne0 and tsne1."""
        self._check_fitted()
        if input_features is not None:
            if len(input_features) != self.n_features_in_:
                raise ValueError(f"input_features should have length equal to the {self.n_features_in_} fitted columns")
            if hasattr(self, "feature_names_in_") and not np.array_equal(input_features, self.feature_names_in_):
                raise ValueError("input_features is not equal to feature_names_in_")
        return np.array([f"{type(self).__name__.lower()}{axis}" for axis in range(self._dims)], dtype=object)

    def __repr__(self) -> str:
        defaults = inspect.signature(type(self)).parameters
        changed = (
            f"{name}={value!r}"
            for name, value in self.get_params().items()
            if repr(value) != repr(defaults[name].default)
        )
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "n_features_in_")

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        return Tags(
            estimator_type=None,
            target_tags=TargetTags(required=False),
            transformer_tags=TransformerTags(preserves_dtype=["float32"]),
            input_tags=InputTags(sparse=True),
        )

    def _monitor(self) -> Monitor:
        return Monitor.of(self._TITLE, self.n_jobs, self.verbose)

    def _space(self, metric: object, search: object = "auto", pca: object = None) -> dict[str, Any]:
        sample = check.optional(check.whole, "fit_sample", self.fit_sample)
        return check.space(metric, search, pca, self.random_state, self.max_memory) | {"fit_sample": sample}

    def _keep(self, X: Data, columns: int, dims: int, model: _native.Model | None, monitor: Monitor) -> None:
        """Records a fit of `X`, in the place of any earlier one."""
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        self.n_features_in_, self._dims, self._model, self.notes_ = columns, dims, model, monitor.notes
        if (names := column_names(X)) is not None:
            self.feature_names_in_ = np.array(names, dtype=object)

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            error = getattr(sys.modules.get("sklearn.exceptions"), "NotFittedError", ValueError)
            raise error(f"this {type(self).__name__} is not fitted yet; call fit first")

    def _placer(self) -> _native.Model:
        self._check_fitted()
        if self._model is None:
            raise ValueError(
                "a map that was fitted to sparse distances or by one of SciPy's metrics cannot place rows; "
                "fit it by the euclidean, cosine, correlation or manhattan metric, or to dense distances"
            )
        return self._model

    def _checked(self, X: Data) -> Data:
        """New rows, which must have the fitted columns."""
        self._placer()
        names, known = column_names(X), getattr(self, "feature_names_in_", None)
        if names is not None and known is not None and names != list(known):
            raise ValueError(
                f"the columns are {names} and were {list(known)} in the fit; give the same ones, in the same order"
            )
        rows = as_rows(X)
        if rows.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {rows.shape[1]} features, but {type(self).__name__} is expecting {self.n_features_in_} "
                "features as input"
            )
        return rows

    def _place(self, rows: Data) -> Data:
        return leading(self._table(rows), self._dims)

    def _table(self, rows: Data) -> Data:
        return place(self._placer(), rows, Monitor.of(self._TITLE, self.n_jobs))

    def _output(self, layout: Data, X: Data) -> Any:
        sklearn = sys.modules.get("sklearn")
        usual = sklearn.get_config()["transform_output"] if sklearn else "default"
        container = getattr(self, "_sklearn_output_config", {}).get("transform", usual)
        if container == "default":
            return layout
        layout = np.asarray(layout)
        frame, names = importlib.import_module(container).DataFrame, list(self.get_feature_names_out())
        if container == "polars":
            return frame(layout, schema=names, orient="row")
        return frame(layout, columns=names, index=X.index if is_instance(X, "pandas", "DataFrame") else None)
