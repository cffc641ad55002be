"""Faults that are common in tabular preprocessing, for every strategy, on one nasty table."""

import itertools
import os
import pickle
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import KFold

from prepkit_core import (
    FitContext,
    PrepClassifier,
    PrepkitError,
    PrepRegressor,
    PrepSearch,
    Registry,
    as_operator,
    hookimpl,
)
from robustness.budgets import STRATEGIES, quick
from robustness.test_bad_operators import Plugin, in_the_default_pipeline

ROWS = 300
every_strategy = pytest.mark.parametrize("strategy", STRATEGIES)


def nasty_table():
    rng = np.random.default_rng(0)

    def holed(values, gap=None, dtype=None):
        cells = [gap if rng.random() < 0.1 else value for value in values]
        return pd.Series(cells, dtype=dtype)

    a, b, size = rng.normal(size=(3, ROWS))
    city = rng.choice(["Oslo", "Lima", "Pune"], ROWS)
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, ROWS), "D")
    X = pd.DataFrame(
        {
            "log(a) [m]": a,
            7: b,
            "x: y": np.where(np.arange(ROWS) < 2, np.inf, np.exp(4 * size)),
            "city": holed(city, dtype="category"),
            # The next three are also names that a search makes.
            "city=Oslo": rng.random(ROWS) < 0.5,
            "feature_1": rng.integers(-2, 3, ROWS),
            "random_forest": holed(rng.integers(0, 9, ROWS), pd.NA, "Int64"),
            "agreed": holed(rng.random(ROWS) < 0.5, pd.NA, "boolean"),
            "joined": holed(days, pd.NaT),
            "year": rng.integers(1990, 2025, ROWS),
            "huge": rng.normal(size=ROWS) * 1e200,
            "nearly constant": 1e9 + rng.random(ROWS) * 1e-6,
            "mostly zero": (rng.random(ROWS) < 0.03) * rng.random(ROWS),
            "one value": np.where(np.arange(ROWS) == 5, 1.0, np.nan),
            "id": [f"n{row}" for row in range(ROWS)],
            "constant": 3,
            "empty": None,
        }
    )
    score = 2 * a * b + size + (city == "Oslo")
    labels = np.where(score > 0.3, "yes", "no").astype(object)
    labels[9] = "rare"
    X.index = rng.choice(["p", "q", "r"], ROWS)
    return X, pd.Series(labels, index=rng.permutation(ROWS))


X, Y = nasty_table()


def new_rows():
    """The first rows, with what no training row had."""
    new = X[:8].astype(object)
    numbers = [X.columns.get_loc(name) for name in X.select_dtypes("number")]
    for row, value in enumerate([0, -1e300, 1e300, np.inf, 1e-320]):
        new.iloc[row, numbers] = value
    new.iloc[5] = None
    new.iloc[6, [X.columns.get_loc("city"), X.columns.get_loc("empty")]] = "Atlantis"
    return new


def global_state():
    return pickle.dumps([random.getstate(), np.random.get_state()])  # noqa: NPY002


@pytest.fixture(scope="module")
def fits(tmp_path_factory):
    """Each strategy's fit, made on first use, and what it changed around itself."""
    made = {}

    def fit(strategy):
        if strategy not in made:
            data, folder, before = X.copy(), tmp_path_factory.mktemp("cwd"), global_state()
            with pytest.MonkeyPatch.context() as patch:
                patch.chdir(folder)
                patch.setattr(tempfile, "tempdir", str(folder))
                model = PrepClassifier(**quick(strategy), holdout=0.2).fit(data, Y)
            made[strategy] = SimpleNamespace(
                recipe=model.recipe_, data=data, folder=folder, drew=global_state() != before
            )
        return made[strategy]

    return fit


@pytest.fixture(params=STRATEGIES)
def fit(request, fits):
    return fits(request.param)


def test_no_built_in_operator_fails_and_nothing_else_is_touched(fit):
    assert not [note for note in fit.recipe.summary.notes if "set aside" in note]
    assert fit.data.equals(X)
    assert not fit.drew
    assert not [path for path in fit.folder.rglob("*") if path.is_file()]


def test_output_is_finite_in_single_precision(fit):
    for rows in X, new_rows():
        assert np.isfinite(fit.recipe.matrix(rows).astype(np.float32)).all()
        assert_allclose(fit.recipe.predict_proba(rows).sum(axis=1), 1)


