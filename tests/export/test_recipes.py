"""Recipes that searches found, with their end models."""

import sqlite3
import sys
from contextlib import closing

import numpy as np
import onnx
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.neighbors import KNeighborsClassifier

from export.engines import assert_close, fetched, in_onnxruntime, run_export
from prepkit_core import (
    Exporter,
    PrepClassifier,
    PrepkitError,
    PrepRegressor,
    PrepSearch,
    Registry,
    hookimpl,
)
from prepkit_core.cli import main

HOSTILE = ["</script><b>", "a\"b'; --", "=1+1", "back\\slash %s ? :x"]
FITTED = {}


def fitted(model, classes):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(400, 3)).round(2), columns=list("abc"))
    X["city"] = rng.choice(["Oslo", "Lima", "Pune"], len(X))
    y = X["a"] * X["b"] + (X["city"] == "Oslo") + 0.1 * rng.normal(size=len(X))
    X.loc[::9, "a"] = np.nan
    if classes:
        y = pd.qcut(y, classes, labels=list("xyz"[:classes]))
    if (model, classes) not in FITTED:
        strategy = "auto" if model == "linear" else "default"
        kind = PrepClassifier if classes else PrepRegressor
        rows = 400 if model == "linear" else 60
        FITTED[model, classes] = kind(strategy, model=model).fit(X[:rows], y[:rows]).recipe_
    return FITTED[model, classes], X


@pytest.mark.parametrize(
    ("model", "classes"),
    [("linear", 0), ("linear", 2), ("linear", 3), ("forest", 2), ("boosting", 3), ("boosting", 0)],
)
def test_predictions_match(run, model, classes):
    recipe, X = fitted(model, classes)
    result = run(recipe, X, predict=True)
    if classes:
        shares = recipe.predict_proba(X)
        assert_close(result.iloc[:, 1:], shares)
        clear = np.diff(np.sort(shares)[:, -2:])[:, 0] > 1e-9
        assert result.iloc[clear, 0].tolist() == recipe.predict(X)[clear].tolist()
    else:
        assert_close(result.iloc[:, 0], recipe.predict(X))


def test_a_network_runs_in_onnx():
    recipe, X = fitted("mlp", 3)
    model = recipe.export("onnx", predict=True)
    onnx.checker.check_model(model, full_check=True)
    assert_close(in_onnxruntime(model, X).iloc[:, 1:], recipe.predict_proba(X))


def test_a_flex_recipe_matches(run, shoppers):
    X, y = shoppers
    if "flex" not in FITTED:
        FITTED["flex"] = PrepSearch("flex", strategy_params={"steps": 20, "restarts": 1}).fit(X, y)
    assert_close(run(FITTED["flex"].recipe_, X), FITTED["flex"].transform(X))


def test_names_and_levels_stay_text(run, engine):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({name: rng.choice(HOSTILE, 40) for name in HOSTILE[:2]})
    X[[*HOSTILE[2:], "features", "v1", "_0"]] = rng.normal(size=(40, 5))
    recipe = PrepClassifier("default").fit(X, rng.choice(HOSTILE, 40)).recipe_
    options = {} if engine == "onnx" else {"table": "my 'data'"}
    result = run(recipe, X, **options)
    assert_close(result, recipe.transform(X))
    assert engine == "onnx" or list(result) == recipe.feature_names
    assert run(recipe, X, predict=True).iloc[:, 0].tolist() == recipe.predict(X).tolist()


def test_an_engine_may_type_and_spell_categories_its_own_way(run, engine):
    X = pd.DataFrame({"code": ["1", "2", "3"] * 9, "ok": ["True", "False", "True"] * 9})
    X["city"], X["n"] = ["Oslo", "La Paz", "La Paz"] * 9, np.arange(27)
    recipe = PrepSearch("default").fit(X.astype({"code": "category"}), np.arange(27) % 2).recipe_
    stored = X.assign(code=X["code"].astype(float), ok=X["ok"] == "True", id=np.arange(27) + 5)
    stored["city"] = " " + X["city"].str.upper() + " "
    result = run(recipe, stored, **({} if engine == "onnx" else {"keep": ["id"]}))
    assert engine == "onnx" or result.pop("id").tolist() == stored["id"].tolist()
    assert_close(result, recipe.transform(X))


def test_a_batch_may_hold_only_blank_categories(run):
    recipe, X = fitted("linear", 0)
    X = X[:2].assign(city=["", "  "])
    assert_close(run(recipe, X), recipe.transform(X))


def test_blank_text_in_sqlite_is_a_gap_and_not_zero():
    recipe, X = fitted("linear", 0)
    as_imported = X.astype(str).fillna("")
    assert_close(run_export(recipe, as_imported, "sqlite"), recipe.transform(X))


def test_the_command_writes_a_query_and_guards_its_input(tmp_path):
    recipe, X = fitted("linear", 2)
    recipe.save(saved := tmp_path / "r.prepkit")
    arguments = ["export", str(saved), "--to", "sql", "--dialect", "sqlite", "--table", "t"]
    assert CliRunner().invoke(main, [*arguments, "--out", str(saved)]).exit_code == 1
    assert (
        CliRunner().invoke(main, [*arguments, "--predict", "--out", f"{saved}.sql"]).exit_code == 0
    )
    with closing(sqlite3.connect(":memory:")) as connection:
        X.to_sql("t", connection)
        result = fetched(connection.execute(saved.with_suffix(".prepkit.sql").read_text()))
    assert list(result) == ["prediction", "probability_x", "probability_y"]
    assert result["prediction"].tolist() == recipe.predict(X).tolist()


def test_refusals_say_what_to_do(shoppers, monkeypatch):
    recipe = PrepClassifier("default", model=KNeighborsClassifier()).fit(*shoppers).recipe_
    for to, options, message in [
        ("sql", {"predict": True}, "no built-in end model"),
        ("sql", {"dialect": "oracle"}, "duckdb"),
        ("sql", {"keep": ["age"]}, "Cannot keep 'age'"),
        ("onnx", {"table": "t"}, "option for onnx"),
        ("pmml", {}, "onnx"),
    ]:
        with pytest.raises(PrepkitError, match=message):
            recipe.export(to, **options)
    monkeypatch.delitem(sys.modules, "prepkit_core.export.sql")
    monkeypatch.setitem(sys.modules, "sqlglot", None)
    with pytest.raises(PrepkitError, match="pip install sqlglot"):
        recipe.export("sql")


def test_a_plugin_adds_a_format():
    class Plugin:
        @hookimpl
        def prepkit_exporters(self):
            return {"text": Exporter("pprint:pformat")}

    recipe = fitted("linear", 0)[0]
    assert recipe.export("text", registry=Registry(Plugin())) == repr(recipe)
