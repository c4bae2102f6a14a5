"""Each tutorial's commands are run as they stand, and its claims are held against what was planted in its input."""

import io
import re
import shutil
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest
from pages import DOCS, blocks, shell
from scipy.spatial import KDTree


@pytest.fixture
def follow(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(DOCS / "tutorials/make_inputs.py", tmp_path)

    def run(page):
        script = "\n".join(blocks(DOCS / page, "sh"))
        done = shell(script)
        assert done.returncode == 0, done.stdout
        for line in "".join(blocks(DOCS / page, "text")).splitlines():
            assert line in done.stdout
        for picture in re.findall(r"\S+\.png", script):
            assert Path(picture).read_bytes().startswith(b"\x89PNG")
        return done.stdout

    return run


def agreement(points, classes):
    """For each point, whether its nearest other point is of its class."""
    points, classes = np.asarray(points), np.asarray(classes)
    return classes[KDTree(points).query(points, 2)[1][:, 1]] == classes


def test_words(follow):
    messages = follow("tutorials/words.md")
    themes = pd.read_csv("themes.csv")
    for name, count in [("words.csv", 60), ("few.csv", 9)]:
        themed = pd.read_csv(name).merge(themes, on="word")
        assert len(themed) == count
        assert agreement(themed[["x", "y"]], themed["theme"]).all()
    assert all(f">{word}<" in Path("few.svg").read_text() for word in themed["word"])
    assert "60 of the 1000 rows have a label" in messages
    assert "found no room" not in messages


def test_rare_class(follow):
    follow("tutorials/rare-class.md")
    payments, found = pd.read_csv("payments.csv"), pd.read_csv("map.csv")
    assert found["payment_id"].equals(payments["payment_id"])
    kinds = np.where(payments["is_fraud"], payments["channel"], "honest")
    assert agreement(found[["x", "y"]], kinds)[kinds != "honest"].mean() > 0.9
    suspects = pd.read_csv("suspects.csv", names=list(pd.read_csv("scored.csv")))
    assert len(suspects) == 10
    assert pd.read_csv("next-day.csv", index_col=0).loc[suspects["payment_id"], "is_fraud"].sum() > 5


def test_cells(follow):
    messages = follow("tutorials/cells.md")
    cells, found = anndata.read_h5ad("mapped.h5ad"), pd.read_csv("map.csv")
    assert list(found["cell"]) == list(cells.obs_names)
    for points in [found[["x", "y"]], cells.obsm["X_umap"]]:
        assert agreement(points, cells.obs["cell_type"]).mean() > 0.99
    recall, vote = (float(re.search(name + r" +(\S+)", messages)[1]) for name in ["neighbour recall", "vote accuracy"])
    assert recall < 0.4
    assert vote > 0.99


def test_cytometry(follow):
    follow("tutorials/cytometry.md")
    counts, events = pd.read_csv("counts.csv", index_col=0), pd.read_csv("events.csv")
    np.testing.assert_array_equal(counts.iloc[:, 1:], pd.crosstab(events["source"], events["cluster"]))
    shown = pd.read_csv(io.StringIO(blocks(DOCS / "tutorials/cytometry.md", "csv")[0]), index_col=0)
    pd.testing.assert_frame_equal(counts, shown, atol=10, check_exact=False)
    centres = pd.read_csv("centres.csv", index_col="cluster").rename(columns=lambda name: name.split("(")[1][:-1])
    names = ["+".join(centres.columns[levels > 2]) for levels in centres.to_numpy()]
    assert names == ["CD3+CD8", "CD3+CD4", "CD14", "CD19", "CD56"]
    planted = [[0.2, 0.4, 0.2, 0.12, 0.08]] * 2 + [[0.4, 0.15, 0.25, 0.12, 0.08]] * 2
    np.testing.assert_allclose(counts.iloc[:, 1:] / 5000, planted, atol=0.025)


def test_perplexity_trades_neighbours_for_the_layout(follow):
    scores = re.findall(r"t-SNE, perplexity \d+: local: recall ([\d.]+).* triplets ([\d.]+)", follow("choosing.md"))
    recalls, triplets = np.array(scores, dtype=float).T
    assert (recalls.argmax(), triplets.argmax()) == (1, 2)
