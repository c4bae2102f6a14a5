"""Calls that were written for scikit-learn, pacmap, umap-learn and trimap."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn import decomposition, manifold
from sklearn.neighbors import kneighbors_graph

from planiform import PCA, SOM, TRIMAP, TSNE, UMAP, LocalMAP, PaCMAP, knn


def divergence(rows, layout, exaggeration=1):
    """With its gradient, at perplexity 10, by scikit-learn."""
    p = manifold._t_sne._joint_probabilities(cdist(rows, rows, "sqeuclidean"), 10, 0)
    return manifold._t_sne._kl_divergence(layout.ravel().astype(float), exaggeration * p, 1, *layout.shape)


def test_each_method_keeps_the_digits_neighbours(neighbour_map, digits):
    layout = neighbour_map().fit_transform(digits[0])
    assert (layout.shape, layout.dtype) == ((600, 2), np.float32)
    assert manifold.trustworthiness(digits[0], layout) > 0.95


def test_the_usual_calls_run_as_written(digits, capsys):
    x = digits[0]
    assert TSNE(n_components=2, perplexity=10, verbose=2, random_state=0).fit_transform(x).shape == (600, 2)
    assert "[t-SNE] step 50" in capsys.readouterr().out
    assert PaCMAP(n_components=2, n_neighbors=None, MN_ratio=0.5, FP_ratio=2.0).fit_transform(x, init="pca").shape == (
        600,
        2,
    )
    assert UMAP(n_neighbors=15, n_components=5, min_dist=0.0, metric="cosine").fit_transform(x).shape == (600, 5)
    assert TRIMAP(n_dims=3).fit_transform(x).shape == (600, 3)
    assert capsys.readouterr().out == ""


def test_a_numeric_learning_rate_is_in_scikit_learns_units(rows):
    start, seen = np.random.default_rng(1).normal(size=(90, 2)).astype(np.float32), {}
    arguments = {"perplexity": 10, "learning_rate": 20, "method": "exact", "init": start}
    fitted = TSNE(**arguments, callback=seen.__setitem__, callback_every=1).fit(rows)
    assert (fitted.learning_rate_, fitted.n_iter_) == (20, 999)
    # Its first step has a gain of 0.8, under an exaggeration of 12.
    np.testing.assert_allclose(seen[1] - start, -20 * 0.8 * divergence(rows, start, 12)[1].reshape(90, 2), atol=1e-4)


def test_the_divergence_is_that_of_the_map(rows):
    fitted = TSNE(perplexity=10, method="exact").fit(rows)
    assert fitted.kl_divergence_ == pytest.approx(divergence(rows, fitted.embedding_)[0], rel=1e-3)


def test_a_run_stops_early_when_asked(rows):
    assert TSNE(max_iter=400).fit(rows).n_iter_ == 399
    assert TSNE(max_iter=400, min_grad_norm=10).fit(rows).n_iter_ == 99
    assert TSNE(max_iter=100_000, n_iter_without_progress=50).fit(rows).n_iter_ < 50_000


@pytest.mark.parametrize("kind", ["dense", "sparse", "scipy", "function"])
def test_distances_stand_in_for_rows(kind, rows):
    x, metric = {
        "dense": (cdist(rows, rows), "precomputed"),
        "sparse": (kneighbors_graph(rows, 40, mode="distance"), "precomputed"),
        "scipy": (rows, "chebyshev"),
        "function": (rows, lambda a, b: np.abs(a - b).sum()),
    }[kind]
    fitted = TSNE(perplexity=10, metric=metric).fit(x)
    assert manifold.trustworthiness(rows, fitted.embedding_) > 0.95
    if kind == "dense":
        np.testing.assert_array_equal(fitted.transform(x[:5]), fitted.embedding_[:5])
    else:
        with pytest.raises(ValueError, match="cannot place rows"):
            fitted.transform(x)


def test_given_neighbours_shape_the_map(rows):
    shuffled = rows[np.random.default_rng(0).permutation(90)]
    layout = UMAP(precomputed_knn=knn(shuffled, 15), init="random").fit_transform(rows)
    assert manifold.trustworthiness(shuffled, layout) > 0.9 > manifold.trustworthiness(rows, layout)


def test_pacmap_returns_its_intermediate_maps(rows):
    states = PaCMAP(intermediate=True, intermediate_snapshots=[0, 100, 450]).fit_transform(rows)
    assert states.shape == (3, 90, 2)
    np.testing.assert_array_equal(states[-1], PaCMAP().fit_transform(rows))


@pytest.mark.parametrize(
    ("estimator", "saying"),
    [
        (UMAP(densmap=True), "densmap is True"),
        (UMAP(output_metric="haversine"), "output_metric is 'haversine'"),
        (UMAP(metric="nonsense"), "SciPy cannot measure"),
        (TSNE(metric_params={"p": 3}), "has no parameters"),
        (TSNE(perplexity=90), "perplexity"),
        (TSNE(perplexity="many"), "perplexity is 'many'"),
        (TSNE(learning_rate=-1), "learning_rate is -1"),
        (TSNE(n_components=2.5), "n_components is 2.5"),
        (TSNE(init=np.zeros((5, 2))), "one row for each point"),
        (TSNE(n_jobs=0), "n_jobs is 0"),
        (TSNE(max_memory=1000), "MB of memory"),
        (PaCMAP(pair_MN=np.zeros((3, 2))), "pair_MN is an array"),
        (LocalMAP(low_dist_thres=0), "local radius"),
        (TRIMAP(opt_method="momentum"), "opt_method"),
        (PCA("mle"), "n_components is 'mle'"),
        (PCA(svd_solver="arpack"), "svd_solver"),
        (SOM(learning_rate=0.1), "no learning rate"),
        (SOM("32x32"), "such as"),
        (SOM(pca=3), "sparse rows"),
    ],
    ids=str,
)
def test_what_cannot_be_honoured_is_refused(estimator, saying, rows):
    with pytest.raises(ValueError, match=saying):
        estimator.fit(rows)
    assert not hasattr(estimator, "n_features_in_")


def test_umap_warns_of_labels(rows):
    with pytest.warns(UserWarning, match="not supervised"):
        UMAP().fit(rows, np.arange(90) % 3)


@pytest.mark.parametrize(("components", "whiten"), [(5, False), (5, True), (0.8, False)])
def test_pca_agrees_with_scikit_learns(components, whiten, digits):
    x = digits[0]
    ours, theirs = PCA(components, whiten=whiten), decomposition.PCA(components, whiten=whiten, svd_solver="full")
    scores, expected = ours.fit_transform(x), theirs.fit_transform(x.astype(float))
    np.testing.assert_allclose(scores, expected, atol=2e-3)
    for name in filter(lambda name: name.endswith("_") and name != "notes_", vars(ours)):
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), rtol=1e-4, atol=1e-4, err_msg=name)
    np.testing.assert_allclose(ours.inverse_transform(scores), theirs.inverse_transform(expected), atol=2e-3)


def test_a_soms_results_follow_from_its_codebook(rows):
    som = SOM((5, 4), n_clusters=3).fit(rows)
    distances = cdist(rows, som.codebook_)
    units = distances.argmin(axis=1)
    np.testing.assert_array_equal(som.embedding_, np.stack([units % 5, units // 5], axis=1))
    np.testing.assert_array_equal(som.hits_, np.bincount(units, minlength=20))
    np.testing.assert_array_equal(som.predict(rows), som.clusters_[units])
    np.testing.assert_array_equal(SOM((5, 4)).fit_predict(rows), units)
    np.testing.assert_allclose(som.distances(rows), distances.min(axis=1), rtol=1e-4)
    assert som.quantisation_error_ == pytest.approx(distances.min(axis=1).mean(), rel=1e-4)
    assert len(set(zip(som.labels_, np.arange(90) % 3, strict=True))) == 3
    assert som.predict(np.full((1, 6), np.nan)) == [-1]
