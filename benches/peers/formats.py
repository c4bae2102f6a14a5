"""Times reading each format, and writing results, beside the library that a Python user would take.

Run it through `cargo xtask bench --formats`. Each time is that of one call, with the file cached. The ratio is between
the medians of repeated calls in one process. planiform's first call, which meets fresh memory, is shown beside them.
"""

import argparse
import gzip
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from machine import processor_name
from peers import CORES, Array
from reading import parquet_rows

FOLDER = Path(__file__).resolve().parents[2] / "target" / "bench" / "formats"
SIZES, COLUMNS, GENES, GENES_IN_A_CELL = (3_000, 300_000), 20, 2_000, 40
LEAST_RATIO = 2
# A peer's runs stop once they have taken this many seconds.
RUNS, PATIENCE = 5, 2

pd, pa, sparse, scipy_io = (import_module(name) for name in ("pandas", "pyarrow", "scipy.sparse", "scipy.io"))
arrow_csv, parquet, anndata = (import_module(name) for name in ("pyarrow.csv", "pyarrow.parquet", "anndata"))
flowio, h5py, safetensors = (import_module(name) for name in ("flowio", "h5py", "safetensors.numpy"))


def values(rows: int, columns: int = COLUMNS) -> Array:
    return np.random.default_rng(0).standard_normal((rows, columns), np.float32)


def table(rows: int, columns: int = COLUMNS) -> Any:
    frame = pd.DataFrame(values(rows, columns), columns=[f"v{column}" for column in range(columns)])
    return frame.assign(label=[f"class {row % 10}" for row in range(rows)])


def counts(rows: int) -> Any:
    random = np.random.default_rng(0)
    places = np.repeat(np.arange(rows), GENES_IN_A_CELL), random.integers(GENES, size=rows * GENES_IN_A_CELL)
    return sparse.csr_matrix((1 + random.poisson(1, len(places[0])), places), (rows, GENES), np.int32)


def names(kind: str, count: int) -> list[str]:
    return [f"{kind}{number}" for number in range(count)]


def write_cells(rows: int, path: Path, compression: str | None = None) -> None:
    obs = pd.DataFrame({"cell_type": table(rows, 1)["label"].astype("category").array}, names("cell", rows))
    cells = anndata.AnnData(counts(rows).astype(np.float32), obs, pd.DataFrame(index=names("gene", GENES)))
    cells.write_h5ad(path, compression=compression)


def write_tenx_folder(rows: int, path: Path) -> None:
    path.mkdir()
    with gzip.open(path / "matrix.mtx.gz", "wb", compresslevel=1) as matrix:
        scipy_io.mmwrite(matrix, counts(rows).T)
    genes = pd.DataFrame({"id": names("ENSG", GENES), "name": names("gene", GENES), "kind": "Gene Expression"})
    genes.to_csv(path / "features.tsv.gz", sep="\t", header=False, index=False)
    pd.Series(names("cell", rows)).to_csv(path / "barcodes.tsv.gz", header=False, index=False)


def read_tenx_folder(path: Path) -> Any:
    """The calls that scanpy's `read_10x_mtx` makes."""
    lists = [pd.read_csv(path / f"{name}.tsv.gz", sep="\t", header=None) for name in ("features", "barcodes")]
    return scipy_io.mmread(path / "matrix.mtx.gz").T.tocsr(), lists


def write_tenx(rows: int, path: Path) -> None:
    matrix = counts(rows)
    arrays = {"data": matrix.data, "indices": matrix.indices, "indptr": matrix.indptr, "shape": [GENES, rows]}
    arrays |= {"barcodes": np.array(names("cell", rows), "S"), "features/id": np.array(names("ENSG", GENES), "S")}
    arrays |= {"features/name": np.array(names("gene", GENES), "S")}
    arrays |= {"features/feature_type": np.array(["Gene Expression"] * GENES, "S")}
    with h5py.File(path, "w") as file:
        for name, array in arrays.items():
            file.create_dataset(f"matrix/{name}", data=array, compression="gzip", compression_opts=1)


def read_tenx(path: Path) -> Any:
    """The arrays that scanpy's `read_10x_h5` reads."""
    with h5py.File(path) as file:
        text = [file[f"matrix/{name}"][()].astype(str) for name in ("barcodes", "features/id", "features/name")]
        data, indices, offsets = (file[f"matrix/{name}"][()] for name in ("data", "indices", "indptr"))
    return sparse.csr_matrix((data.astype(np.float32), indices, offsets)), text


def write_events(rows: int, path: Path) -> None:
    with path.open("wb") as file:
        flowio.create_fcs(file, values(rows).ravel().tolist(), names("FL", COLUMNS))


def write_csv(rows: int, path: Path) -> None:
    with pa.output_stream(path) as stream:
        arrow_csv.write_csv(pa.table(table(rows)), stream)


@dataclass(frozen=True)
class Row:
    write: Callable[[int, Path], Any]
    peers: dict[str, Callable[[Path], Any]]
    sizes: tuple[int, ...] = SIZES


