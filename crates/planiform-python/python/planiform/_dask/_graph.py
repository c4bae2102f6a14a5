"""The neighbour graph, from every block's search of every block."""

from functools import partial
from math import ceil
from typing import Any

import numpy as np
from dask import delayed

from .. import _native
from .._monitor import Monitor
from ._sums import fit_pca
from ._tasks import Array, Later, Settings, Tasks, blocks, finished, stack

# The search's work grows with the number of blocks, so more than this many are joined, up to this size each.
USUAL_BLOCKS, BLOCK_BYTES = 16, 256 << 20


def knn(space: Settings, X: Array, count: int, monitor: Monitor) -> tuple[Array, Array]:
    _native.check_count(count, len(X))
    space, X, _ = reduced(space, X, space["pca"] or 0, monitor)
    X = regrouped(X, count).persist()
    lists = [
        delayed(without_own)(found, block.first)
        for found, block in zip(search(space, X, count, monitor), blocks(X), strict=True)
    ]
    heights = X.chunks[0]
    return stack((ids[0] for ids in lists), heights, count, np.int32), stack((far[1] for far in lists), heights, count)


def reduced(space: Settings, X: Array, axes: int, monitor: Monitor) -> tuple[Settings, Array, _native.Model | None]:
    """The space and the rows to search, and the principal axes that gave them, if any did."""
    if axes and space["metric"] == "manhattan":
        raise ValueError("principal axes do not keep Manhattan distances; leave out the PCA")
    space = space | {"pca": 0, "fit_sample": None}
    if not 0 < axes < min(X.shape):
        return space, X, None
    (model, *_, shares), scores = fit_pca(space, axes, X, None, monitor)
    monitor.hear(f"using {axes} principal components, which keep {shares.sum():.1%} of the variance", is_note=True)
    return space | {"metric": "euclidean"}, scores, model


def regrouped(X: Array, count: int) -> Array:
    """In blocks that are few enough, and each large enough to fill a list of `count` twice over."""
    heights, least = X.chunks[0], 2 * (count + 1)
    wanted = max(min(len(heights), max(USUAL_BLOCKS, ceil(X.nbytes / BLOCK_BYTES)), len(X) // least), 1)
    if wanted == len(heights) and min(heights) >= least:
        return X
    return X.rechunk({0: tuple(np.diff(np.arange(wanted + 1) * len(X) // wanted).tolist())})


def sorted_blocks(space: Settings, X: Array, count: int, tasks: Tasks) -> list[Later]:
    sort = partial(_native.sort_block, space, count)
    return [tasks.of_block(sort, first, rows, first=first) for rows, first, _ in blocks(X)]


def search(space: Settings, X: Array, count: int, monitor: Monitor) -> list[Later]:
    """For each block, its rows' `count + 1` nearest, among which a row usually finds itself.

    A round sends one block to all the others, and ends before the next begins. So a worker holds its own blocks, their
    lists and one more block, and never collects the array.
    """
    tasks, parts = Tasks(monitor), blocks(X)
    best: list[Later] = [None] * len(parts)
    for turn, locator in enumerate(sorted_blocks(space, X, count + 1, tasks)):
        monitor.hear(f"neighbours in block {turn + 1} of {len(parts)}")
        best = finished(
            tasks.of_block(partial(improve_lists, count + 1), lists, locator, rows, first=first)
            for lists, (rows, first, _) in zip(best, parts, strict=True)
        )
    return best


def improve_lists(count: int, lists: Any, locator: _native.Locator, rows: Any, monitor: Monitor) -> Any:
    found = _native.search_block(locator, rows, monitor)
    return found if lists is None else _native.merge_lists(count, lists, found, monitor)


def without_own(lists: Any, first: int) -> tuple[Any, Any]:
    """Drops each row from its own list; or the last of the list, where equal rows have crowded it out."""
    ids, distances = lists
    is_kept = ids != np.arange(first, first + len(ids))[:, None]
    is_kept[is_kept.all(axis=1), -1] = False
    return ids[is_kept].reshape(len(ids), -1).astype(np.int32), distances[is_kept].reshape(len(ids), -1)
