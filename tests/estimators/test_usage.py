import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import clone, config_context
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score, cross_validate
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC

from prepkit_core import PrepClassifier, PrepkitError, PrepRegressor, PrepSearch


def test_the_default_pipeline_is_scikit_learns(shoppers):
    X, y = shoppers
    X = X.drop(columns="joined")
    by_hand = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), ["income", "age"]),
        (make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder()), ["city"]),
    )
    reference = make_pipeline(by_hand, LogisticRegression(tol=1e-10))
    assert_allclose(PrepSearch("default").fit_transform(X, y), by_hand.fit_transform(X), atol=1e-12)
    assert_allclose(
        PrepClassifier("default").fit(X, y).predict_proba(X),
        reference.fit(X, y).predict_proba(X),
        atol=1e-5,
    )


def test_in_a_pipeline_it_scores_as_the_classifier_does(shoppers):
    pipeline = make_pipeline(PrepSearch("default"), LogisticRegression(tol=1e-10))
    assert_allclose(
        cross_val_score(pipeline, *shoppers, cv=3, scoring="neg_log_loss"),
        cross_val_score(PrepClassifier("default"), *shoppers, cv=3, scoring="neg_log_loss"),
        atol=1e-4,
    )


def test_grid_search_reaches_the_strategy_and_the_model(shoppers):
    grid = {"strategy_params": [None, {"pin": {"discretization": "quantile-20"}}]}
    grid["model__alpha"] = [1e9, 1]
    estimator = PrepClassifier("default", model=LogisticRegression(max_iter=1_000))
    best = GridSearchCV(estimator, grid, cv=2).fit(*shoppers).best_params_
    assert best == {"strategy_params": grid["strategy_params"][1], "model__alpha": 1}


@pytest.mark.parametrize("routing", [False, True])
def test_groups_reach_a_nested_search(routing, shoppers):
    groups = np.arange(240) // 10
    with config_context(enable_metadata_routing=routing):
        estimator = PrepClassifier("default", cv=GroupKFold(2))
        if routing:
            estimator.set_fit_request(groups=True)
        outer = {} if routing else {"groups": groups}
        results = cross_validate(
            estimator,
            *shoppers,
            cv=GroupKFold(2),
            params={"groups": groups},
            return_estimator=True,
            error_score="raise",
            **outer,
        )
    assert [fitted.recipe_.summary.rows for fitted in results["estimator"]] == [120, 120]


def test_clone_and_pickle(shoppers):
    X, y = shoppers
    fitted = PrepClassifier("flex", strategy_params={"steps": 12}).fit(X, y)
    assert not hasattr(clone(fitted), "recipe_")
    for copy in pickle.loads(pickle.dumps(fitted)), clone(fitted).set_params(n_jobs=2).fit(X, y):
        assert_array_equal(copy.predict_proba(X), fitted.predict_proba(X))


def test_rows_pair_by_position_and_keep_their_index(shoppers):
    X, y = shoppers
    indexed = X.set_axis(["same"] * len(X))
    features = PrepSearch("default").fit_transform(indexed, y.set_axis(y.index[::-1]))
    assert features.index.equals(indexed.index)
    assert_array_equal(features, PrepSearch("default").fit(X, y).transform(X))


def test_rows_without_a_target_are_transformed_but_not_learned_from(shoppers):
    X, y = shoppers
    features = PrepSearch("default").fit_transform(X, y.mask(y.index < 40))
    assert_allclose(features, PrepSearch("default").fit(X[40:], y[40:]).transform(X))


def test_a_model_without_probabilities_offers_none(shoppers):
    X, y = shoppers
    fitted = PrepClassifier("default", model=LinearSVC()).fit(X, y)
    features = fitted.recipe_.matrix(X)
    assert_array_equal(fitted.predict(X), LinearSVC().fit(features, y).predict(features))
    assert not hasattr(fitted, "predict_proba")
    with pytest.raises(PrepkitError, match="LinearSVC gives no probabilities"):
        fitted.recipe_.predict_proba(X)


def test_pins_hold_on_a_table_too_small_to_search():
    X = pd.DataFrame({"a": [1.0, 2.5, 7.0], "b": [3.5, 1.0, 2.0]})
    fitted = PrepSearch("fix", strategy_params={"steps": 5, "fix.passthrough": ["a"]})
    fitted.fit(X, [0, 1, 0])
    assert fitted.transform(X)["a"].tolist() == [1, 2.5, 7]
    assert "Too few rows" in str(fitted.recipe_)


@pytest.mark.parametrize("model", ["linear", "boosting"])
@pytest.mark.parametrize("columns", [["empty"], ["constant"], ["empty", "constant", "wild"]])
@pytest.mark.parametrize(("strategy", "parameters"), [("fix", {"steps": 4}), ("auto", {})])
def test_degenerate_columns_give_finite_predictions(model, columns, strategy, parameters):
    wild = np.resize([1e300, -np.inf, 0, 1e-300], 60)
    X = pd.DataFrame({"empty": np.nan, "constant": "a", "wild": wild})[columns]
    fitted = PrepRegressor(strategy, model=model, strategy_params=parameters, cv=0.3)
    assert np.isfinite(fitted.fit(X, np.arange(60.0)).predict(X)).all()


@pytest.mark.parametrize(
    ("parameters", "arguments", "message"),
    [
        ({"strategy": "flux"}, {}, "Unknown strategy 'flux'. Known: .*flex"),
        ({"strategy_params": {"stepz": 1}}, {}, "Unknown strategy parameter 'stepz'"),
        ({"model": "tree"}, {}, "Unknown model 'tree'. Known: linear"),
        ({"model": Ridge()}, {}, "Ridge is for regression"),
        ({"task": "regression"}, {}, "PrepClassifier cannot take task='regression'"),
        ({"scoring": "acuracy"}, {}, "Unknown metric"),
        ({"cv": []}, {}, "cv gave no splits"),
        ({"cv": GroupKFold()}, {}, "cv cannot split these rows"),
        ({}, {"groups": [1, 2]}, "one value for each of the 240 rows"),
        ({}, {"times": ["soon"] * 240}, "Times must be dates or numbers"),
        ({}, {"sample_weight": -np.ones(240)}, "not negative"),
        ({}, {"y_val": [1]}, "both X_val and y_val"),
        ({"model": KNeighborsClassifier()}, {"sample_weight": np.ones(240)}, "not take sample"),
    ],
)
def test_bad_settings_get_one_clear_error(parameters, arguments, message, shoppers):
    with pytest.raises(PrepkitError, match=message):
        PrepClassifier(**{"strategy": "default", **parameters}).fit(*shoppers, **arguments)


def test_the_manual_runs(tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs/python.md").read_text()
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in re.findall(r"```python\n(.*?)```", manual, re.DOTALL):
        exec(block, names)
    assert_array_equal(names["labels"], names["classifier"].predict(names["X"]))
    assert [name for name in PrepSearch().get_params() if f"| `{name}` |" not in manual] == []
