import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.ensemble import RandomForestClassifier

from prepkit_core import PrepClassifier, PrepRegressor, PrepSearch, Recipe
from prepkit_search.forest_features import NO_TIME

FEW = {"trees": 4}
CHAIN = {"strategy": ["forest-features", "fix"], "cv": 0.25}
QUICK = FEW | {"steps": 8, "restarts": 1}


def chessboard(rows, seed=0):
    """No column says anything alone."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.uniform(-1, 1, (rows, 2)), columns=["a", "b"])
    y = np.sign(X["a"] * X["b"])
    X["shop"] = rng.choice(["north", "south"], rows)
    X.loc[::40, "a"] = np.nan
    return X, y


@pytest.mark.parametrize(("kind", "least"), [(PrepClassifier, 0.9), (PrepRegressor, 0.7)])
def test_a_linear_model_learns_an_interaction_and_the_recipe_saves(kind, least, tmp_path):
    fitted = kind(**CHAIN, strategy_params=QUICK).fit(*chessboard(800))
    X, y = chessboard(300, seed=1)
    assert fitted.score(X, y) > least
    fitted.recipe_.save(tmp_path / "forest.prepkit")
    assert np.array_equal(Recipe.load(tmp_path / "forest.prepkit").predict(X), fitted.predict(X))


@pytest.mark.parametrize("weights", [None, np.arange(200) % 5 + 1.0])
def test_the_probability_is_scikit_learns(weights):
    X, y = chessboard(200)
    X = X[["a", "b"]]
    search = PrepSearch("forest-features", strategy_params=FEW, model="forest", cv=0.25)
    forest = RandomForestClassifier(4, min_samples_leaf=3, max_features=0.5, random_state=0)
    assert_allclose(
        search.fit(X, y, weights).transform(X)["random_forest"],
        forest.fit(X, y, weights).predict_proba(X)[:, 1],
    )


@pytest.mark.parametrize("copies", [1, 5])
def test_training_features_do_not_know_their_own_row_or_group(copies):
    rng = np.random.default_rng(0)
    groups = np.arange(600) // copies
    X = pd.DataFrame(rng.normal(size=(600, 3))[groups]).add_prefix("x")
    y = rng.normal(size=600)[groups]
    search = PrepSearch("forest-features", strategy_params=FEW, cv=0.25)
    crossed = search.fit_transform(X, y, groups=groups if copies > 1 else None)
    assert abs(crossed["extra_trees"].corr(pd.Series(y))) < 0.2
    assert search.transform(X)["extra_trees"].corr(pd.Series(y)) > 0.7


def test_a_leaf_is_one_where_its_formula_holds():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(1_500, 3)), columns=list("abc"))
    y = 2.0 * ((X["a"] > 0) & (X["b"] > 0)) + rng.normal(size=1_500)
    search = PrepSearch(
        "forest-features", strategy_params={"trees": 1}, model="linear", cv=0.25
    ).fit(X, y)
    features, formulas = search.transform(X), search.recipe_.formulas()
    leaves = [name for name in formulas if name.startswith("leaf_")]
    assert leaves
    for name in leaves:
        # The formula is "(tests - mean) / deviation".
        reached = X.eval(formulas[name].rpartition(" - ")[0][1:])
        assert ((features[name] > 0) == reached).all()


def test_a_class_of_one_row_keeps_its_column():
    X, y = chessboard(120)
    y[7] = 5
    fitted = PrepClassifier("forest-features", strategy_params=FEW, cv=0.25).fit(X, y)
    assert "random_forest_class2" in fitted.recipe_.feature_names


def test_without_time_there_is_no_forest():
    fitted = PrepClassifier("forest-features", time_limit=1e-9).fit(*chessboard(120))
    assert NO_TIME in fitted.recipe_.summary.notes
    assert not fitted.recipe_.graph.uses_target
