"""Each kind of input, and what is refused."""

import tracemalloc

import anndata
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.manifold import trustworthiness

import planiform

KINDS = {
    "fortran": np.asfortranarray,
    "strided": lambda x: np.repeat(x, 2, axis=1)[:, ::2],
    "big-endian": lambda x: x.astype(">f4"),
    "half": lambda x: x.astype(np.float16),
    "bytes": lambda x: x.astype(np.uint8),
    "long": lambda x: x.astype(np.int64),
    "objects": lambda x: x.astype(object),
    "list": lambda x: x.tolist(),
    "pandas": pd.DataFrame,
    "nullable": lambda x: pd.DataFrame(x).astype("Int32"),
    "polars": pl.DataFrame,
    "csr": sparse.csr_array,
    "coo": sparse.coo_matrix,
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_container_gives_the_same_scores(kind, digits):
    x = digits[0][:100]
    scores = planiform.PCA(3).fit_transform(KINDS[kind](x))
    np.testing.assert_allclose(scores, planiform.PCA(3).fit_transform(x), atol=0.02)


def test_single_precision_rows_are_not_copied():
    x = np.random.default_rng(0).normal(size=(4000, 40)).astype(np.float32)
    pca = planiform.PCA(1).fit(x[:10])

    def peak(rows):
        tracemalloc.start()
        pca.fit(rows)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert 10 * peak(x) < x.nbytes < peak(np.asfortranarray(x))


def test_an_offset_costs_doubles_no_digits(rows):
    far = planiform.PCA(2).fit_transform(rows.astype(float) + 1e9)
    np.testing.assert_allclose(far, planiform.PCA(2).fit_transform(rows), atol=1e-3)


def test_sparse_rows_are_mapped_and_placed(neighbour_map, digits):
    x = digits[0][:200]
    fitted = neighbour_map().fit(sparse.csr_array(x))
    assert trustworthiness(x, fitted.embedding_) > 0.93
    assert "using 50 principal components" in fitted.notes_[0]
    np.testing.assert_array_equal(fitted.transform(sparse.csc_array(x[:7])), fitted.embedding_[:7])


def test_columns_are_never_scaled(rows):
    frame = pd.DataFrame(rows * [1e6, 1, 1, 1, 1, 1e-3], columns=list("abcdef"))
    assert planiform.PCA(1).fit(frame).explained_variance_ratio_[0] > 0.999


@pytest.mark.parametrize("wrap", [np.array, pd.DataFrame, sparse.csr_array, np.ma.masked_invalid])
def test_a_gap_gets_the_commands_message(wrap, rows, command):
    rows[4, 2] = np.nan
    np.save("rows.npy", rows)
    with pytest.raises(ValueError, match="row 5, column 3: NaN") as refusal:
        planiform.TSNE().fit(wrap(rows))
    assert command("tsne", "rows.npy", status=1).stderr == f"error: rows.npy: {refusal.value}\n"


@pytest.mark.parametrize("sample", [10, 69_999])
def test_a_sampled_fit_names_a_bad_value_by_its_row_in_the_whole(estimator, sample):
    x = np.zeros((70_000, 2), np.float32)
    x[69_000, 1] = np.inf
    with pytest.raises(ValueError, match="row 69001, column 2"):
        estimator(fit_sample=sample).fit(x)


def test_a_bad_option_gets_the_commands_message(rows, command):
    np.save("rows.npy", rows)
    with pytest.raises(ValueError, match="min_dist") as refusal:
        planiform.UMAP(min_dist=2).fit(rows)
    assert str(refusal.value) in command("umap", "rows.npy", "--min-dist", 2, status=1).stderr


@pytest.mark.parametrize(
    ("x", "saying"),
    [
        (np.zeros(5), "Reshape your data"),
        (np.zeros((0, 3)), "0 rows"),
        (sparse.csr_array((0, 3)), "0 rows"),
        ([["a", "b"]], "not numbers"),
        (np.full((5, 2), np.inf), "row 1, column 1: inf"),
        (pd.DataFrame({"size": [1, 2], "name": ["a", "b"]}), "the column 'name'"),
        (pl.DataFrame({"size": [1, 2], "name": ["a", "b"]}), "the column 'name'"),
    ],
)
def test_bad_input_is_refused(estimator, x, saying):
    with pytest.raises(ValueError, match=saying):
        estimator().fit(x)


def test_reordered_columns_are_refused(rows):
    frame = pd.DataFrame(rows, columns=list("abcdef"))
    with pytest.raises(ValueError, match="in the same order"):
        planiform.PCA(2).fit(frame).transform(frame[list("bacdef")])


def test_a_map_goes_where_scanpy_looks(rows):
    cells = anndata.AnnData(sparse.csr_matrix(rows), obsm={"X_pca": rows[:, :4]})
    planiform.embed_anndata(cells)
    planiform.embed_anndata(cells, planiform.PaCMAP(), use_rep="X")
    np.testing.assert_array_equal(cells.obsm["X_tsne"], planiform.TSNE().fit_transform(rows[:, :4]))
    assert cells.obsm["X_pacmap"].shape == (90, 2)
    with pytest.raises(ValueError, match="obsm has no 'X_scvi'"):
        planiform.embed_anndata(cells, use_rep="X_scvi")
