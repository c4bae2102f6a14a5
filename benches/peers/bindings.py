"""Times the Python package beside the crate, and a Dask cluster beside one process.

Run it with a Python that has `planiform[dask]` installed, after `cargo xtask datasets` and
`cargo build --release -p planiform-timed-fit`. Each job prints its table rows.
"""

import argparse
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import planiform

ROOT = Path(__file__).resolve().parents[2]
DERIVED, TIMED_FIT = ROOT / "datasets" / "derived", ROOT / "target" / "release" / "timed-fit"
RUNS, BLOCKS = 9, 4
FITS = [("TSNE", "fashion10k"), ("TSNE", "fashion70k"), ("TSNE", "fashion784"), ("PaCMAP", "fashion70k")]
SPREAD: dict[str, Callable[[Any], Any]] = {
    "pca": lambda rows: planiform.PCA(10).fit_transform(rows),
    "som": lambda rows: planiform.SOM((32, 32)).fit_transform(rows),
    "knn": lambda rows: planiform.knn(rows, 90).indices,
    "tsne": lambda rows: planiform.TSNE().fit_transform(rows),
    "pacmap": lambda rows: planiform.PaCMAP().fit_transform(rows),
    "sample": lambda rows: planiform.TSNE(fit_sample=100_000).fit_transform(rows),
}


def python_seconds(setup: str, timed: str) -> float:
    """In a fresh process."""
    program = f"import time\n{setup}\nstart = time.perf_counter()\n{timed}\nprint(time.perf_counter() - start)"
    return float(subprocess.check_output([sys.executable, "-c", program]))


def crate_seconds(method: str, path: Path) -> float:
    """The fit alone, in a fresh process too."""
    return float(subprocess.check_output([TIMED_FIT, method, path, "euclidean", "2"]))


def overhead() -> None:
    imports = [python_seconds("import numpy", "from planiform import TSNE") for _ in range(RUNS)]
    print(f"| import | | {statistics.median(imports):.3f} | |")
    for name, data in FITS:
        path = DERIVED / f"{data}.npy"
        setup = f"import numpy\nfrom planiform import {name}\nrows = numpy.load({str(path)!r})"
        pairs = [(crate_seconds(name.lower(), path), python_seconds(setup, f"{name}().fit(rows)")) for _ in range(RUNS)]
        crate, python = np.median(pairs, axis=0)
        print(f"| {name}, {data} | {crate:.3f} | {python:.3f} | {python / crate - 1:+.1%} |", flush=True)


def quality(job: str, rows: Any, result: Any) -> str:
    if job == "knn":
        chosen = np.random.default_rng(0).choice(len(rows), 100, replace=False)
        squares = np.einsum("ij,ij->i", rows, rows)
        truths = (np.argpartition(squares - 2 * rows @ rows[row], 90)[:91] for row in chosen)
        return f"recall {np.mean([np.isin(result[row], truth) for row, truth in zip(chosen, truths, strict=True)]):.3f}"
    card = planiform.score(rows, result, sample=2000)
    return f"recall {card['recall']:.3f}, triplets {card['triplet_accuracy']:.3f}"


def on_a_cluster(jobs: list[str], pictures: Path | None) -> None:
    import dask.array as da
    from distributed import Client, LocalCluster, wait

    path, quiet = DERIVED / "fashion1m.npy", {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": quiet}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
        rows = np.load(path)
        blocks = client.scatter(np.split(rows, BLOCKS))
        array = da.concatenate([da.from_delayed(block, rows[::BLOCKS].shape, rows.dtype) for block in blocks])
        # The workers import the package.
        wait(planiform.PCA(1).fit_transform(array).persist())
        for job in jobs:
            seconds, results = [], []
            for given in rows, array:
                start = time.perf_counter()
                results.append(np.asarray(SPREAD[job](given)))
                seconds.append(time.perf_counter() - start)
            if job in ("pca", "som"):
                gaps = np.abs(results[0] - results[1])
                agreement = f"largest difference {gaps.max():.1e}; {np.mean(gaps.any(axis=1)):.2%} of rows differ"
            else:
                agreement = "; ".join(quality(job, rows, result) for result in results)
            print(f"| {job} | {seconds[0]:.2f} | {seconds[1]:.2f} | {seconds[1] / seconds[0]:.1f}x | {agreement} |")
            if pictures and results[1].shape[1] == 2:
                planiform.plot(results[1], np.load(DERIVED / "fashion1m.labels.npy"), path=pictures / f"{job}.png")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("jobs", nargs="+", choices=["overhead", *SPREAD], help="all but the first run on a cluster")
    parser.add_argument("--pictures", type=Path, metavar="FOLDER", help="draw the cluster's maps there")
    arguments = parser.parse_args()
    if "overhead" in arguments.jobs:
        overhead()
    if jobs := [job for job in arguments.jobs if job in SPREAD]:
        on_a_cluster(jobs, arguments.pictures)


if __name__ == "__main__":
    main()