def test_a_row_is_the_same_alone_and_in_any_order(fit):
    rows = pd.concat([new_rows(), X[8:40].astype(object)])
    together = fit.recipe.matrix(rows)
    assert_array_equal(fit.recipe.matrix(rows[::-1])[::-1], together)
    for row in range(9):
        assert_array_equal(fit.recipe.matrix(rows.iloc[[row]])[0], together[row])
        assert_array_equal(fit.recipe.matrix(rows.iloc[row].to_dict())[0], together[row])


def test_rows_pair_by_position_and_keep_their_index(fit):
    assert fit.recipe.transform(X).index.equals(X.index)
    # Guessing gets half right.
    assert (fit.recipe.predict(X) == Y.to_numpy()).mean() > 0.63


def test_every_kind_of_gap_is_the_same_gap(fit):
    blanks = [[gap] * X.shape[1] for gap in (None, np.nan, pd.NaT, pd.NA)]
    features = fit.recipe.matrix(pd.DataFrame(blanks, columns=X.columns, dtype=object))
    assert (features == features[0]).all()


def test_columns_that_say_nothing_are_reported_as_dropped(fit):
    assert {"constant", "empty"} <= set(fit.recipe.summary.dropped)
    assert set(fit.recipe.summary.dropped) == set(map(str, X)) - set(fit.recipe.graph.columns)


def test_a_changed_type_is_converted_or_named(fit):
    assert_array_equal(fit.recipe.matrix(X.astype(str)), fit.recipe.matrix(X))
    with pytest.raises(PrepkitError, match=r"'x: y' holds numbers, but 'tall'"):
        fit.recipe.matrix(X.assign(**{"x: y": "tall"}))


def test_an_output_has_an_inputs_name_only_if_it_comes_from_that_input(fit):
    names, formulas = fit.recipe.feature_names, fit.recipe.formulas()
    assert len(set(names)) == len(names)
    assert any(name.startswith("x: y") for name in names)
    for name in set(map(str, X)) & set(names):
        assert name in formulas[name]


def test_a_class_of_one_row_keeps_its_column(fit):
    assert list(fit.recipe.classes) == ["no", "rare", "yes"]
    assert fit.recipe.predict_proba(X).shape == (ROWS, 3)


def test_a_new_process_finds_and_loads_the_same_recipes(fits, tmp_path):
    """With another hash seed, other global seeds and two jobs."""
    for strategy in STRATEGIES:
        fits(strategy).recipe.save(tmp_path / strategy)
    code = """
from prepkit_core import Recipe
from robustness.test_pitfalls import *
for strategy in STRATEGIES:
    model = PrepClassifier(**quick(strategy), holdout=0.2, n_jobs=2).fit(X, Y)
    model.recipe_.save(strategy + ".again")
    np.save(strategy, Recipe.load(strategy).predict_proba(new_rows()))
"""
    variables = {
        "PYTHONPATH": str(Path(__file__).parents[1]),
        "PYTHONHASHSEED": "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1",
    }
    subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, env=os.environ | variables, check=True
    )
    for strategy in STRATEGIES:
        expected = fits(strategy).recipe.predict_proba(new_rows())
        assert_array_equal(np.load(tmp_path / f"{strategy}.npy"), expected)
        assert (tmp_path / f"{strategy}.again").read_bytes() == (tmp_path / strategy).read_bytes()


SMALL, TARGET = X.iloc[:90, :4], Y[:90]


@every_strategy
def test_repeated_names_are_listed(strategy):
    with pytest.raises(PrepkitError, match=r"'a'.*'b'"):
        PrepSearch(strategy).fit(SMALL.set_axis(list("abab"), axis=1), TARGET)


@every_strategy
@pytest.mark.parametrize("readings", [1, 40])
def test_time_runs_out_and_leaves_a_working_recipe(strategy, readings, monkeypatch):
    monkeypatch.setattr(time, "monotonic", itertools.count().__next__)
    model = PrepClassifier(strategy, time_limit=readings, n_jobs=2).fit(SMALL, TARGET)
    assert time.monotonic() < readings + 60
    assert np.isfinite(model.predict_proba(SMALL)).all()


