"""The pipeline strategies, through the estimators."""

import numpy as np
import pandas as pd
import pytest

from prepkit_core import NO_GAIN, PrepClassifier, PrepkitError, PrepSearch, as_operator

QUICK = {"space": "paper", "steps": 72, "restarts": 1}


def spiky_table(rows=1500, seed=0):
    """Two columns decide the class, but a few huge readings hide them from a linear model."""
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(2, rows))
    spikes = np.where(rng.random((2, rows)) < 0.02, rng.normal(0, 500, (2, rows)), 0)
    X = pd.DataFrame({"a": a + spikes[0], "b": b + spikes[1], "noise": rng.normal(size=rows)})
    return X, a + b + 0.3 * rng.normal(size=rows) > 0


def operators(search):
    return {step.operator.name for step in search.recipe_.graph.steps}


@pytest.mark.parametrize(
    ("strategy", "parameters"),
    [
        ("random", {"space": "paper", "trials": 8}),
        ("fix", QUICK),
        ("flex", QUICK),
        ("fix", QUICK | {"second_order": True}),
        ("fix", QUICK | {"knots": None}),
        ("fix", QUICK | {"bilevel": False}),
        ("flex", QUICK | {"shared": True}),
        ("flex", QUICK | {"max_operators": 1}),
    ],
)
def test_search_sees_past_outliers(strategy, parameters):
    X, y = spiky_table()
    new = spiky_table(seed=1)
    assert PrepClassifier("default").fit(X, y).score(*new) < 0.7
    assert PrepClassifier(strategy, strategy_params=parameters).fit(X, y).score(*new) > 0.87


def test_a_mixture_of_two_survives_where_one_operator_cannot_do():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.normal(size=3000)})
    more = {"outliers": [as_operator(np.sin, "sin"), as_operator(np.square, "square")]}
    parameters = QUICK | {"operators": more, "forbid": "discretization"}
    y = 2 * np.sin(X["x"]) + X["x"] ** 2 + 0.2 * rng.normal(size=3000) > 1
    search = PrepClassifier("fix", strategy_params=parameters).fit(X, y)
    assert "square" in operators(search)
    assert "blend" in search.recipe_.pipelines()["x"]


@pytest.mark.parametrize("strategy", ["fix", "flex"])
def test_discrete_mode_has_no_blends(strategy):
    search = PrepSearch(strategy, strategy_params=QUICK | {"max_operators": 1}).fit(*spiky_table())
    assert all(len(step.inputs) <= 1 for step in search.recipe_.graph.steps)
    assert NO_GAIN not in search.recipe_.summary.notes


def test_noise_gets_the_default_pipeline():
    X, _ = spiky_table(600)
    y = np.random.default_rng(5).random(600) < 0.5
    search = PrepSearch("fix", strategy_params=QUICK).fit(X, y)
    assert NO_GAIN in search.recipe_.summary.notes
    assert search.recipe_.formulas() == PrepSearch("default").fit(X, y).recipe_.formulas()


def test_the_imputer_is_searched():
    rng = np.random.default_rng(0)
    x = rng.normal(size=2000)
    # The twin tells the missing values, but a linear model cannot use it only where they are.
    X = pd.DataFrame({"x": np.where(rng.random(2000) < 0.4, np.nan, x)})
    X["twin"] = x + 0.5 * rng.normal(size=2000)
    search = PrepSearch("fix", strategy_params=QUICK).fit(X, x)
    assert operators(search) & {"fill-mice", "fill-tree"}


def test_pin_forbid_and_passthrough():
    X, y = spiky_table()
    parameters = QUICK | {
        "forbid": ["discretization"],
        "pin": {"outliers": "iqr-2"},
        "passthrough": ["noise"],
        "pin_columns": {"b": ["quantile-5"]},
    }
    search = PrepSearch("fix", strategy_params=parameters).fit(X, y)
    features = search.transform(X)
    np.testing.assert_array_equal(features["noise"], X["noise"])
    assert set(features["b"]) == set(range(5))
    assert "2 interquartile ranges" in search.recipe_.pipelines()["a"]
    assert "bins" not in search.recipe_.pipelines()["a"]


def test_fix_follows_the_users_order():
    parameters = QUICK | {"order": ["discretization", "outliers", "outliers"]}
    details = (
        PrepSearch("fix", strategy_params=parameters).fit(*spiky_table()).recipe_.summary.details
    )
    assert [step["type"] for step in details["operators"]] == parameters["order"]


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"forbid": ["nope"]}, "Known: .*outliers"),
        ({"pin": {"outliers": "nope"}}, "Known: .*iqr-2"),
        ({"forbid": ["imputation"]}, "at least one operator for imputation"),
        ({"pin": "foo"}, "pin"),
        ({"types": "x"}, "types"),
        ({"operators": {"outliers": "x"}}, "operators"),
        ({"pin_columns": {"a": 5}}, "pin_columns"),
        ({"device": "foo"}, "device"),
        ({"steps": 0}, "steps"),
        ({"rate": 0.1}, "Known: .*steps"),
    ],
)
def test_bad_parameters_are_named(parameters, message):
    with pytest.raises(PrepkitError, match=message):
        PrepSearch("fix", strategy_params=parameters).fit(*spiky_table(100))
