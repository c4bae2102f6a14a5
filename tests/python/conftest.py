"""`cargo xtask test-python` builds the package and runs these."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import planiform

NEIGHBOUR_MAPS = ["TSNE", "PaCMAP", "LocalMAP", "UMAP", "TriMap"]


@pytest.fixture(scope="session")
def digits():
    """600 rows of pixels, and their digits."""
    path = Path(__file__).parents[2] / "datasets/digits.csv"
    table = np.genfromtxt(path, delimiter=",", names=True, max_rows=600)
    pixels = np.stack([table[name] for name in table.dtype.names if name != "digit"], axis=1).astype(np.float32)
    pixels.flags.writeable = False
    return pixels, table["digit"].astype(int)


@pytest.fixture
def rows():
    """Three clusters of 30 rows."""
    return (np.random.default_rng(0).normal(size=(90, 6)) + 8 * np.eye(6)[np.arange(90) % 3]).astype(np.float32)


@pytest.fixture(params=NEIGHBOUR_MAPS)
def neighbour_map(request):
    return getattr(planiform, request.param)


@pytest.fixture(params=[*NEIGHBOUR_MAPS, "PCA", "SOM"])
def estimator(request):
    return getattr(planiform, request.param)


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs the package's command in a scratch folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        line = [sys.executable, "-m", "planiform", *map(str, arguments)]
        done = subprocess.run(line, capture_output=True, text=True, timeout=60)
        assert done.returncode == status, done.stderr
        return done

    return run
