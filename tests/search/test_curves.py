"""Learned curves: more outputs for a column, where they pay."""

import numpy as np
import pandas as pd
import pytest

from prepkit_core import PrepClassifier, PrepRegressor

QUICK = {"steps": 24}


def bands(seed):
    """Five classes take turns along one column, so no single output can tell them apart."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"x": rng.uniform(0, 10, 1500), "noise": rng.normal(size=1500)})
    return X, (X["x"] // 1 % 5).astype(int)


def outputs_of(model, column):
    return [name for name in model.recipe_.feature_names if name.startswith(column)]


def test_a_column_gets_several_outputs_and_noise_gets_one():
    model = PrepClassifier("fix", strategy_params=QUICK).fit(*bands(0))
    assert model.score(*bands(1)) > 0.8
    assert 1 < len(outputs_of(model, "x")) <= 4
    assert outputs_of(model, "noise") == ["noise"]


@pytest.mark.parametrize("branches", [1, 2])
def test_branches_caps_the_outputs(branches):
    model = PrepClassifier("fix", strategy_params=QUICK | {"branches": branches}).fit(*bands(0))
    assert 1 <= len(outputs_of(model, "x")) <= branches


def test_a_curve_is_named_by_its_shape():
    x = np.random.default_rng(0).uniform(-3, 3, 800)
    X = pd.DataFrame({"dose": x})
    model = PrepRegressor("fix", strategy_params=QUICK | {"branches": 1}).fit(X, np.exp(-(x**2)))
    assert model.score(X, np.exp(-(x**2))) > 0.98
    (formula,) = model.recipe_.formulas().values()
    assert formula.startswith("hump(")


@pytest.mark.parametrize("restriction", [{"forbid": "curve"}, {"max_operators": 1}])
def test_restricted_pipelines_get_no_curves(restriction):
    model = PrepClassifier("fix", strategy_params=QUICK | restriction).fit(*bands(0))
    assert "curve" not in {step.operator.name for step in model.recipe_.graph.steps}
