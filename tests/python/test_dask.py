"""Dask arrays, on a real cluster of two worker processes."""

import os
import pickle
import signal
import sys

import cloudpickle
import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster, WorkerPlugin
from scipy.spatial.distance import cdist
from sklearn.manifold import trustworthiness
from sklearn.neighbors import KNeighborsClassifier

import planiform

# The workers cannot import this file.
cloudpickle.register_pickle_by_value(sys.modules[__name__])


@pytest.fixture(scope="module", autouse=True)
def client(tmp_path_factory):
    # Even without a dashboard, a scheduler listens for HTTP.
    no_dashboard = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": no_dashboard}
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, local_directory=tmp_path_factory.mktemp("dask"), **options
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def spread(rows, heights=(250, 200, 150)):
    return da.from_array(rows, chunks=(heights, -1))


def test_a_pca_agrees_with_one_machine(digits):
    x, whole = digits[0], planiform.PCA(5, whiten=True)
    # Blocks of columns, an empty block and a block of one row.
    pca, array = planiform.PCA(5, whiten=True), da.from_array(x.astype(int), chunks=((400, 0, 1, 199), 40))
    scores = pca.fit_transform(array)
    assert isinstance(scores, da.Array)
    np.testing.assert_allclose(scores.compute(), whole.fit_transform(x), atol=1e-4)
    np.testing.assert_allclose(pca.explained_variance_, whole.explained_variance_, rtol=1e-5)


def test_a_som_agrees_with_one_machine(digits):
    x = digits[0].copy()
    x[::7, 20], x[3] = np.nan, np.nan
    som, whole = (planiform.SOM(n_clusters=4, epochs=4).fit(rows) for rows in (spread(x), x))
    np.testing.assert_allclose(som.codebook_, whole.codebook_, atol=1e-4)
    for name in "hits_", "clusters_", "embedding_", "labels_":
        np.testing.assert_array_equal(np.asarray(getattr(som, name)), getattr(whole, name), err_msg=name)
    assert som.quantisation_error_ == pytest.approx(whole.quantisation_error_)
    assert som.topographic_error_ == pytest.approx(whole.topographic_error_)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_the_graph_is_that_of_all_rows(metric, digits):
    x = digits[0].copy()
    # More equal rows than a list holds, across two blocks.
    x[235:265] = x[0]
    indices, distances = da.compute(*planiform.knn(spread(x), 10, metric=metric))
    truth = cdist(x, x, metric) + np.diag(np.full(600, np.inf))
    np.testing.assert_allclose(distances, np.sort(truth)[:, :10], atol=1e-4)
    np.testing.assert_allclose(distances, np.take_along_axis(truth, indices, axis=1), atol=1e-4)
    assert all(len(set(row)) == 10 for row in indices)


@pytest.mark.parametrize("name", ["TSNE", "PaCMAP", "UMAP"])
def test_a_map_is_as_good_as_one_machines(name, digits):
    # Sorted, each block holds other digits.
    x, y = (values[np.argsort(digits[1], kind="stable")] for values in digits)
    estimator, arguments = getattr(planiform, name), {"pca": 30} if name == "UMAP" else {}
    fitted, whole = estimator(**arguments).fit(spread(x)), estimator(**arguments).fit(x)
    layout = fitted.embedding_.compute()
    ours, theirs = (planiform.score(x, map) for map in (layout, whole.embedding_))
    assert all(ours[score] > theirs[score] - 0.03 for score in ("recall", "triplet_accuracy"))
    assert fitted.loss_ == pytest.approx(whole.loss_, rel=0.05)
    assert trustworthiness(x, layout) > 0.95

    np.testing.assert_array_equal(fitted.transform(x[::50]), layout[::50])
    placed = fitted.transform(spread(x + 1, (300, 300))).compute()
    assert KNeighborsClassifier(1).fit(layout, y).score(placed, y) > 0.95
    with pytest.raises(ValueError, match="fit_sample to save"):
        fitted.save("never.model")


@pytest.mark.parametrize("name", ["TriMap", "PCA", "SOM"])
def test_a_sample_gives_one_machines_map(name, digits):
    fitted, whole = (getattr(planiform, name)(fit_sample=200).fit(x) for x in (spread(digits[0]), digits[0]))
    np.testing.assert_array_equal(fitted.transform(spread(digits[0])).compute(), whole.transform(digits[0]))
    assert "200 of the 600 rows" in fitted.notes_[0]


def test_transform_reads_a_block_only_when_it_is_wanted(rows):
    def only_the_first(block, block_id):
        assert block_id == (0, 0)
        return block

    array = spread(rows, (30, 60)).map_blocks(only_the_first, meta=rows[:0])
    fitted = pickle.loads(pickle.dumps(planiform.TSNE().fit(rows)))
    np.testing.assert_array_equal(fitted.transform(array)[:30].compute(), fitted.embedding_[:30])


def test_a_bad_value_is_named_by_its_row_in_the_whole(estimator, digits):
    x = digits[0].copy()
    x[470, 2] = np.inf
    with pytest.raises(ValueError, match="row 471, column 3: inf"):
        estimator(fit_sample=50 if estimator is planiform.TriMap else None).fit(spread(x))


@pytest.mark.parametrize(
    ("call", "saying"),
    [
        (planiform.TriMap().fit, "give fit_sample"),
        (planiform.TSNE(metric="chebyshev").fit, "taken as rows"),
        (planiform.TSNE(callback=print).fit, "leave out callback"),
        (planiform.TSNE(max_memory=1000).fit, "MB of memory"),
        (planiform.SOM(rule="online").fit, "batch"),
        (lambda x: planiform.score(x, np.zeros((600, 2))), "would gather"),
    ],
)
def test_what_would_gather_the_rows_is_refused(call, saying, digits):
    with pytest.raises(ValueError, match=saying):
        call(spread(digits[0]))


class DieOnce(WorkerPlugin):
    """Kills the first worker to finish its third search, which then holds rows and lists."""

    def __init__(self, marker):
        self.marker, self.searches = marker, 0

    def transition(self, key, start, finish, **_):
        self.searches += start == "executing" and str(key).startswith("improve_lists")
        if self.searches == 3 and not self.marker.exists():
            self.marker.touch(exist_ok=False)
            os.kill(os.getpid(), signal.SIGKILL)


def test_a_killed_worker_changes_no_byte(client, digits, tmp_path):
    expected = planiform.PaCMAP().fit_transform(spread(digits[0], 150)).compute()
    before = set(client.run(os.getpid).values())
    client.register_plugin(DieOnce(tmp_path / "killed"))
    layout = planiform.PaCMAP().fit_transform(spread(digits[0], 150)).compute()
    assert len(before - set(client.run(os.getpid).values())) == 1
    assert layout.tobytes() == expected.tobytes()
