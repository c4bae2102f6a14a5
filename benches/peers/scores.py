"""Judges a map or a neighbour graph against its input, with none of the code of any program judged.

Every score is taken at the same seeded sample of query rows, each against all rows.

  recall10  the fraction of a row's 10 nearest rows that are also its 10 nearest in the map
  triplet   the fraction of random (query, a, b) where input and map agree on which of a and b is nearer
  label10   the fraction of rows whose label is the commonest among their 10 nearest in the map;
            needs INPUT.labels.npy beside INPUT.npy
  kl        the Kullback-Leibler divergence per row, from perplexity-30 affinities over 90 neighbours
            (not symmetrised, so a sample suffices) to the map's Student-t affinities
  recall    for a graph: the fraction of a row's 90 nearest rows that it lists
"""

import argparse
import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, spatial, special

Array = NDArray[Any]
Scores = dict[str, float]

LOWER_IS_BETTER = frozenset({"kl", "quantisation", "topographic"})
NEIGHBOURS = 90
NEAREST = 10
PERPLEXITY = 30
QUERIES = 5_000
NORMALISING_QUERIES = 1_000
# Above this many rows, fewer are scored in proportion, but no fewer than a fifth.
MANY_ROWS = 1_000_000
TRIPLETS = 100_000
BLOCK_VALUES = 2**25


class Scorer:
    """An input, with the exact neighbours of its query rows. With `cache`, a folder, they are searched only once."""

    def __init__(self, path: Path, cache: Path | None = None) -> None:
        self.rows: Array = np.load(path)
        count = len(self.rows)
        if self.rows.ndim != 2 or count <= NEIGHBOURS:
            raise ValueError(f"{path} has the shape {self.rows.shape}; a matrix of over {NEIGHBOURS} rows is needed")
        labels = path.with_suffix(".labels.npy")
        self.labels: Array | None = np.unique(np.load(labels), return_inverse=True)[1] if labels.exists() else None

        # The recorded scores in rows.toml depend on this seed and on the order of these draws.
        random = np.random.default_rng(0)
        self.share = min(1, max(0.2, MANY_ROWS / count))
        self.queries = random.choice(count, min(count, round(QUERIES * self.share)), replace=False)
        self.triplet_ends = random.integers(count, size=(2, TRIPLETS))
        self.neighbours = self._load_neighbours(cache) if cache else exact_neighbours(self.rows, self.queries)

    def _load_neighbours(self, cache: Path) -> Array:
        digest = hashlib.sha256(np.ascontiguousarray(self.rows).data)
        digest.update(f"{self.rows.shape} {NEIGHBOURS} {self.queries.tolist()}".encode())
        path = cache / f"{digest.hexdigest()[:16]}.npy"
        if not path.exists():
            cache.mkdir(parents=True, exist_ok=True)
            partial = path.with_suffix(".partial.npy")
            np.save(partial, exact_neighbours(self.rows, self.queries))
            partial.replace(path)
        return np.asarray(np.load(path))

    def score_file(self, path: Path) -> Scores:
        """Scores a SciPy sparse graph (.npz), a table of neighbour indices (integer .npy) or a map (float .npy)."""
        if path.suffix == ".npz":
            return self.score_graph(neighbour_table(sparse.load_npz(path).tocsr()))
        result = np.load(path, mmap_mode="r")
        return self.score_graph(result) if np.issubdtype(result.dtype, np.integer) else self.score_map(result)

    def score_graph(self, table: Array) -> Scores:
        self._check_shape(table)
        return {"recall": shared_fraction(self.neighbours, table[self.queries])}

    def score_map(self, layout: Array) -> Scores:
        self._check_shape(layout)
        layout = np.array(layout, dtype=np.float64)
        if not np.isfinite(layout).all():
            raise ValueError("the map holds values that are not finite")
        nearest = map_neighbours(layout, self.queries)
        scores = {
            "recall10": shared_fraction(self.neighbours[:, :NEAREST], nearest),
            "triplet": float(np.mean(self._first_is_nearer(self.rows) == self._first_is_nearer(layout))),
        }
        if self.labels is not None:
            winners = [np.bincount(votes).argmax() for votes in self.labels[nearest]]
            scores["label10"] = float(np.mean(self.labels[self.queries] == winners))
        scores["kl"] = self._divergence(layout)
        return scores

    def _check_shape(self, result: Array) -> None:
        if result.ndim != 2 or len(result) != len(self.rows):
            raise ValueError(f"the result has the shape {result.shape}, but the input has {len(self.rows)} rows")

    def _first_is_nearer(self, points: Array) -> Array:
        anchors = np.resize(self.queries, TRIPLETS)
        squares = squared_distances(points, anchors, self.triplet_ends.T)
        return np.asarray(squares[:, 0] < squares[:, 1])

    def _divergence(self, layout: Array) -> float:
        p = calibrated_affinities(squared_distances(self.rows, self.queries, self.neighbours))
        kernel = 1 / (1 + squared_distances(layout, self.queries, self.neighbours))
        q = kernel / mean_kernel_sum(layout, self.queries[: round(NORMALISING_QUERIES * self.share)])
        return float(special.rel_entr(p, q).sum() / len(p))


