"""The cases of the sweep, and how planiform's Python package and the peers fit each."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from scipy import sparse, spatial

import peers
import sweep_commands
from bench import FOLDER
from sweep_commands import COMMANDS
from sweep_inputs import KINDS, provide

Fit = Callable[[Any], Any]

SIZES = (100, 3_000, 30_000, 300_000)
ESTIMATORS = {
    "tsne": "TSNE",
    "pacmap": "PaCMAP",
    "localmap": "LocalMAP",
    "umap": "UMAP",
    "trimap": "TriMap",
    "som": "SOM",
    "pca": "PCA",
}
METHODS = (*ESTIMATORS, "knn")
NEIGHBOURS = 90
# What sparse rows are reduced to, before any method but PCA.
SPARSE_AXES = 50
# t-SNE in more than 3 dimensions is quadratic, and limited.
MOST_EXACT_ROWS = 50_000
# MDS holds every distance, under the Manhattan metric.
MOST_PAIRED_ROWS = 3_000


@dataclass(frozen=True)
class Case:
    method: str
    kind: str
    rows: int
    metric: str = "euclidean"
    dims: int = 2

    @property
    def name(self) -> str:
        unusual = [self.metric] * (self.metric != "euclidean") + [f"{self.dims}d"] * (self.dims != 2)
        return "/".join([self.method, self.kind, *unusual, str(self.rows)])

    @property
    def path(self) -> Path:
        return provide(self.kind, self.rows, FOLDER / "sweep")

    @property
    def grid_side(self) -> int:
        return min(32, round(math.sqrt(5 * math.sqrt(self.rows))))


def all_cases() -> Iterator[Case]:
    for method in METHODS:
        for rows in SIZES:
            yield from (Case(method, kind, rows) for kind in KINDS)
            if method in ("tsne", "pacmap", "umap", "knn"):
                yield from (Case(method, "wide", rows, metric) for metric in ("cosine", "correlation", "manhattan"))
            if method in ("tsne", "pacmap", "umap", "trimap", "pca"):
                most = 3 if method == "tsne" and rows > MOST_EXACT_ROWS else 10
                yield from (Case(method, "wide", rows, dims=dims) for dims in (1, 3, 10) if dims <= most)
    for rows in SIZES:
        yield from (Case(method, "wide", rows) for method in ("mds", *COMMANDS))
        if rows <= MOST_PAIRED_ROWS:
            yield Case("mds", "wide", rows, "manhattan")


def command_line(case: Case, binary: Path, output: Path) -> list[Any]:
    """The other interfaces never scale."""
    if case.method in COMMANDS:
        return sweep_commands.arguments(case.method, binary, case.path)
    options = {"som": ["--grid", f"{case.grid_side}x{case.grid_side}"], "knn": ["-k", str(NEIGHBOURS)]}
    metric = ["--metric", case.metric] * (case.metric != "euclidean" or case.method == "mds")
    shape = options.get(case.method, ["--dims", str(case.dims)])
    return [binary, case.method, case.path, "-o", output, "--quiet", "--scale", "none", *shape, *metric]


def python_fit(case: Case) -> Fit:
    if case.method in COMMANDS:
        return sweep_commands.python_call(case.method, case.path)
    planiform = import_module("planiform")
    metric = {"metric": case.metric} if case.metric != "euclidean" else {}
    if case.method == "knn":
        return lambda rows: planiform.knn(rows, NEIGHBOURS, **metric).indices
    if case.method == "pacmap" and metric:
        metric = {"distance": case.metric}
    shape = {"grid": (case.grid_side,) * 2} if case.method == "som" else {"n_components": case.dims}
    fit: Fit = getattr(planiform, ESTIMATORS[case.method])(**shape, **metric).fit_transform
    return fit


def peer_fits(case: Case) -> dict[str, Fit]:
    """The peers that may be the fastest at this case, among those that can do it."""
    if case.method in COMMANDS:
        return sweep_commands.peer_calls(case.method, case.path, case.rows)
    fits = _dense_peer_fits(case)
    if case.kind != "sparse" or case.method == "pca":
        return fits
    return {name: partial(_after_reduction, fit) for name, fit in fits.items()}


def _after_reduction(fit: Fit, rows: sparse.csr_matrix) -> Any:
    return fit(import_module("sklearn.decomposition").TruncatedSVD(SPARSE_AXES).fit_transform(rows))


def _dense_peer_fits(case: Case) -> dict[str, Fit]:
    dims, metric, is_small = case.dims, case.metric, case.rows <= 3_000
    is_euclidean = metric == "euclidean"
    match case.method:
        case "tsne" if dims > 3:
            return {"sklearn": partial(peers.sklearn_style, "sklearn.manifold", n_components=dims, method="exact")}
        case "tsne" if dims == 1 or not is_euclidean:
            return {"opentsne": partial(peers.opentsne, n_components=dims, metric=metric)}
        case "tsne" if is_small and dims == 2:
            return {"qdtsne": peers.qdtsne}
        case "tsne" if is_small:
            return {"sklearn": partial(peers.sklearn_style, "sklearn.manifold", n_components=dims)}
        case "tsne":
            return {"h2pack-faiss": partial(peers.h2pack, n_components=dims, knn_method="faiss")}
        case "pacmap" | "localmap" if metric != "correlation":
            options: dict[str, Any] = {"n_components": dims, "distance": "angular" if metric == "cosine" else metric}
            return {"pacmap": partial(peers.reference, "pacmap", ESTIMATORS[case.method], **options)}
        case "umap" if is_euclidean and dims == 2:
            return {"manifolds": peers.manifolds_umap}
        case "umap":
            return {"umap-learn": partial(peers.reference, "umap", "UMAP", n_components=dims, metric=metric)}
        case "trimap":
            return {"trimap": partial(peers.trimap, n_dims=dims)}
        case "som":
            return {"xpysom": partial(peers.xpysom, side=case.grid_side)}
        case "pca" | "mds" if is_euclidean:
            return {"sklearn": partial(peers.reference, "sklearn.decomposition", "PCA", n_components=dims)}
        case "mds":
            return {"sklearn": partial(peers.reference, "sklearn.manifold", "ClassicalMDS", metric=metric)}
        case "knn" if not is_euclidean:
            return {"sklearn": partial(_sklearn_neighbours, metric)}
        case "knn":
            # faiss-ivf's fixed number of cells finds few of the neighbours of rows without structure.
            is_exact = is_small or case.kind in ("wide-uniform", "sparse")
            fits: dict[str, Fit] = {"faiss-flat": peers.faiss_flat} if is_exact else {"faiss-ivf": peers.faiss_ivf}
            return fits | ({"scipy": _tree_neighbours} if case.kind.startswith("narrow") else {})
    return {}


def _sklearn_neighbours(metric: str, rows: Any) -> Any:
    search = import_module("sklearn.neighbors").NearestNeighbors(metric=metric, n_jobs=peers.CORES)
    return search.fit(rows).kneighbors(n_neighbors=NEIGHBOURS)[1]


def _tree_neighbours(rows: Any) -> Any:
    return spatial.KDTree(rows).query(rows, peers.NEIGHBOURS_WITH_SELF, workers=-1)[1]