@every_strategy
def test_lambdas_and_a_generator_of_folds_work_on_two_jobs(strategy):
    root = as_operator(lambda block: np.cbrt(block), "my-root")
    model = PrepClassifier(
        **quick(strategy) | {"cv": KFold(2).split(SMALL)},
        scoring=lambda model, rows, y: np.mean(model.predict(rows) == y),
        n_jobs=2,
        registry=Registry(Plugin(in_the_default_pipeline(root))),
    ).fit(SMALL, TARGET)
    assert not [note for note in model.recipe_.summary.notes if "set aside" in note]
    assert np.isfinite(model.predict_proba(SMALL)).all()


@pytest.mark.parametrize("strategy", sorted(set(STRATEGIES) - {"forest-features"}))
def test_a_misspelt_operator_is_named(strategy):
    with pytest.raises(PrepkitError, match="Unknown operator or TF type 'sqare'"):
        PrepSearch(**quick(strategy, forbid="sqare")).fit(SMALL, TARGET)


@every_strategy
def test_a_checkpoint_is_reused_and_refuses_other_data_or_scoring(strategy, tmp_path, caplog):
    caplog.set_level("INFO", "prepkit")
    search = PrepSearch(**quick(strategy), checkpoint=tmp_path)
    first = search.fit_transform(SMALL, TARGET)
    assert search.fit_transform(SMALL, TARGET).equals(first)
    assert "Reused" in caplog.text
    with pytest.raises(PrepkitError, match="another search"):
        search.fit(SMALL[::-1], TARGET)
    with pytest.raises(PrepkitError, match="another search"):
        search.set_params(scoring="f1_macro").fit(SMALL, TARGET)


@every_strategy
def test_the_end_model_trains_only_on_the_callers_training_rows(strategy):
    """Each row's target is different, so a fit's targets tell which rows it was given."""
    y = np.random.default_rng(0).normal(size=len(SMALL)) + SMALL[7].to_numpy() ** 2
    folds = [(np.arange(40), np.arange(40, 65)), (np.arange(65), np.arange(65, 90))]
    trained = []

    class Watched(type(Registry().models["linear"])):
        def fit(self, features, training):
            trained.append(set(training.target.values))
            return super().fit(features, training)

    class Watcher:
        @hookimpl
        def prepkit_models(self):
            return [Watched(name="watched")]

    settings = quick(strategy) | {"cv": folds, "model": "watched", "registry": Registry(Watcher())}
    PrepRegressor(**settings).fit(SMALL, y)
    assert trained.pop() == set(y)
    assert all(rows in (set(y[:40]), set(y[:65])) for rows in trained)
    assert trained or strategy in ("default", "forest-features")


@pytest.mark.parametrize("model", ["linear", "forest", "boosting"])
@pytest.mark.parametrize(("unit", "target_unit"), [(1e-12, 1), (1, 1e-12), (1e20, 1e40)])
def test_the_units_do_not_matter(model, unit, target_unit, monkeypatch):
    monkeypatch.setattr("prepkit_core.models.builtin.TREES", 20)
    x = np.linspace(0, 1, 200)[:, None]
    fitted = PrepRegressor("default", model=model).fit(x * unit, x[:, 0] * target_unit)
    assert fitted.score(x * unit, x[:, 0] * target_unit) > 0.9


def test_a_sum_of_columns_of_very_different_size_can_be_squared():
    a, b = np.random.default_rng(0).normal(size=(2, 200))
    data, y = pd.DataFrame({"a": a * 1e90, "b": b * 1e-90}), np.abs(a + b / 2)
    assert PrepRegressor(**quick("auto")).fit(data, y).score(data, y) > 0.9


def test_a_huge_constant_does_not_upset_an_imputer_that_reads_it():
    imputer, own = Registry().operator("fill-tree"), np.r_[np.nan, np.arange(89.0)][:, None]
    blocks = [own, np.full_like(own, 0.7e100)]
    assert imputer.transform_many(imputer.fit_many(blocks, FitContext()), blocks)[0] == 44


def test_a_forest_on_one_column_serves_one_row():
    recipe = PrepSearch(**quick("forest-features")).fit(SMALL[["x: y"]], TARGET).recipe_
    assert_array_equal(recipe.matrix({"x: y": 2.0})[0], recipe.matrix({"x: y": [2.0, 3.0]})[0])


@every_strategy
def test_many_levels_give_few_outputs(strategy):
    rng = np.random.default_rng(0)
    shops = pd.DataFrame({"shop": [f"s{n}" for n in rng.integers(0, 400, 1_500)]})
    search = PrepSearch(**quick(strategy)).fit(shops, rng.normal(size=len(shops)))
    assert len(search.get_feature_names_out()) <= 110
