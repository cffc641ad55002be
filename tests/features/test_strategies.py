import numpy as np
import pandas as pd
import pytest

from features.planted import FEW, PAIRS, constructed, finds, planted, searched
from prepkit_core import NO_GAIN, PrepClassifier, PrepkitError, PrepRegressor, Registry

X, Y = planted()
NEW_X, NEW_Y = planted(seed=1)
QUICK = {"evaluations": 60}


@pytest.mark.parametrize("strategy", ["fel", "cafem"])
@pytest.mark.parametrize("model", ["linear", "forest"])
@pytest.mark.parametrize("formula", ["product", "ratio"])
def test_a_planted_formula_is_found_among_noise(strategy, model, formula):
    assert finds(formula, strategy, model=model)


def test_three_classes_with_gaps_and_a_category():
    def table(X, y):
        city = np.resize(np.array(["Oslo", "Lima", "Pune", None]), len(X))
        holed = X[FEW].assign(a=X["a"].mask(X.index % 40 == 0), city=city)
        return holed, pd.cut(y, [-np.inf, -2, 2, np.inf], labels=["low", "mid", "high"])

    model = PrepClassifier("fel", strategy_params=PAIRS).fit(*table(X, Y))
    new, truth = table(NEW_X, NEW_Y)
    assert model.score(new.replace("Pune", "Kyiv"), truth) > 0.7


def test_a_level_of_a_category_can_be_an_operand():
    def table(X):
        city = np.resize(["Oslo", "Lima"], len(X))
        return X[["a"]].assign(city=city), X["a"] * np.where(city == "Oslo", 1, -1)

    model = PrepRegressor("fel", strategy_params={"evaluations": 200}).fit(*table(X))
    assert model.score(*table(NEW_X)) > 0.95


def test_flex_searches_the_features_of_cafem():
    parameters = PAIRS | {"steps": 8, "restarts": 1}
    model = PrepRegressor(["cafem", "flex"], strategy_params=parameters, cv=0.25).fit(X[FEW], Y)
    assert model.recipe_.summary.strategy == "cafem + flex"
    assert constructed(model.recipe_)
    assert model.score(NEW_X[FEW], NEW_Y) > 0.8


def test_the_seed_decides_the_result_and_n_jobs_does_not():
    def outcome(**settings):
        recipe = searched(X, Y, "fel", QUICK, **settings)
        return recipe.formulas(), recipe.summary.validation_loss, recipe.summary.history

    assert outcome(n_jobs=2) == outcome() != outcome(random_state=1)


def test_the_exact_evaluator_searches_too():
    parameters = {"evaluator": "exact", "evaluations": 80, "max_order": 1}
    model = PrepRegressor("fel", strategy_params=parameters, cv=0.25)
    model.fit(X[["a", "n1"]], X["a"] ** 2)
    assert model.score(NEW_X[["a", "n1"]], NEW_X["a"] ** 2) > 0.95


def test_without_a_gain_the_input_columns_stay_and_it_says_so():
    y = X.sum(axis=1)
    recipe = searched(X, y, "fel", QUICK | {"max_features": 0})
    assert recipe.feature_names == list(X)
    assert NO_GAIN in recipe.summary.notes


def test_order_1_and_max_features_are_kept():
    y = (X[["a", "b", "n1"]] ** 2).sum(axis=1)
    recipe = searched(X, y, "fel", {"evaluations": 120, "max_order": 1, "max_features": 2})
    assert len(constructed(recipe)) == 2
    assert {len(step.inputs) for step in recipe.graph.steps} == {0, 1}


def test_forbidden_operators_are_not_used():
    shop = np.arange(len(X)) % 40
    table, y = X.assign(shop=[f"s{number}" for number in shop]), X["a"] * np.sin(shop)

    def used(**parameters):
        recipe = searched(table[["a", "shop"]], y, "fel", {"evaluations": 150, **parameters})
        return {step.operator.name for step in recipe.graph.steps}

    assert {"product", "target-mean"} & used()
    assert not {"product", "target-mean"} & used(forbid="product,target-mean")


def test_forbidding_every_way_to_read_the_columns_is_refused():
    table = pd.DataFrame({"shop": [f"s{row % 40}" for row in X.index]})
    with pytest.raises(PrepkitError, match="No column is left"):
        searched(table, Y, "fel", {"forbid": "encoding"})


def test_a_new_feature_never_takes_the_name_of_a_column():
    table = X[["a", "b"]].rename(columns={"b": "feature_1"})
    recipe = searched(table, X["a"] ** 2 + 3 * X["b"], "fel", QUICK | {"max_order": 1})
    assert recipe.transform(table)["feature_1"].corr(X["b"]) == pytest.approx(1)
    assert "feature_1_2" in recipe.feature_names


@pytest.mark.parametrize("model", ["linear", "forest"])
@pytest.mark.parametrize("scale", [0, np.nan, 1e-200, 1e200])
def test_degenerate_columns_give_finite_features_and_no_warning(model, scale):
    recipe = searched(X[:80] * scale, Y[:80], "fel", QUICK, model=model, cv=0.25)
    assert np.isfinite(recipe.matrix(NEW_X)).all()


def test_a_search_may_have_no_operators_at_all():
    forbid = [operator.name for operator in Registry().construction]
    assert not constructed(searched(X, Y, "cafem", QUICK | {"forbid": forbid}))


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"evaluations": 0}, "'evaluations' must be >= 1"),
        ({"max_order": 3}, "'max_order' must be in"),
        ({"forbid": "prodcut"}, "'prodcut'. Known: .*product"),
        ({"policy": "absent.npz"}, "Cannot read the policy absent.npz"),
    ],
)
def test_a_bad_parameter_is_named(parameters, message):
    with pytest.raises(PrepkitError, match=message):
        searched(X, Y, "cafem", parameters)
