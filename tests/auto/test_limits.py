"""What every recipe of `auto` promises."""

import itertools
import re
import time

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.neighbors import KNeighborsClassifier

from auto import tables
from auto.tables import fitted, generated, operators
from features.planted import constructed
from prepkit_core import PrepClassifier, PrepRegressor, PrepSearch, Recipe, Registry

X, Y, _ = generated(tables.many_products)
SUPPORT = ["weighted-sum", "shift", "rule", "gate", "curve"]


def columns_in(formula):
    return set(re.findall(r"\w+", formula)) & set(X)


@pytest.fixture(scope="module")
def mixed():
    """Numbers, categories and dates, all with gaps, and three classes."""
    formulas = tables.many_products, tables.cross, tables.date_difference
    parts = [generated(formula, seed=seed) for seed, formula in enumerate(formulas)]
    table = pd.concat([X, parts[1][0].iloc[:, 2:], parts[2][0].iloc[:, 2:]], axis=1)
    gaps = np.random.default_rng(0).random(table.shape) < 0.03
    return table.mask(gaps), np.where(parts[2][1] & parts[1][1], 2, Y)


@pytest.fixture(scope="module", params=["linear", "forest"])
def recipe(request, mixed):
    return fitted(*mixed, model=request.param).recipe_


def test_formulas_fit_on_a_line_and_hide_no_model(recipe):
    formulas = constructed(recipe).values()
    assert len(formulas) > 2
    # Each column's gaps are filled where it is read, which the limit does not count.
    assert max(len(re.sub(r"fill\((\w+), .+?\)", r"\1", text)) for text in formulas) <= 100
    registry = Registry()
    hidden = {"fill-tree", "fill-mice"} | {
        name
        for name, operator in registry.operators.items()
        if registry.origin(operator) == registry.origins["strategy", "forest-features"]
    }
    assert "random-forest" in hidden
    assert not operators(recipe) & hidden


def test_a_saved_recipe_gives_the_same_answers(recipe, mixed, tmp_path):
    recipe.save(tmp_path / "auto.prepkit")
    loaded, new = Recipe.load(tmp_path / "auto.prepkit"), mixed[0].replace("s1", "unseen")
    assert_array_equal(loaded.predict_proba(new), recipe.predict_proba(new))
    assert loaded.formulas() == recipe.formulas()


def test_column_names_do_not_change_the_result(recipe, mixed):
    table, y = mixed
    renamed = table.set_axis([f"{99 - n} a long name" for n in range(table.shape[1])], axis=1)
    other = fitted(renamed, y, model=recipe.summary.model).recipe_
    assert_array_equal(other.matrix(renamed), recipe.matrix(table))


def test_trees_keep_the_gaps_of_input_columns():
    holed = X.assign(a=X["a"].mask(X.index % 20 == 0))
    recipe = fitted(holed, Y, model="boosting", rounds=1, cv=0.25).recipe_
    assert constructed(recipe)
    assert_array_equal(recipe.transform(holed)["a"], holed["a"])


@pytest.mark.parametrize("most", [0, 1, 2])
@pytest.mark.parametrize(
    ("model", "fit"), [("linear", {}), ("linear", {"groups": X.index // 3}), ("forest", {})]
)
def test_max_features_holds(most, model, fit):
    recipe = fitted(X, Y, parameters={"max_features": most}, model=model, fit=fit).recipe_
    assert len(constructed(recipe)) == most


@pytest.mark.parametrize("most", [1, 2])
@pytest.mark.parametrize("model", ["linear", "forest"])
def test_max_columns_holds(most, model):
    recipe = fitted(X, Y, parameters={"max_columns": most}, model=model).recipe_
    assert max(len(columns_in(text)) for text in recipe.formulas().values()) == most


@pytest.mark.parametrize("parameters", [{"space": "paper"}, {"forbid": SUPPORT}])
@pytest.mark.parametrize("model", ["linear", "forest"])
def test_a_narrow_space_holds_and_still_finds_products(parameters, model):
    recipe = fitted(X, Y, parameters=parameters, model=model, cv=0.25).recipe_
    assert operators(recipe) & {*SUPPORT, "product"} == {"product"}


def test_a_forbidden_operator_of_an_earlier_strategy_bars_nothing():
    skewed = X.assign(n1=np.exp(3 * X["n1"]))
    y = X["n1"] + X["a"] + X["b"] + X["a"] * X["b"]
    parameters = {"steps": 8, "restarts": 1, "rounds": 1, "auto.forbid": "weighted-sum"}
    model = PrepRegressor(["fix", "auto"], strategy_params=parameters, cv=0.25).fit(skewed, y)
    assert constructed(model.recipe_)
    assert model.score(skewed, y) > 0.9


def test_neighbours_get_features_and_then_pipelines():
    table, y, _ = generated(tables.product, rows=300)
    new, truth, _ = generated(tables.product, rows=2_000, seed=1)
    model = fitted(table, y, rounds=1, model=KNeighborsClassifier(), cv=0.25)
    assert constructed(model.recipe_)
    default = PrepClassifier("default", model=KNeighborsClassifier()).fit(table, y)
    assert model.score(new, truth) > default.score(new, truth) + 0.03


@pytest.mark.parametrize("model", ["linear", "forest"])
@pytest.mark.parametrize("readings", [1, 10, 30, 100, 300])
def test_the_time_may_run_out_at_any_stage(model, readings, monkeypatch):
    monkeypatch.setattr(time, "monotonic", itertools.count().__next__)
    search = PrepSearch(model=model, time_limit=readings, cv=0.25).fit(X[:200], Y[:200])
    assert np.isfinite(search.recipe_.matrix(X)).all()
    assert time.monotonic() < readings + 60


@pytest.mark.parametrize(
    ("scale", "target_scale"), [(0, 1), (1e-310, 1), (1e300, 1), (1, 1e90), (1, 0)]
)
def test_extreme_values_give_finite_predictions_and_no_warning(scale, target_scale):
    y = (X["a"] * X["b"] + X["a"]) * target_scale
    model = PrepRegressor(strategy_params={"rounds": 2}).fit(X[:100] * scale, y[:100])
    assert np.isfinite(model.predict(X)).all()


def test_columns_of_ids_alone_add_no_features():
    ids = pd.DataFrame({name: [f"{name}{row}" for row in range(100)] for name in "ab"})
    assert not constructed(fitted(ids, Y[:100]).recipe_)
