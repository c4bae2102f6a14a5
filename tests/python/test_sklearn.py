"""The estimators among scikit-learn's tools."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

import planiform

pytestmark = [
    pytest.mark.filterwarnings("ignore:Estimator .* does not inherit from"),
    pytest.mark.filterwarnings("ignore:planiform's UMAP is not supervised"),
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning"),
]


def test_the_estimator_checks_pass(estimator):
    results = estimator_checks.check_estimator(estimator(), on_fail=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}
    assert len(results) > 40


@pytest.mark.parametrize(
    "check",
    [
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_global_output_transform_pandas",
        "check_set_output_transform_polars",
        "check_global_set_output_transform_polars",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_get_feature_names_out_error",
    ],
)
def test_the_checks_of_names_and_frames_pass(estimator, check):
    getattr(estimator_checks, check)(estimator.__name__, estimator())


def test_a_grid_search_tunes_a_map_inside_a_pipeline(digits):
    pipeline = make_pipeline(planiform.PCA(20), planiform.TSNE(), KNeighborsClassifier())
    search = GridSearchCV(pipeline, {"tsne__perplexity": [10, 30]}, cv=2).fit(*digits)
    assert search.best_score_ > 0.8


def test_frames_come_out_with_their_index(rows):
    frame = pd.DataFrame(rows, columns=list("abcdef"), index=np.arange(90) + 1000)
    pipeline = make_pipeline(StandardScaler(), planiform.PaCMAP()).set_output(transform="pandas")
    result = clone(pipeline).fit_transform(frame)
    assert list(result.columns) == ["pacmap0", "pacmap1"]
    assert result.index.equals(frame.index)
    with sklearn.config_context(transform_output="polars"):
        assert isinstance(planiform.PCA(2).fit_transform(rows), pl.DataFrame)


def test_an_unfitted_estimator_says_so(estimator, rows):
    with pytest.raises(NotFittedError, match="call fit first"):
        estimator().transform(rows)


def test_the_repr_shows_what_was_changed():
    assert repr(planiform.TSNE(3).set_params(perplexity=5)) == "TSNE(n_components=3, perplexity=5)"
