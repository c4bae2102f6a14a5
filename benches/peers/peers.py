"""The peers, on their default settings and all cores. As a script: fits one, saves its result and its time.

Only the fit is timed, or with --new-rows, only their placing on the finished map. Imports, reading the input and
just-in-time compilation all happen before the clock starts.
"""

import argparse
import os
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
# These libraries count a row as its own nearest neighbour.
NEIGHBOURS_WITH_SELF = 91
SOM_SIDE, SOM_EPOCHS = 32, 10


@dataclass(frozen=True)
class Peer:
    fit: Callable[[Array], Any]
    warm_up_rows: int = 200


def sklearn_style(module: str, rows: Array, **options: Any) -> Any:
    return import_module(module).TSNE(n_jobs=CORES, random_state=0, **options).fit_transform(rows)


def opentsne(rows: Array, **options: Any) -> Any:
    return import_module("openTSNE").TSNE(n_jobs=CORES, random_state=0, **options).fit(rows)


def qdtsne(rows: Array) -> Any:
    one_column_a_point = rows.T.astype(np.float64)
    return import_module("scranpy").run_tsne(one_column_a_point, leaf_approximation=True, num_threads=CORES)


def manifolds(approximation: str, rows: Array) -> Any:
    return import_module("manifolds_rs").TSNE(approx=approximation).fit_transform(rows)


def reference(module: str, name: str, rows: Array, **options: Any) -> Any:
    """Unseeded, because a seed puts these libraries on one thread."""
    return getattr(import_module(module), name)(**options).fit_transform(rows)


def trimap(rows: Array, **options: Any) -> Any:
    """Its CPU implementation, imported past the package's front page, which needs PyTorch."""
    sys.modules.setdefault("trimap", module_from_spec(find_spec("trimap") or sys.exit("trimap is not installed")))
    return reference("trimap.trimap_", "TRIMAP", rows, **options)


def manifolds_umap(rows: Array) -> Any:
    """With umap-learn's defaults, from which its own differ."""
    epochs = 500 if len(rows) <= 10_000 else 200
    return import_module("manifolds_rs").UMAP(min_dist=0.1, n_epochs=epochs).fit_transform(rows)


def opentsne_placer(rows: Array) -> Any:
    fitted = opentsne(rows)
    # Its first transform moves the map's middle to the origin.
    fitted.transform(rows[:1])
    return np.array(fitted), fitted.transform


def pacmap_placer(rows: Array) -> Any:
    """It keeps its search index, which spares it a second one."""
    model = import_module("pacmap").PaCMAP(save_tree=True)
    return model.fit_transform(rows), model.transform


def faiss_search(index: Any, rows: Array) -> Any:
    index.train(rows)
    index.add(rows)
    _, indices = index.search(rows, NEIGHBOURS_WITH_SELF)
    return indices


def faiss_flat(rows: Array) -> Any:
    return faiss_search(import_module("faiss").IndexFlatL2(rows.shape[1]), rows)


def faiss_ivf(rows: Array) -> Any:
    """Cells of about 256 rows, with enough of them probed for a recall above 0.98 on the Fashion-MNIST inputs."""
    count, columns = rows.shape
    index = import_module("faiss").index_factory(columns, f"IVF{max(1, count // 256)},Flat")
    index.nprobe = 24 if count >= 500_000 else 12
    return faiss_search(index, rows)


def faiss_hnsw(rows: Array) -> Any:
    index = import_module("faiss").IndexHNSWFlat(rows.shape[1], 32)
    index.hnsw.efSearch = 96
    return faiss_search(index, rows)


def pynndescent(rows: Array) -> Any:
    index = import_module("pynndescent").NNDescent(rows, n_neighbors=NEIGHBOURS_WITH_SELF, n_jobs=CORES)
    indices, _ = index.neighbor_graph
    return indices


def xpysom(rows: Array, side: int = SOM_SIDE) -> Any:
    som = import_module("xpysom").XPySom(side, side, rows.shape[1], random_seed=0, xp=np)
    som.train(rows, SOM_EPOCHS)
    return som.get_weights().reshape(side**2, -1)


h2pack = partial(sklearn_style, "tsne_h2pack")

# By task, then by name.
PEERS: dict[str, dict[str, Peer]] = {
    "tsne": {
        # Below 10,000 rows it searches exactly, which would leave its default search uncompiled.
        "h2pack": Peer(h2pack, warm_up_rows=10_500),
        "h2pack-faiss": Peer(partial(h2pack, knn_method="faiss")),
        "intel": Peer(partial(sklearn_style, "sklearnex.manifold")),
        "manifolds-bh": Peer(partial(manifolds, "barnes_hut")),
        "manifolds-fft": Peer(partial(manifolds, "fft_3k")),
        "manifolds-qd": Peer(partial(manifolds, "qd")),
        "opentsne": Peer(opentsne),
        "qdtsne": Peer(qdtsne),
        "sklearn": Peer(partial(sklearn_style, "sklearn.manifold")),
    },
    "tsne3d": {
        "h2pack-faiss": Peer(partial(h2pack, n_components=3, knn_method="faiss")),
    },
    "pacmap": {"pacmap": Peer(partial(reference, "pacmap", "PaCMAP"), warm_up_rows=10_500)},
    "localmap": {"pacmap": Peer(partial(reference, "pacmap", "LocalMAP"), warm_up_rows=10_500)},
    "umap": {
        "manifolds": Peer(manifolds_umap),
        "umap-learn": Peer(partial(reference, "umap", "UMAP"), warm_up_rows=10_500),
    },
    "trimap": {"trimap": Peer(trimap, warm_up_rows=2_000)},
    # These return the map and a function that places new rows on it.
    "place-tsne": {"opentsne": Peer(opentsne_placer)},
    "place-pacmap": {"pacmap": Peer(pacmap_placer)},
    "som": {
        "xpysom": Peer(xpysom, warm_up_rows=2_000),
    },
    "knn": {
        "faiss-flat": Peer(faiss_flat, warm_up_rows=2_000),
        "faiss-hnsw": Peer(faiss_hnsw, warm_up_rows=2_000),
        "faiss-ivf": Peer(faiss_ivf, warm_up_rows=2_000),
        "pynndescent": Peer(pynndescent, warm_up_rows=2_000),
    },
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=PEERS)
    parser.add_argument("peer")
    parser.add_argument("input", type=Path)
    parser.add_argument("output", type=Path, help="a .npy file; the fit's time goes beside it, as .seconds")
    parser.add_argument("--new-rows", type=Path, help="rows to place; the map goes beside the output, as .fitted.npy")
    arguments = parser.parse_args()

    peer = PEERS[arguments.task][arguments.peer]
    rows = np.load(arguments.input)
    work = peer.fit
    if arguments.new_rows:
        fitted, work = peer.fit(rows)
        np.save(arguments.output.with_suffix(".fitted.npy"), fitted)
        rows = np.load(arguments.new_rows)
    work(rows[: peer.warm_up_rows].copy())
    start = time.perf_counter()
    result = work(rows)
    seconds = time.perf_counter() - start
    np.save(arguments.output, np.asarray(result))
    arguments.output.with_suffix(".seconds").write_text(str(seconds))


if __name__ == "__main__":
    main()
