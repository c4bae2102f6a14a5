"""PCA and the batch SOM, which need only sums over the blocks."""

from functools import partial
from typing import Any

from dask import compute

from .. import _native
from .._monitor import Monitor
from ._tasks import Array, Settings, Tasks, blocks, is_sampled, transform


def fit_pca(space: Settings, dims: int, X: Array, names: list[str] | None, monitor: Monitor) -> tuple[Any, Array]:
    tasks = Tasks(monitor)
    monitor.hear("principal axes")
    if is_sampled(space, X):
        fit = partial(_native.fit_pca, space | {"fit_sample": None}, dims)
        axes = tasks.alone(fit, tasks.sample(space, X)[1], names)[0].compute()
    else:
        sums = [
            tasks.of_block(partial(_native.scatter_block, space), rows, first=first) for rows, first, _ in blocks(X)
        ]
        fit_sums = partial(_native.fit_scatter, space, dims, names)
        axes = tasks.alone(fit_sums, tasks.merged(_native.merge_scatters, sums)).compute()
    return axes, transform(axes[0], X, monitor)


def fit_som(
    space: Settings, training: Settings, X: Array, names: list[str] | None, monitor: Monitor
) -> tuple[Any, Any, Array]:
    tasks, parts = Tasks(monitor), [block.rows for block in blocks(X)]
    if is_sampled(space, X):
        fit = partial(_native.fit_som, space | {"fit_sample": None}, training | {"clusters": None})
        model = tasks.alone(fit, tasks.sample(space, X, allows_gaps=True)[1], None)[0][0]
    else:
        rows, largest = tasks.take(X, _native.starting_numbers(space, training, len(X), monitor), allows_gaps=True)
        model = tasks.alone(partial(_native.start_som, space, training, len(X)), largest, rows)
        for epoch in range(training["epochs"]):
            monitor.hear(f"epoch {epoch + 1} of {training['epochs']}")
            sums = tasks.merged(_native.merge_sums, [tasks.of_block(_native.sum_block, model, rows) for rows in parts])
            model = tasks.alone(partial(_native.update_som, space, training, epoch), model, sums)

    monitor.hear("placing rows")
    tallies = compute(*(tasks.of_block(_native.tally_block, model, rows) for rows in parts))
    hits: Any = sum(tally[0] for tally in tallies)
    errors = (float(sum(tally[kind] * tally[0].sum() for tally in tallies) / hits.sum()) for kind in (1, 2))
    units = tasks.alone(partial(_native.finish_som, training["clusters"], hits.tolist(), names), model).compute()
    return units, (hits, *errors), transform(units[0], X, monitor)
