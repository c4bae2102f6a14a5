"""Checks that an argument is of the right kind. Its limits are the native module's to check."""

import os
from collections.abc import Callable, Collection
from numbers import Integral, Real
from typing import Any, Literal, NoReturn, TypeAlias, TypeVar

import numpy as np

from . import _native

T = TypeVar("T")
Auto: TypeAlias = Literal["auto"] | None
RandomState: TypeAlias = "int | np.random.RandomState | np.random.Generator | None"

# Under the names that scikit-learn, umap-learn, pacmap and trimap have for them.
METRICS = {
    "euclidean": "euclidean",
    "l2": "euclidean",
    "cosine": "cosine",
    "angular": "cosine",
    "correlation": "correlation",
    "manhattan": "manhattan",
    "cityblock": "manhattan",
    "taxicab": "manhattan",
    "l1": "manhattan",
}
SEARCHES = ("auto", "kd-tree", "exact", "approximate")


def refuse(name: str, value: object, wanted: str) -> NoReturn:
    shown = f"an array of shape {value.shape}" if isinstance(value, np.ndarray) else repr(value)
    raise ValueError(f"{name} is {shown}; it must be {wanted}")


def whole(name: str, value: object, least: int = 0) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) < 2**63:
        refuse(name, value, f"a whole number of at least {least}")
    return int(value)


def real(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        refuse(name, value, "a number")
    return float(value)


def flag(name: str, value: object) -> bool:
    if not isinstance(value, Integral | np.bool_) or value not in (0, 1):
        refuse(name, value, "True or False")
    return bool(value)


def choice(name: str, value: object, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        refuse(name, value, "one of " + ", ".join(map(repr, choices)))
    return value


def is_word(value: object, word: str) -> bool:
    """Unlike `==`, this is safe for an argument that may be an array."""
    return isinstance(value, str) and value == word


def optional(check: Callable[[str, object], T], name: str, value: object) -> T | None:
    """None for an argument that is left to the input to decide."""
    return None if value is None or is_word(value, "auto") else check(name, value)


def only(owner: object, **allowed: object) -> None:
    """Refuses the arguments of another library that are honoured at one value alone."""
    for name, value in allowed.items():
        given = getattr(owner, name)
        if not (given is value or (np.isscalar(given) and given == value)):
            refuse(name, given, f"{value!r}, which is all that planiform offers")


def space(metric: object, search: object, pca: object, random_state: object, max_memory: object) -> dict[str, Any]:
    """The settings of every native call: what "near" means, and how it is found."""
    return {
        "metric": METRICS.get(choice("metric", metric, [*METRICS, "precomputed"]), "precomputed"),
        "search": choice("search", search, SEARCHES),
        "seed": seed(random_state),
        "pca": optional(whole, "pca", pca),
        "max_memory": optional(whole, "max_memory", max_memory),
        "fit_sample": None,
    }


def seed(random_state: object) -> int:
    if random_state is None:
        return _native.DEFAULT_SEED
    if isinstance(random_state, Integral):
        return whole("random_state", random_state)
    if not isinstance(random_state, np.random.RandomState | np.random.Generator):
        refuse("random_state", random_state, "None, a whole number, or a NumPy RandomState or Generator")
    return int.from_bytes(random_state.bytes(8), "little")


def threads(n_jobs: object) -> int:
    """As joblib counts them, except that None is all cores. So is the 0 that this returns."""
    if n_jobs is None or n_jobs == -1:
        return 0
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        refuse("n_jobs", n_jobs, "None, a number of threads, or -1 for all cores, -2 for all but one, and so on")
    return whole("n_jobs", n_jobs) if int(n_jobs) > 0 else max((os.cpu_count() or 1) + 1 + int(n_jobs), 1)