def blocks(count: int, values_each: int, least: int = 1) -> list[slice]:
    """Cuts `count` items into runs whose working arrays stay of a modest size."""
    step = max(least, BLOCK_VALUES // values_each)
    return [slice(start, start + step) for start in range(0, count, step)]


def squared_distances(points: Array, sources: Array, targets: Array) -> Array:
    """From each of `sources` to its own row of `targets`; both hold indices into `points`."""
    squares = np.empty(targets.shape)
    for block in blocks(len(sources), targets.shape[1] * points.shape[1]):
        offsets = np.subtract(points[targets[block]], points[sources[block], np.newaxis], dtype=np.float64)
        squares[block] = np.einsum("stc,stc->st", offsets, offsets)
    return squares


def exact_neighbours(rows: Array, queries: Array) -> Array:
    """The indices of each query's nearest other rows, nearest first."""
    mean = rows.mean(axis=0, dtype=np.float64)
    asking, lists = rows[queries] - mean, np.arange(len(queries))
    found, found_ranks = np.zeros((len(queries), NEIGHBOURS), np.int64), np.full((len(queries), NEIGHBOURS), np.inf)
    for block in blocks(len(rows), len(queries), least=NEIGHBOURS + 1):
        centred = rows[block] - mean
        # |b|²/2 - a·b ranks the rows b as their distances from a do.
        ranks = np.einsum("rc,rc->r", centred, centred) / 2 - asking @ centred.T
        is_here = (block.start <= queries) & (queries < block.stop)
        ranks[lists[is_here], queries[is_here] - block.start] = np.inf
        bounds = found_ranks[:, -1] if block.start else np.partition(ranks, NEIGHBOURS - 1)[:, NEIGHBOURS - 1]
        owners, places = np.nonzero(ranks <= bounds[:, np.newaxis])
        ids, values = np.append(found, places + block.start), np.append(found_ranks, ranks[owners, places])
        owners = np.append(lists.repeat(NEIGHBOURS), owners)
        ranked = np.lexsort((values, owners))
        best = ranked[np.searchsorted(owners[ranked], lists)[:, np.newaxis] + np.arange(NEIGHBOURS)]
        found, found_ranks = ids[best], values[best]
    order = np.lexsort((found, squared_distances(rows, queries, found)))
    return np.take_along_axis(found, order, axis=1)


def map_neighbours(layout: Array, queries: Array) -> Array:
    _, found = spatial.KDTree(layout).query(layout[queries], k=NEAREST + 1)
    # Among coincident points the query itself may come at any place, or not at all.
    self_last = np.argsort(found == queries[:, np.newaxis], axis=1, kind="stable")
    return np.take_along_axis(found, self_last[:, :NEAREST], axis=1)


def neighbour_table(graph: Any) -> Array:
    """The column indices of a CSR graph, a row for each row."""
    if (np.diff(graph.indptr) != NEIGHBOURS).any():
        raise ValueError(f"the graph must list exactly {NEIGHBOURS} neighbours in every row")
    table: Array = graph.indices.reshape(-1, NEIGHBOURS)
    if (table == np.arange(len(table))[:, np.newaxis]).any():
        raise ValueError("the graph lists a row as its own neighbour")
    return table


def shared_fraction(wanted: Array, found: Array) -> float:
    return sum(len(set(a) & set(b)) for a, b in zip(wanted.tolist(), found.tolist(), strict=True)) / wanted.size


def calibrated_affinities(squares: Array) -> Array:
    """Gaussian weights over each row of squared distances, summing to 1, at the set perplexity."""
    spread = np.ptp(squares, axis=1, keepdims=True)
    scaled = squares / np.where(spread > 0, spread, 1)
    log_precision = np.zeros((len(squares), 1))
    for step in 16 * 0.5 ** np.arange(40):
        entropy = special.entr(special.softmax(-np.exp(log_precision) * scaled, axis=1)).sum(axis=1, keepdims=True)
        log_precision += step * np.sign(entropy - np.log(PERPLEXITY))
    return np.asarray(special.softmax(-np.exp(log_precision) * scaled, axis=1))


def mean_kernel_sum(layout: Array, sample: Array) -> float:
    """The Student-t kernel summed from a point to all others, averaged over `sample`."""
    total = 0.0
    for block in blocks(len(sample), len(layout)):
        total += np.reciprocal(1 + spatial.distance.cdist(layout[sample[block]], layout, "sqeuclidean")).sum()
    return float(total / len(sample) - 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("input", type=Path, help="the rows, as .npy")
    parser.add_argument("result", type=Path, help="a map (.npy) or a SciPy sparse graph (.npz)")
    parser.add_argument("--cache", type=Path, metavar="FOLDER", help="keep the exact neighbours here between runs")
    arguments = parser.parse_args()
    try:
        scores = Scorer(arguments.input, arguments.cache).score_file(arguments.result)
    except (OSError, ValueError) as error:
        raise SystemExit(f"error: {error}") from error
    print(json.dumps({name: round(value, 4) for name, value in scores.items()}))


if __name__ == "__main__":
    main()
