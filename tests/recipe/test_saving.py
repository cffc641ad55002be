import os
import pickle
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression

from prepkit_core import (
    Found,
    PrepClassifier,
    PrepkitError,
    PrepSearch,
    Recipe,
    Registry,
    as_operator,
    hookimpl,
)
from prepkit_core.models import builtin
from prepkit_core.recipe import archive


class EveryOperator:
    """A strategy whose plan holds each built-in operator once."""

    @hookimpl
    def prepkit_strategies(self):
        return {"every": EveryOperator}

    def search(self, task):
        income, age, city, joined = task.columns.values()
        plan = {}
        for tf_type in task.space.keeping(lambda op: task.registry.origin(op).built_in).types:
            node = {"number": age, "category": city, "date": joined}[tf_type.accepts]
            for operator in tf_type.operators:
                others = [income] if operator.reads_others else []
                step = task.space.cleaned(node, before=tf_type.rank).then(operator, *others)
                plan[operator.name] = step
        return Found(plan, raw=True)


def in_new_process(code, folder, **variables):
    environment = {**os.environ, **variables}
    subprocess.run([sys.executable, "-c", code], cwd=folder, env=environment, check=True)


@pytest.fixture
def recipes(shoppers, monkeypatch):
    monkeypatch.setattr(builtin, "TREES", 10)
    every = {"strategy": "every", "registry": Registry(EveryOperator())}
    settings = [{**every, "model": model} for model in ("linear", "forest", "boosting")]
    settings.append({"strategy": "flex", "strategy_params": {"steps": 12}, "holdout": 0.2})
    return [PrepClassifier(**chosen).fit(*shoppers).recipe_ for chosen in settings]


@pytest.fixture
def saved(shoppers, tmp_path):
    PrepClassifier("default").fit(*shoppers).recipe_.save(tmp_path / "saved")
    return tmp_path / "saved"


def test_a_new_process_gives_identical_output_without_torch(recipes, shoppers, tmp_path):
    X = shoppers[0]
    for number, recipe in enumerate(recipes):
        recipe.save(tmp_path / str(number))
    X.to_pickle(tmp_path / "rows")
    code = """
import pickle, sys
from pathlib import Path
from prepkit_core import Recipe
X = pickle.loads(Path("rows").read_bytes())
recipes = [Recipe.load(name) for name in "0123"]
answers = [(r.matrix(X), r.predict_proba(X), r.predict(X), r.formulas(), str(r)) for r in recipes]
assert "torch" not in sys.modules
Path("answers").write_bytes(pickle.dumps(answers))
"""
    in_new_process(code, tmp_path)
    for r, answers in zip(recipes, pickle.loads((tmp_path / "answers").read_bytes()), strict=True):
        expected = r.matrix(X), r.predict_proba(X), r.predict(X), r.formulas(), str(r)
        np.testing.assert_equal(answers, expected)


def test_a_row_gives_the_same_output_alone(recipes, shoppers, monkeypatch):
    monkeypatch.setattr("prepkit_core.recipe.graph.CHUNK_ROWS", 100)
    X = shoppers[0]
    X.loc[230] = [np.nan, np.nan, "Unseen", None]
    for recipe in recipes:
        features, shares = recipe.matrix(X), recipe.predict_proba(X)
        for row in 5, 230, X["age"].isna().argmax(), X["city"].isna().argmax():
            assert_array_equal(recipe.matrix(X.iloc[[row]])[0], features[row])
            alone = recipe.transform(X.iloc[row].to_dict())
            assert_array_equal([alone[name] for name in recipe.feature_names], features[row])
            assert_allclose(recipe.predict_proba(X.iloc[[row]])[0], shares[row], atol=1e-14)


def test_the_same_seed_saves_the_same_bytes_under_another_hash_seed(shoppers, tmp_path):
    (tmp_path / "rows").write_bytes(pickle.dumps(shoppers))
    code = """
import pickle
from pathlib import Path
from prepkit_core import PrepClassifier
fitted = PrepClassifier("flex", strategy_params={"steps": 24}, holdout=0.2, random_state=7)
fitted.fit(*pickle.loads(Path("rows").read_bytes())).recipe_.save("there")
"""
    other_seed = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
    in_new_process(code, tmp_path, PYTHONHASHSEED=other_seed)
    fitted = PrepClassifier("flex", strategy_params={"steps": 24}, holdout=0.2, random_state=7)
    fitted.fit(*shoppers).recipe_.save(tmp_path / "here")
    assert fitted.recipe_.summary.history
    assert (tmp_path / "here").read_bytes() == (tmp_path / "there").read_bytes()


def test_an_unregistered_operator_searches_and_applies_but_is_not_saved(shoppers, saved):
    X, y = shoppers
    logarithm = as_operator(lambda x: np.log1p(np.abs(x)), "my-log")
    parameters = {"operators": {"normalization": [logarithm]}, "steps": 40}
    parameters["forbid"] = ["outliers", "reshaping", "discretization", "robust-scale", "curve"]
    parameters["space"] = "builtin"
    fitted = PrepSearch("fix", strategy_params=parameters).fit(X[["income"]], y)
    assert "my_log(income)" in fitted.recipe_.formulas()["income"]
    assert np.corrcoef(fitted.transform(X)["income"], np.log(X["income"]))[0, 1] > 0.9
    before = saved.read_bytes()
    with pytest.raises(PrepkitError, match=r"'my-log'.*prepkit_operators hook.*entry point"):
        fitted.recipe_.save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_a_missing_operator_names_its_distribution(saved):
    registry = Registry()
    del registry.operators["standardize"]
    with pytest.raises(PrepkitError, match=r"'standardize'\. Install prepkit-ops-sklearn"):
        Recipe.load(saved, registry)


def test_a_users_own_model_is_left_out(shoppers, tmp_path):
    X, y = shoppers
    recipe = PrepClassifier("default", model=LogisticRegression()).fit(X, y).recipe_
    recipe.save(tmp_path / "own")
    loaded = Recipe.load(tmp_path / "own")
    assert_array_equal(loaded.matrix(X), recipe.matrix(X))
    with pytest.raises(PrepkitError, match="holds no end model"):
        loaded.predict(X)


def test_missing_truncated_and_newer_files_are_refused(saved, monkeypatch):
    with pytest.raises(PrepkitError, match="Cannot read"):
        Recipe.load(saved.with_name("absent"))
    monkeypatch.setattr(archive, "FORMAT_VERSION", 0)
    with pytest.raises(PrepkitError, match="Upgrade prepkit"):
        Recipe.load(saved)
    saved.write_bytes(saved.read_bytes()[:-40])
    with pytest.raises(PrepkitError, match="truncated"):
        Recipe.load(saved)


def test_an_edited_file_is_refused(saved):
    edited = saved.with_name("edited")
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(edited, "w") as copy:
        for name in source.namelist():
            copy.writestr(name, source.read(name).replace(b"Oslo", b"Olso"))
    with pytest.raises(PrepkitError, match="checksum"):
        Recipe.load(edited)


def test_a_state_that_could_not_be_loaded_is_not_saved(tmp_path):
    state = {"$array": -np.inf, "codes": {1: None}, "levels": np.array([["a", None]], object)}
    archive.write_archive(tmp_path / "state", "state", state)
    np.testing.assert_equal(archive.read_archive(tmp_path / "state", "state"), state)
    with pytest.raises(TypeError, match="tuple"):
        archive.encode({("a", "b"): 1}, bytearray())
