"""Model files, which Python and the command line share."""

import os
from dataclasses import dataclass
from typing import Any

from . import _native
from ._input import Data, as_rows, column_names, engine, is_dask, leading
from ._monitor import Monitor


@dataclass(frozen=True, repr=False)
class Model:
    """A saved map that places new rows. It prepares them as its own were, so a command's model may scale and fill."""

    _model: _native.Model

    @property
    def method(self) -> str:
        """The name of the method's command, such as "tsne"."""
        return self._model.method

    @property
    def feature_names(self) -> list[str] | None:
        """The names of the fitted columns, if they had any."""
        return self._model.feature_names

    def transform(self, X: Data, *, n_jobs: int | None = None) -> Any:
        """The coordinates of the rows of `X`. A frame's columns are matched by name, and others are left out."""
        names, known = column_names(X), self.feature_names
        if names is not None and known is not None:
            if missing := [name for name in known if name not in names]:
                raise ValueError(f"the input lacks the fitted columns {missing}; add them")
            X = X[known]
        return leading(place(self._model, as_rows(X), Monitor.of(self.method, n_jobs)), self._model.dims)

    def __repr__(self) -> str:
        return f"<planiform.Model: {self.method}, from {self._model.columns} columns to {self._model.dims}>"


def load(path: str | os.PathLike[str]) -> Model:
    """Reads a file from an estimator's `save`, or from the command's `--save-model`. It can hold no code."""
    return Model(_native.load_model(path))


def place(model: _native.Model, rows: Data, monitor: Monitor) -> Data:
    """The coordinates, and then the model's extra columns. Those of a Dask array come when they are computed."""
    # The stand-in for a model, which a fit to a whole Dask array leaves, takes either kind of rows.
    if is_dask(rows) and isinstance(model, _native.Model):
        return engine(rows).transform(model, rows, monitor)
    return model.transform(rows, monitor)
