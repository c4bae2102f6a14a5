"""Threads, forks, signals, callbacks and imports."""

import multiprocessing
import re
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import planiform
from planiform import _native

# A fit that ends only if it is stopped.
ENDLESS = 10**12


def test_threads_change_no_byte(estimator, rows):
    with ThreadPoolExecutor(3) as pool:
        maps = list(pool.map(lambda threads: estimator(n_jobs=threads).fit_transform(rows), [1, 2, 3]))
    assert maps[0].tobytes() == maps[1].tobytes() == maps[2].tobytes()


def test_the_seed_decides_the_map(rows):
    def fit(state):
        return planiform.TSNE(init="random", random_state=state).fit_transform(rows).tobytes()

    assert fit(None) == fit(None) != fit(1)
    assert fit(np.random.RandomState(0)) == fit(np.random.RandomState(0)) != fit(np.random.default_rng(0))


def fit_and_place(rows):
    return planiform.TSNE().fit(rows).transform(rows + 0.1)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_fits(rows):
    expected = fit_and_place(rows)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        np.testing.assert_array_equal(pool.apply_async(fit_and_place, [rows]).get(60), expected)


def test_ctrl_c_stops_a_fit_and_other_threads_run_meanwhile(rows):
    has_started = threading.Event()

    def interrupt():
        has_started.wait()
        signal.raise_signal(signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    tsne = planiform.TSNE(max_iter=ENDLESS, callback=lambda *_: has_started.set(), callback_every=ENDLESS)
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        tsne.fit(rows)
    signal.signal(signal.SIGINT, previous)
    assert not hasattr(tsne, "embedding_")


def test_a_callback_sees_the_layout_move(rows):
    seen = {}
    layout = planiform.UMAP(n_epochs=50, callback=seen.__setitem__, callback_every=20).fit_transform(rows)
    assert list(seen) == [0, 20, 40, 50]
    assert not np.array_equal(seen[0], layout)
    np.testing.assert_array_equal(seen[50], layout)
    np.testing.assert_array_equal(planiform.UMAP(n_epochs=50).fit_transform(rows), layout)


def test_a_callbacks_exception_ends_the_fit(rows):
    with pytest.raises(ZeroDivisionError):
        planiform.TSNE(max_iter=ENDLESS, callback=lambda step, _: 1 / (30 - step)).fit(rows)


def test_a_fit_imports_nothing_but_numpy():
    program = """
import sys, planiform.__main__
assert "numpy" not in sys.modules
planiform.TSNE().fit_transform([[0, 1], [2, 3], [4, 6]])
print(*{"dask", "pandas", "polars", "scipy", "sklearn"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "\n"


def test_the_command_has_its_exit_codes(command):
    assert command("--version").stdout == f"planiform {planiform.__version__}\n"
    assert "absent.csv" in command("tsne", "absent.csv", status=1).stderr
    assert "Usage: planiform" in command("nonsense", status=2).stderr


def test_the_stubs_name_what_the_native_module_has():

    stubs = Path(_native.__file__).with_name("_native.pyi").read_text()
    assert set(re.findall(r"^(?:def |class )?([A-Za-z]\w*)[(:]", stubs, re.MULTILINE)) == set(_native.__all__)
