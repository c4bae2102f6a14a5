"""Seeded inputs of any size that no default was tuned to, each hard in its own way."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from scores import Array

Random = np.random.Generator
GROUPS = 12


def groups(random: Random, count: int) -> Array:
    """Of very unequal sizes."""
    shares = 1 / np.arange(1, GROUPS + 1)
    return random.choice(GROUPS, count, p=shares / shares.sum())


def clustered(columns: int, random: Random, count: int) -> tuple[Any, Array]:
    """Each group is a bent sheet of its own size and up to 8 dimensions, in noise."""
    labels, rank = groups(random, count), min(8, columns // 2)
    rows = 0.1 * random.standard_normal((count, columns), np.float32)
    for group in range(GROUPS):
        members = np.flatnonzero(labels == group)
        flat = random.standard_normal((len(members), rank)) @ random.standard_normal((rank, columns)) / np.sqrt(rank)
        rows[members] += random.normal(0, 1.5, columns) + random.uniform(0.5, 2) * np.tanh(flat)
    return rows, labels


def uniform(columns: int, random: Random, count: int) -> tuple[Any, None]:
    return random.random((count, columns), np.float32), None


def duplicates(random: Random, count: int) -> tuple[Any, Array]:
    """One row in ten is distinct, and a few of those make up much of the table."""
    rows, labels = clustered(20, random, count // 10)
    chosen = (len(rows) * random.random(count) ** 4).astype(int)
    return rows[chosen], labels[chosen]


def documents(random: Random, count: int) -> tuple[Any, Array]:
    """Sparse: 40 words each out of 2,000, from the vocabulary of a topic."""
    labels, length, words = groups(random, count), 40, 2_000
    vocabularies = np.array([random.permutation(words) for _ in range(GROUPS)])
    drawn = vocabularies[labels[:, np.newaxis], (words * random.random((count, length)) ** 3).astype(int)]
    entries = (np.ones(drawn.size, np.float32), (np.arange(count).repeat(length), drawn.ravel()))
    return sparse.csr_matrix(entries, shape=(count, words)).log1p(), labels


KINDS: dict[str, Callable[[Random, int], tuple[Any, Array | None]]] = {
    "narrow": lambda random, count: clustered(8, random, count),
    "narrow-uniform": lambda random, count: uniform(3, random, count),
    "wide": lambda random, count: clustered(256, random, count),
    "wide-uniform": lambda random, count: uniform(100, random, count),
    "duplicates": duplicates,
    "sparse": documents,
}


def provide(kind: str, count: int, folder: Path) -> Path:
    """The input's file, which is made if need be. Labels lie beside it, as .labels.npy."""
    path = folder / f"{kind}-{count}.{'npz' if kind == 'sparse' else 'npy'}"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        rows, labels = KINDS[kind](np.random.default_rng(count), count)
        if labels is not None:
            np.save(path.with_suffix(".labels.npy"), labels)
        if sparse.issparse(rows):
            sparse.save_npz(path, rows, compressed=False)
        else:
            np.save(path, rows)
    return path


def load(path: Path) -> Any:
    return sparse.load_npz(path) if path.suffix == ".npz" else np.load(path)