CSV = Row(write_csv, {"pyarrow": arrow_csv.read_csv})
CELLS = {"anndata": anndata.read_h5ad}
ARCHIVE = {"NumPy": lambda path: np.load(path)["arr_0"]}
READ = {
    "csv": CSV,
    "csv.gz": CSV,
    "csv.zst": CSV,
    "parquet": Row(
        lambda rows, path: table(rows).to_parquet(path),
        {"pyarrow": parquet.read_table, "pyarrow, as rows": parquet_rows},
    ),
    # openpyxl takes minutes to write, and to read, 300,000 rows.
    "xlsx": Row(lambda rows, path: table(rows).to_excel(path, index=False), {"pandas": pd.read_excel}, (3_000, 30_000)),
    "json": Row(lambda rows, path: table(rows).to_json(path, orient="records"), {"pandas": pd.read_json}),
    "jsonl": Row(
        lambda rows, path: table(rows).to_json(path, orient="records", lines=True),
        {"pandas": partial(pd.read_json, lines=True), "pyarrow": import_module("pyarrow.json").read_json},
    ),
    "npy": Row(lambda rows, path: np.save(path, values(rows)), {"NumPy": np.load}),
    "npz": Row(lambda rows, path: np.savez(path, values(rows)), ARCHIVE),
    "packed.npz": Row(lambda rows, path: np.savez_compressed(path, values(rows)), ARCHIVE),
    "safetensors": Row(
        lambda rows, path: safetensors.save_file({"rows": values(rows)}, path), {"safetensors": safetensors.load_file}
    ),
    "h5ad": Row(write_cells, CELLS),
    "packed.h5ad": Row(partial(write_cells, compression="gzip"), CELLS),
    "10x": Row(write_tenx_folder, {"SciPy and pandas": read_tenx_folder}),
    "10x.h5": Row(write_tenx, {"h5py": read_tenx}),
    "mtx": Row(
        lambda rows, path: scipy_io.mmwrite(path, counts(rows)), {"SciPy": lambda path: scipy_io.mmread(path).tocsr()}
    ),
    "fcs": Row(write_events, {"FlowIO": lambda path: flowio.FlowData(str(path)).as_array()}),
}
# A map of two dimensions with its labels.
WRITE = {"csv": arrow_csv.write_csv, "parquet": parquet.write_table}


def provide(name: str, rows: int, write: Callable[[int, Path], Any]) -> Path:
    path = FOLDER / f"{rows}.{name}"
    if not path.exists():
        unfinished = FOLDER / f"{time.time_ns()}.{name}"
        write(rows, unfinished)
        unfinished.rename(path)
    return path


def time_planiform(binary: Path, rows: int, *paths: Path) -> tuple[float, float]:
    """The first call's seconds, and the median of the others'."""
    calls = [line.split() for line in subprocess.check_output([binary, *paths]).splitlines()]
    if int(calls[0][0]) != rows:
        raise SystemExit(f"error: planiform read {int(calls[0][0])} rows of {paths[0]}")
    first, *others = (float(seconds) for _, seconds in calls)
    return first, statistics.median(others)


def time_peer(call: Callable[[], Any]) -> float:
    times: list[float] = []
    while len(times) <= RUNS and sum(times) < PATIENCE:
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
        del result
    return statistics.median(times[1:] or times)


def report(job: str, rows: int, seconds: tuple[float, float], peer: str, peer_seconds: float) -> None:
    ratio = peer_seconds / seconds[1]
    verdict = "" if ratio >= LEAST_RATIO else " MISSED"
    own = " | ".join(f"{1e3 * each:.2f}" for each in seconds)
    print(f"| {job} | {rows:,} | {own} | {peer} {1e3 * peer_seconds:.2f} | {ratio:.1f}x{verdict} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="cargo xtask bench --formats", description=__doc__, allow_abbrev=False)
    parser.add_argument("--formats", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("--only", nargs="+", choices=READ, default=list(READ), help="just these formats")
    parser.add_argument("--binary", type=Path, metavar="PATH", help="a built time_file, from planiform-io's examples")
    parser.add_argument("--xtask", help=argparse.SUPPRESS)
    arguments = parser.parse_args()

    FOLDER.mkdir(parents=True, exist_ok=True)
    print(f"{processor_name()}, {CORES} cores\n")
    print("| job | rows | first ms | ms | peer's ms | ratio |\n" + "|---" * 6 + "|")
    for name in arguments.only:
        for rows in READ[name].sizes:
            path = provide(name, rows, READ[name].write)
            seconds = time_planiform(arguments.binary, rows, path)
            for peer, read in READ[name].peers.items():
                report(f"read {name}", rows, seconds, peer, time_peer(partial(read, path)))
            if name in WRITE:
                source = provide("map.parquet", rows, lambda rows, path: table(rows, 2).to_parquet(path))
                copy, contents = FOLDER / f"copy.{name}", parquet.read_table(source)
                seconds = time_planiform(arguments.binary, rows, source, copy)
                report(f"write {name}", rows, seconds, "pyarrow", time_peer(partial(WRITE[name], contents, copy)))


if __name__ == "__main__":
    main()
