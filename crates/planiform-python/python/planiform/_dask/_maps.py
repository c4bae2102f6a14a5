"""Neighbour maps: the graph on all workers, and the layout on one."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NoReturn

import dask.array as da
import numpy as np
from dask import delayed

from .. import _native
from .._input import Csr, csr
from .._monitor import Monitor
from ._graph import reduced, regrouped, search, sorted_blocks
from ._sums import fit_pca
from ._tasks import Array, Later, Settings, Tasks, as_blocks, blocks, is_sampled, stack, transform


def fit_table(
    space: Settings, method: Settings, X: Array, graph: Csr | None, names: list[str] | None, monitor: Monitor
) -> Any:
    if graph is not None or space["metric"] == "precomputed":
        raise ValueError(
            "a Dask array is taken as rows, and searched by the euclidean, cosine, correlation or manhattan metric; "
            "give distances and neighbours with an array that is in memory"
        )
    if monitor.every or monitor.kept_steps:
        raise ValueError(
            "the layout of a Dask array runs on a worker, out of sight; leave out callback and intermediate"
        )
    init = method["init"]
    if not isinstance(init, str) and init.shape != (shape := (len(X), method["dims"])):
        raise ValueError(f"the start is {init.shape} and the map is {shape}; give one row for each point")
    return (_fit_sample if is_sampled(space, X) else _fit_graph)(space, method, X, names, monitor)


def _fit_sample(space: Settings, method: Settings, X: Array, names: Any, monitor: Monitor) -> Any:
    tasks = Tasks(monitor)
    numbers, rows = tasks.sample(space, X)
    if not isinstance(method["init"], str):
        method = method | {"init": method["init"][numbers]}
    monitor.hear("layout")
    fitted = tasks.alone(partial(_native.fit_table, space | {"fit_sample": None}, method), rows, None, names)
    loss, steps, model = fitted[1:].compute()
    return transform(model, X, monitor, held=fitted[3]), loss, steps, model


def _fit_graph(space: Settings, method: Settings, X: Array, names: Any, monitor: Monitor) -> Any:
    if method["method"] == "trimap":
        raise ValueError("TriMap measures between any rows, so it fits a Dask array only on a sample; give fit_sample")
    tasks, heights = Tasks(monitor), X.chunks[0]
    # Only the layout needs a given start, which may be large.
    brief = method | {"init": "random"}
    _native.check_count(1, len(X))
    count, axes = tasks.alone(partial(_native.plan_map, space, brief, X.shape)).compute()
    space, searched, reduction = reduced(space, X, axes, monitor)
    searched = regrouped(searched, count)
    X = searched.persist()

    # The leading scores stand in for the rows: a start takes nothing else from them.
    if isinstance(method["init"], str) and method["init"] != "random":
        guide = fit_pca(space, min(method["dims"], X.shape[1]), X, None, monitor)[1]
    else:
        guide = da.zeros((len(X), 1), dtype=np.float32)
    lists = search(space, X, count, monitor)
    pairs = _mid_near(space, brief, X, tasks) if method["method"] in ("pacmap", "localmap") else []
    monitor.hear("layout")
    fitted = tasks.alone(partial(lay_out, space | {"metric": "euclidean"}, method), guide, tuple(lists), tuple(pairs))
    loss, steps = fitted[1:].compute()
    atlas = SpreadAtlas(space, reduction, searched, fitted[0], method["dims"])
    return stack([fitted[0]], [len(X)], atlas.dims).rechunk({0: heights}), loss, steps, atlas


def _mid_near(space: Settings, method: Settings, X: Array, tasks: Tasks) -> list[Later]:
    """The rows are dealt at random into a pool for each block, whose rows draw their partners from it."""
    parts = blocks(X)
    hands = [delayed(deal)(rows, first, turn, len(parts), space["seed"]) for turn, (rows, first, _) in enumerate(parts)]
    draw = partial(draw_mid_near, space, method, len(X))
    return [
        tasks.of_block(draw, first, rows, tuple(hand[pool] for hand in hands))
        for pool, (rows, first, _) in enumerate(parts)
    ]


def deal(rows: Any, first: int, turn: int, pools: int, seed: int) -> list[tuple[Any, Any]]:
    order = np.random.default_rng([seed, first]).permutation(len(rows))
    # Taking turns spreads the rows that are left over.
    shares = (order[(pool + turn) % pools :: pools] for pool in range(pools))
    return [((first + share).astype(np.uint32), rows[share]) for share in shares]


def draw_mid_near(
    space: Settings, method: Settings, points: int, first: int, rows: Any, pool: Any, monitor: Monitor
) -> Any:
    numbers, pooled = zip(*pool, strict=True)
    both = np.concatenate([*pooled, rows])
    return _native.draw_mid_near(space, method, points, first, np.concatenate(numbers), both, monitor)


def lay_out(space: Settings, method: Settings, guide: Any, lists: Any, pairs: Any, monitor: Monitor) -> Any:
    ids, distances = zip(*lists, strict=True)
    points, offsets = len(guide), np.arange(len(guide) + 1) * ids[0].shape[1]
    graph = csr(offsets, np.concatenate(ids, None, dtype=np.int64), np.concatenate(distances, None), (points, points))
    if pairs:
        method = method | {"mid_near": np.concatenate(pairs)}
    return _native.fit_table(space, method, guide, graph, None, monitor)[:3]


@dataclass(frozen=True)
class SpreadAtlas:
    """In the place of a model: the fitted rows stay where they are, and new ones are sent to each of their blocks."""

    space: Settings
    reduction: _native.Model | None
    rows: Array
    layout: Later
    dims: int

    def transform(self, X: Any, monitor: Monitor) -> Any:
        if isinstance(X, Csr):
            raise ValueError("a map that was fitted to a Dask array places dense rows; convert these")
        if isinstance(X, np.ndarray):
            return self.transform(as_blocks(da.from_array(X, chunks=("auto", -1))), monitor).compute()
        tasks, count = Tasks(monitor), _native.PLACING_NEIGHBOURS
        X = X if self.reduction is None else transform(self.reduction, X, monitor)
        locators, parts = sorted_blocks(self.space, self.rows, count, tasks), []
        for rows, first, _ in blocks(X):
            found = [tasks.of_block(_native.search_block, locator, rows, first=first) for locator in locators]
            lists = tasks.merged(partial(_native.merge_lists, count), found)
            parts.append(tasks.of_block(_native.settle, lists, self.layout))
        return stack(parts, X.chunks[0], self.dims)

    def save(self, path: object) -> NoReturn:
        raise ValueError("a model file would hold all of the Dask array's rows; fit with fit_sample to save one")
