import gzip
from pathlib import Path

import anndata
import flowio
import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse

GENES = [f"gene{index}" for index in range(8)]
BARCODES = [f"AAC{index}-1" for index in range(50)]


@pytest.fixture
def counts(random):
    return random.poisson(1.5, (50, 8))


def normalised(counts):
    return np.log1p(counts / counts.sum(axis=1, keepdims=True) * 10_000)


@pytest.mark.parametrize("layout", [np.asarray, scipy.sparse.csr_matrix, scipy.sparse.csc_matrix])
@pytest.mark.parametrize("compression", [None, "gzip", "lzf"])
def test_anndata(program, random, counts, layout, compression):
    kinds = ["T cell", "B cell", None, "NK", "NK"] * 10
    obs = {
        "depth": counts.sum(axis=1),
        "cell_type": pd.Categorical(kinds),
        "is_doublet": [True, False] * 25,
        "donor": pd.array([7, None] * 25, dtype="Int64"),
    }
    cells = anndata.AnnData(layout(counts), pd.DataFrame(obs, BARCODES), pd.DataFrame(index=GENES))
    cells.layers["logged"] = layout(normalised(counts))
    cells.write_h5ad("genes.h5ad", compression=compression)
    text = program.check(normalised(counts), "genes.h5ad")
    assert "log(1 + x)" in program.messages
    assert list(text) == ["cell", "cell_type", "is_doublet", "donor"]
    assert list(text["cell"]) == BARCODES
    assert text[1:3].to_numpy()[:, 1:].tolist() == [["B cell", "False", ""], ["", "True", "7"]]
    program.check(normalised(counts), "genes.h5ad", "--key", "layers/logged")
    program.check(counts[:, [5, 0]], "genes.h5ad", "--log-normalise", "off", "--columns", "GENE5,gene0")

    cells.obsm["X_pca"] = random.normal(size=(50, 4))
    cells.write_h5ad("axes.h5ad", compression=compression)
    text = program.check(cells.obsm["X_pca"][:20], "axes.h5ad", "--label", "depth", "--first", 20)
    assert list(text["depth"]) == list(map(str, obs["depth"][:20]))
    program.check(normalised(counts), "axes.h5ad", "--key", "X")
    program.refuse("axes.h5ad", "--label", "gene3", saying="read the genes with --key X")
    program.refuse("axes.h5ad", "--key", "X_umap", saying='"X", "obsm/X_pca", "layers/logged"')


def write_folder(folder, counts):
    Path(folder).mkdir()
    with gzip.open(f"{folder}/matrix.mtx.gz", "wb") as matrix:
        scipy.io.mmwrite(matrix, scipy.sparse.coo_array(counts.T))
    kinds = ["Gene Expression"] * 7 + ["Antibody Capture"]
    features = pd.DataFrame({"id": [f"ENSG{index}" for index in range(8)], "name": GENES, "kind": kinds})
    features.to_csv(f"{folder}/features.tsv.gz", sep="\t", header=False, index=False)
    Path(folder, "barcodes.tsv").write_text("\n".join(BARCODES) + "\n")


def test_10x_folders_stack_with_their_source(program, counts):
    write_folder("day1", counts)
    write_folder("day2", counts[::-1])
    text = program.check(normalised(np.vstack([counts, counts[::-1]])[:, :7]), "day1", "day2/matrix.mtx.gz")
    assert list(text["barcode"]) == BARCODES * 2
    assert list(text["source"]) == ["day1"] * 50 + ["day2/matrix.mtx.gz"] * 50
    assert program.run("pca", "day1", "-o", "day1/barcodes.tsv").returncode == 1
    assert "also an input" in program.messages


def test_10x_hdf5_and_plain_hdf5(program, counts):
    matrix = scipy.sparse.csc_array(counts.T)
    parts = {"data": matrix.data, "indices": matrix.indices, "indptr": matrix.indptr, "shape": matrix.shape}
    with h5py.File("cells.h5", "w") as file:
        for name, values in parts.items():
            file.create_dataset(f"matrix/{name}", data=values, compression="gzip", shuffle=True)
        file["matrix/barcodes"] = np.array(BARCODES, "S")
        for name, values in {"id": GENES, "name": GENES, "feature_type": ["Gene Expression"] * 8}.items():
            file[f"matrix/features/{name}"] = np.array(values, "S")
    assert list(program.check(normalised(counts), "cells.h5")["barcode"]) == BARCODES
    with h5py.File("plain.h5", "w") as file:
        file["train"] = counts.astype(">f4")
    program.check(counts, "plain.h5")


@pytest.mark.parametrize("layout", [np.asarray, scipy.sparse.coo_array])
@pytest.mark.parametrize("symmetry", ["general", "symmetric", "skew-symmetric"])
def test_matrix_market(program, random, layout, symmetry):
    values = random.normal(size=(9, 9)) * (random.random((9, 9)) < 0.5)
    values = {"general": values[:, :5], "symmetric": values + values.T, "skew-symmetric": values - values.T}[symmetry]
    scipy.io.mmwrite("values.mtx", layout(values), symmetry=symmetry)
    program.check(values, "values.mtx")


def write_events(path, events, channels, markers=None, **keywords):
    with Path(path).open("wb") as file:
        flowio.create_fcs(file, events.ravel().tolist(), channels, markers, keywords)


def test_fluorescence_is_compensated_and_transformed(program, random):
    spill = np.array([[1, 0.3], [0.05, 1]])
    scatter, true = random.uniform(0, 1e5, (200, 1)), random.lognormal(6, 1, (200, 2))
    events = np.column_stack([np.arange(200), scatter, true @ spill])
    names = ["Time", "FSC-A", "FL1-A", "FL2-A"], ["", "", "CD4/helper", "CD8 PE"]
    write_events("tube.fcs", events, *names, spillover="2,FL1-A,FL2-A,1,0.3,0.05,1")
    program.check(np.arcsinh(np.hstack([scatter, true]) / 150), "tube.fcs", scale="auto")
    assert "FL2-A (CD8 PE)" in program.messages
    assert "spillover matrix" in program.messages
    assert "arcsinh(x / 150)" in program.messages
    program.check(np.arcsinh(true[:, 1:] / 500), "tube.fcs", "--columns", "cd8", "--arcsinh", 500)
    program.check(events[:, 2:], "tube.fcs", "--columns", "cd4/helper,FL2-A", "--arcsinh", "off", "--spillover", "off")

    events[:, 1:] = np.arcsinh(events[:, 1:] / 150)
    write_events("done.fcs", events, *names, spillover="2,FL1-A,FL2-A,1,0.3,0.05,1")
    program.check(events[:, 1:], "done.fcs")
    program.refuse("tube.fcs", "done.fcs", saying="only files with like columns")


def test_mass_events_stack(program, random):
    events, channels = random.lognormal(3, 1, (80, 4)), ["Time", "Event_length", "Nd142Di", "Sm147Di"]
    write_events("a.fcs", events[:30], channels)
    write_events("b.fcs", events[30:], channels)
    text = program.check(np.arcsinh(events[:, 2:] / 5), "a.fcs", "b.fcs")
    assert list(text["source"]) == ["a.fcs"] * 30 + ["b.fcs"] * 50
    write_events("c.fcs", events, [*channels[:3], "Sm149Di"])
    program.refuse("a.fcs", "c.fcs", saying='"Sm149Di"')
