"""What `auto` finds, and what it leaves alone."""

import re

import numpy as np
import pandas as pd
import pytest

import prepkit_example
from auto import tables
from auto.tables import fitted, generated, operators
from features.planted import constructed
from prepkit_core import PrepClassifier, PrepRegressor, Registry, as_operator, hookimpl, task_for
from prepkit_fe.standins.linear import LinearStandIn
from prepkit_fe.workbench import Workbench

PAIR = ("number", "number")


def constructing(operator):
    class Plugin:
        @hookimpl
        def prepkit_operators(self):
            return {"construction": [operator]}

    return Registry(Plugin())


@pytest.mark.parametrize(
    ("formula", "pattern"),
    [
        (tables.product, r"a \* b|b \* a"),
        (tables.ratio, r"a / b|b / a"),
        (tables.minimum, r"min\((a, b|b, a)\)"),
        (tables.conjunction, r"\(((a > -0\.3|b <= 0\.4|c > -0\.6)( and )?){3}\)"),
        (tables.weighted_sum, r"\(b - 0\.\d+ \* a - 0\.\d+ \* c\)"),
        (tables.cross, r"cross\((shop, item|item, shop)\)"),
        (tables.group_deviation, r"price - mean\(price, by=shop\)"),
        (tables.date_difference, r"days\((sent - ordered|ordered - sent)\)"),
    ],
)
def test_a_planted_feature_is_found_and_predicts_as_its_generator_does(formula, pattern):
    X, y, _ = generated(formula, rows=2_000)
    new, truth, best = generated(formula, rows=2_000, seed=1)
    model = fitted(X, y, cv=0.25)
    assert re.search(pattern, "\n".join(constructed(model.recipe_).values()))
    assert model.score(new, truth) > np.mean(best == truth) - 0.04


@pytest.mark.parametrize(
    ("strategy", "model"), [("auto", "forest"), ("greedy", "linear"), ("greedy", "forest")]
)
def test_other_pairings_gain_from_a_product(strategy, model):
    X, y, _ = generated(tables.product, rows=300)
    new, truth, best = generated(tables.product, rows=2_000, seed=1)
    score = fitted(X, y, strategy, model=model, cv=0.25).score(new, truth)
    assert score > np.mean(best == truth) - 0.06


def test_of_two_copies_one_keeps_its_worth_and_so_do_columns_that_help_only_together():
    X, rng = tables.table(400, seed=0)
    y = X["a"] + X["c"] + 0.1 * rng.normal(size=400)
    table = X[["a", "b", "n1"]].assign(copy=X["a"], near_b=X["b"] + 0.3 * X["c"])
    stand_in = LinearStandIn(Workbench(task_for(table, y)))
    useful = {node.sources[0] for node, worth in stand_in.worth.items() if worth > 100}
    assert useful in ({"a", "b", "near_b"}, {"copy", "b", "near_b"})


@pytest.mark.parametrize("model", ["linear", "forest"])
@pytest.mark.parametrize("seed", range(4))
def test_noise_adds_no_features(model, seed):
    X, rng = tables.table(300, seed)
    X["shop"] = [f"s{number}" for number in rng.integers(12, size=len(X))]
    estimator = PrepClassifier(model=model).fit(X, rng.integers(2, size=len(X)))
    assert not constructed(estimator.recipe_)


def test_a_wide_table_forms_few_of_its_pairs():
    formed = []

    def counted(left, right):
        formed.append(left.shape[1])
        return left * right

    registry = constructing(as_operator(counted, "counted", accepts=PAIR, commutative=True))
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(500, 250))).add_prefix("x")
    y = X["x17"] * X["x203"]
    model = PrepRegressor(strategy_params={"rounds": 1}, registry=registry, cv=0.25).fit(X, y)
    assert 0 < sum(formed) < 250 * 249 / 2 / 20
    assert {"x17", "x203"} <= set(re.findall(r"x\d+", constructed(model.recipe_)["feature_1"]))


def test_a_plugins_construction_operator_is_used_unless_the_space_is_built_in():
    X, _ = tables.table(400, seed=0)

    def used(space):
        model = PrepRegressor(
            strategy_params={"rounds": 1, "space": space}, registry=Registry(prepkit_example)
        )
        return operators(model.fit(X, np.sin(3 * np.hypot(X["a"], X["b"]))).recipe_)

    assert "distance" in used("all") - used("builtin")


def test_a_plugins_tf_operator_is_used():
    rng = np.random.default_rng(0)
    site, marks = rng.integers(30, size=600), rng.choice(list(" -_."), (600, 3))
    names = [f"north{''.join(mark)}{number}" for mark, number in zip(marks, site, strict=True)]
    X = pd.DataFrame({"site": names, "x": rng.normal(size=600)})
    model = fitted(X[:400], site[:400] % 2, rounds=1, registry=Registry(prepkit_example))
    assert "unify-spelling" in operators(model.recipe_)
    assert model.score(X[400:], site[400:] % 2) > 0.95


def test_a_plugins_operator_may_expect_one_column_in_each_input():
    def gap(left, right):
        return np.abs(left[:, :1] % 1 - right[:, :1] % 1)

    X, _ = tables.table(400, seed=0)
    registry = constructing(as_operator(gap, "gap", accepts=PAIR, commutative=True))
    model = fitted(X, np.abs(X["a"] % 1 - X["b"] % 1) > 0.3, rounds=1, registry=registry)
    assert "gap" in operators(model.recipe_)


def test_a_construction_operator_that_raises_is_set_aside():
    registry = constructing(as_operator(lambda a, b: 1 / 0, "broken", accepts=PAIR))
    recipe = fitted(*generated(tables.product)[:2], rounds=1, registry=registry).recipe_
    assert "'broken' raised" in recipe.summary.notes[0]
    assert "product" in operators(recipe)


def test_a_product_is_found_among_the_last_of_many_columns_and_little_else_stays():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(1_500, 900))).add_prefix("x")
    y = X["x640"] * X["x871"] + 0.3 * rng.normal(size=len(X)) > 0
    model = PrepClassifier(strategy_params={"rounds": 2}, cv=0.25).fit(X[:1_000], y[:1_000])
    assert {"x640", "x871"} <= set(model.recipe_.graph.columns)
    assert len(model.recipe_.graph.columns) < 15
    assert model.score(X[1_000:], y[1_000:]) > 0.75
