"""Placing rows, pickles, and the files that Python and the command share."""

import copy
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier

import planiform


def test_new_digits_land_among_their_like(neighbour_map, digits):
    x, new, y, truth = train_test_split(*digits, random_state=0)
    fitted = neighbour_map().fit(x)
    assert KNeighborsClassifier().fit(fitted.embedding_, y).score(fitted.transform(new), truth) > 0.9


def test_a_model_survives_pickles_and_files(estimator, rows, command):
    fitted = estimator()
    layout, new = fitted.fit_transform(rows), rows[:20] + 0.1
    np.testing.assert_array_equal(fitted.transform(rows), layout)
    placed = fitted.transform(new)
    fitted.save("map.model")
    for other in pickle.loads(pickle.dumps(fitted)), copy.deepcopy(fitted), planiform.load(Path("map.model")):
        np.testing.assert_array_equal(other.transform(new), placed)
    np.save("new.npy", new)
    command("transform", "map.model", "new.npy", "-o", "placed.npy")
    np.testing.assert_array_equal(np.load("placed.npy"), placed)


def test_the_command_makes_the_same_map(estimator, rows, command):
    np.save("rows.npy", rows)
    command(estimator.__name__.lower(), "rows.npy", "--seed", 7, "-o", "map.npy")
    np.testing.assert_array_equal(
        estimator(n_components=2, random_state=7).fit_transform(rows), np.load("map.npy")[:, :2]
    )


def test_the_commands_model_matches_columns_by_name(rows, command):
    frame = pd.DataFrame(rows * [1e4, 1, 1, 1, 1, 1], columns=list("abcdef"))
    frame.to_csv("rows.csv", index=False)
    command("umap", "rows.csv", "--scale", "standard", "--save-model", "map.model", "-o", "map.npy")
    model = planiform.load("map.model")
    assert (model.method, model.feature_names) == ("umap", list("abcdef"))
    for other in frame[list("fedcba")].assign(name="text"), pl.from_pandas(frame[list("fedcba")]):
        np.testing.assert_array_equal(model.transform(other), np.load("map.npy"))
    with pytest.raises(ValueError, match=r"lacks the fitted columns \['c'\]"):
        model.transform(frame.drop(columns="c"))


def test_bad_files_are_named(rows, tmp_path):
    path, fitted = tmp_path / "map.model", planiform.PCA(2).fit(rows)
    with pytest.raises(FileNotFoundError, match=r"map\.model"):
        planiform.load(path)
    fitted.save(path)
    path.write_bytes(path.read_bytes()[:-3])
    with pytest.raises(ValueError, match=r"map\.model: .*truncated"):
        planiform.load(path)
    with pytest.raises(OSError, match="does not exist"):
        fitted.save(tmp_path / "nowhere/map.model")


def test_a_sample_is_the_commands(estimator, rows, command):
    np.save("rows.npy", rows)
    command(estimator.__name__.lower(), "rows.npy", "--fit-sample", 40, "-o", "map.npy")
    fitted = estimator(n_components=2, fit_sample=40)
    np.testing.assert_array_equal(fitted.fit_transform(rows), np.load("map.npy")[:, :2])
    assert "40 of the 90 rows" in fitted.notes_[0]
