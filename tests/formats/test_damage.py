"""The formats that other crates parse, cut short or with bytes changed."""

import gzip
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest
import zstandard

WRITERS = {
    "table.parquet": lambda table, path: table.assign(vector=table[["a", "b"]].to_numpy().tolist()).to_parquet(path),
    "table.xlsx": lambda table, path: table.to_excel(path),
    "table.h5ad": lambda table, path: anndata.AnnData(table[["a", "b"]], table[["kind"]]).write_h5ad(path),
    "table.csv.zst": lambda table, path: table.to_csv(path),
}


@pytest.mark.parametrize("name", WRITERS)
def test_damage_gives_an_error_or_a_table(program, random, name):
    table = pd.DataFrame({"a": random.random(30), "b": random.random(30), "kind": ["p", "q"] * 15})
    WRITERS[name](table.rename(index=str), name)
    whole = Path(name).read_bytes()
    for length in [9, len(whole) // 2, len(whole) - 5]:
        Path("cut").write_bytes(whole[:length])
        program.refuse("cut", saying="damaged or incomplete")
    for _ in range(60):
        changed = np.frombuffer(whole, np.uint8).copy()
        changed[random.choice(np.flatnonzero(changed), 3)] = random.integers(0, 256, 3)
        Path("changed").write_bytes(changed)
        assert program.run("inspect", "changed", "--max-memory", "100MB").returncode in (0, 1), program.messages


@pytest.mark.parametrize("pack", [gzip.compress, zstandard.compress])
def test_unpacking_stops_at_the_memory_limit(program, pack):
    Path("bomb").write_bytes(pack(b"a,b\n1,2\n" + b"\n" * 20_000_000))
    assert program.run("inspect", "bomb", "--max-memory", "5MB").returncode == 1
    assert "memory limit is 5.0 MB" in program.messages
    # A PCA goes on in blocks, and stops at the rows that it could not keep.
    Path("bomb").write_bytes(pack(b"a,b\n" + b"1,2\n" * 5_000_000))
    program.refuse("bomb", "--max-memory", "31MB", saying="the limit is 31 MB")
