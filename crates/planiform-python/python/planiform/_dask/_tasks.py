"""Native calls as Dask tasks, and Dask arrays as lists of blocks."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, TypeAlias
from uuid import uuid4

import dask.array as da
import numpy as np
from dask import compute, delayed, persist

from .. import _native
from .._input import as_dense, check_shape, float_type
from .._monitor import Monitor

# A Dask array, and a value that a task will give.
Array: TypeAlias = Any
Later: TypeAlias = Any
Settings: TypeAlias = dict[str, Any]


class Block(NamedTuple):
    """Some rows of an array, from `first` up to `end`."""

    rows: Later
    first: int
    end: int


def as_blocks(X: Array) -> Array:
    """The same values in floats, and in blocks of whole rows, none of them empty."""
    if np.isnan(X.shape).any():
        X = X.copy().compute_chunk_sizes()
    check_shape(X.shape, "the input")
    if X.shape[0] == 0:
        _native.check_rows(np.empty(X.shape), False, Monitor())
    kind = float_type(X.dtype, "the input")
    X = X.rechunk((tuple(size for size in X.chunks[0] if size), -1))
    return X.map_blocks(as_dense, dtype=kind, meta=np.empty((0, 0), kind))


def blocks(X: Array) -> list[Block]:
    bounds = pairwise(accumulate(X.chunks[0], initial=0))
    return [Block(rows, *span) for rows, span in zip(X.to_delayed().ravel(), bounds, strict=True)]


def stack(parts: Iterable[Later], heights: Iterable[int], width: int, kind: type = np.float32) -> Array:
    """The array of blocks that tasks will give."""
    meta: Any = np.empty((0, 0), kind)
    return da.concatenate(
        [da.from_delayed(part, (height, width), meta=meta) for part, height in zip(parts, heights, strict=True)]
    )


def _run(function: Callable[..., Any], threads: int, first: int, is_heard: bool, *arguments: Any) -> Any:
    monitor = Monitor(threads=threads, first_row=first)
    result = function(*arguments, monitor)
    return (result, monitor.notes) if is_heard else result


def name_of(function: Callable[..., Any]) -> str:
    return str(getattr(function, "func", function).__name__)


@dataclass(frozen=True)
class Tasks:
    """Makes the tasks of one call. Each runs a function whose last argument is a monitor.

    Settings are bound to the function with `partial`, where Dask does not search them for other tasks.
    """

    monitor: Monitor

    def of_block(self, function: Callable[..., Any], *arguments: Any, first: int = 0) -> Later:
        """One of many that run side by side, so it takes one thread by default. Its rows count from `first`."""
        return delayed(partial(_run, function, self.monitor.threads or 1, first, False))(
            *arguments, dask_key_name=self._key(function)
        )

    def alone(self, function: Callable[..., Any], *arguments: Any) -> Later:
        """Runs it now, on all of a worker's cores, and hears its notes. The result stays on that worker."""
        task = delayed(partial(_run, function, self.monitor.threads, 0, True))
        (both,) = persist(task(*arguments, dask_key_name=self._key(function)))
        for note in both[1].compute():
            self.monitor.hear(note, is_note=True)
        return both[0]

    def merged(self, merge: Callable[..., Any], parts: Sequence[Later]) -> Later:
        """Merges in a fixed tree, so that the workers' timing changes no byte."""
        if len(parts) == 1:
            return parts[0]
        half = len(parts) // 2
        return self.of_block(merge, self.merged(merge, parts[:half]), self.merged(merge, parts[half:]))

    def take(self, X: Array, numbers: Any, allows_gaps: bool = False) -> tuple[Later, Later]:
        """Checks every row. Gives those with these rising `numbers`, and the largest magnitude of all."""
        taken = []
        for rows, first, end in blocks(X):
            own = numbers[slice(*np.searchsorted(numbers, [first, end]))] - first
            taken.append(self.of_block(partial(take_rows, own, allows_gaps), rows, first=first))
        return delayed(np.concatenate)([part[0] for part in taken]), delayed(max)([part[1] for part in taken])

    def sample(self, space: Settings, X: Array, allows_gaps: bool = False) -> tuple[Any, Later]:
        """The numbers of the rows that `fit_sample` fits, and those rows."""
        numbers = _native.sample_numbers(space, len(X), self.monitor)
        return numbers, self.take(X, numbers, allows_gaps)[0]

    @staticmethod
    def _key(function: Callable[..., Any]) -> str:
        return f"{name_of(function)}-{uuid4().hex}"


def take_rows(numbers: Any, allows_gaps: bool, rows: Any, monitor: Monitor) -> tuple[Any, float]:
    return rows[numbers], _native.check_rows(rows, allows_gaps, monitor)


def is_sampled(space: Settings, X: Array) -> bool:
    return space["fit_sample"] is not None and space["fit_sample"] < len(X)


def finished(values: Iterable[Later]) -> list[Later]:
    """The same values, once they lie on the workers."""
    kept = persist(*values)
    compute([delayed(id)(value) for value in kept])
    return list(kept)


def place_block(model: _native.Model, rows: Any, monitor: Monitor) -> Any:
    return model.transform(rows, monitor)


def transform(model: _native.Model, X: Array, monitor: Monitor, held: Later = None) -> Array:
    """What `model.transform` gives, block by block, when it is computed. A worker may have `held` the model already."""
    tasks, held = Tasks(monitor), delayed(model) if held is None else held
    parts = [tasks.of_block(place_block, held, rows, first=first) for rows, first, _ in blocks(X)]
    return stack(parts, X.chunks[0], model.dims + len(model.extra_columns))
