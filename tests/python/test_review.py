"""Neighbours, scores and pictures."""

import html
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from sklearn.manifold import trustworthiness
from sklearn.neighbors import NearestNeighbors

import planiform


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
def test_neighbours_agree_with_scikit_learns(metric, rows):
    found = planiform.knn(rows, 7, metric=metric)
    truth = NearestNeighbors(n_neighbors=7, metric=metric).fit(rows.astype(float))
    np.testing.assert_array_equal(found.indices, truth.kneighbors()[1])
    np.testing.assert_allclose(
        found.to_sparse().toarray(), truth.kneighbors_graph(mode="distance").toarray(), atol=1e-4
    )


def test_scores_agree_with_scikit_learns(rows):
    layout = rows[:, :2]
    card = planiform.score(rows, layout, np.arange(90) % 3, k=5, recalls=True)
    assert card["trustworthiness"] == pytest.approx(trustworthiness(rows, layout, n_neighbors=5), abs=1e-6)
    assert card["vote_accuracy"] == 1
    assert card.recalls.mean() == pytest.approx(card["recall"])
    assert "neighbour recall" in repr(card)


def test_a_picture_shows_in_a_notebook_and_saves(rows, tmp_path):
    labels = pd.Series(["<b>", "R&D", None] * 30, name="kind")
    picture = planiform.plot(rows[:, :2], labels, path=tmp_path / "map.png")
    assert picture._repr_png_() == (tmp_path / "map.png").read_bytes()
    assert picture.data.startswith(b"\x89PNG")
    assert picture._repr_html_() is None
    drawing = ElementTree.fromstring(planiform.plot(rows[:, :2], labels, format="svg")._repr_svg_())
    assert {"kind", "<b>", "R&D"} <= set(drawing.itertext())
    with pytest.raises(ValueError, match=r"this picture is \.png"):
        picture.save(tmp_path / "map.svg")
    with pytest.raises(ValueError, match="89 values for 90 rows"):
        planiform.plot(rows[:, :2], labels[1:])


def test_the_viewer_shows_in_a_frame_of_its_own(rows):
    frame = pd.DataFrame(rows, columns=[f"gene{column}" for column in range(6)])
    page = planiform.plot(rows[:, :2], X=frame, format="html")
    assert b"gene5" in page.data
    assert html.unescape(page._repr_html_().split('srcdoc="')[1].split('"')[0]) == page.data.decode()


def test_a_comparison_has_its_maps(rows):
    comparison = planiform.compare(rows, methods=["pca", "tsne"], perplexities=[5, 20])
    assert [map.title for map in comparison.candidates] == ["PCA", "t-SNE, perplexity 5", "t-SNE, perplexity 20"]
    for map in comparison.candidates:
        expected = trustworthiness(rows, map.embedding, n_neighbors=10)
        assert map.scores["trustworthiness"] == pytest.approx(expected, abs=1e-6)
    assert comparison._repr_png_().startswith(b"\x89PNG")
    with pytest.raises(ValueError, match="is not a method"):
        planiform.compare(rows, methods=["isomap"])


def test_a_som_draws_what_the_command_does(rows, command):
    labels = np.arange(90) % 3
    pd.DataFrame(rows[:, :2], columns=["a", "b"]).assign(label=labels).to_parquet("rows.parquet")
    command("som", "rows.parquet", "--label=label", "--scale=none", "--plot=u-matrix.png", "--plot-planes=planes.png")
    som = planiform.SOM().fit(pd.read_parquet("rows.parquet", columns=["a", "b"]))
    assert som.plot(labels=labels).data == Path("u-matrix.png").read_bytes()
    assert som.plot("planes").data == Path("planes.png").read_bytes()
    with pytest.raises(ValueError, match="kind is 'clusters'"):
        som.plot("clusters")
