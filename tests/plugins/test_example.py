import re
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest

import prepkit_example
from features.planted import PAIRS, finds, planted, searched
from plugins.glitch_table import glitch_table
from prepkit_core import (
    FitContext,
    PrepClassifier,
    PrepkitError,
    PrepSearch,
    Recipe,
    Registry,
)

ROOT = Path(__file__).parents[2]
REGISTRY = Registry(prepkit_example)
TUTORIAL, _, REFERENCE = (ROOT / "docs/plugins.md").read_text().partition("\n## Reference\n")


def code_blocks(text):
    return re.findall(r"```(?:python|toml)\n(.*?)```", text, re.DOTALL)


def output(name, values, **context):
    operator, block = REGISTRY.operator(name), np.array(values)[:, None]
    return operator.transform(operator.fit(block, FitContext(**context)), block)[:, 0].tolist()


def pinned(*steps):
    parameters = {"pin_columns": {"pressure": steps}}
    return PrepClassifier("default", strategy_params=parameters, registry=REGISTRY)


def test_winsorize_clips_to_the_percentiles():
    assert output("winsorize", np.arange(101.0)) == [1, *range(1, 100), 99]


def test_fold_measures_from_the_weighted_mean():
    assert output("fold", [0.0, 4.0], weights=np.array([3, 1])) == [1, 3]


def test_spellings_are_unified_and_gaps_stay():
    assert output("unify-spelling", ["New_York", "new - york", None]) == [*["new york"] * 2, None]


def test_folding_helps_only_after_outliers_are_removed():
    train, test = glitch_table(1_000, seed=0), glitch_table(1_000, seed=1)

    def accuracy(*steps):
        model = pinned(*steps, "standardize").fit(train[["pressure"]], train["failed"])
        return model.score(test[["pressure"]], test["failed"])

    assert accuracy("iqr-2", "fold") > 0.78
    assert accuracy("iqr-2") < 0.6
    for scaler in ["identity", "min-max", "standardize", "robust-scale"]:
        assert accuracy(scaler, "fold", "iqr-2") < 0.6


def test_the_shipped_policy_finds_a_plugins_construction_operator():
    assert finds("distance", "cafem", space="all", registry=REGISTRY)


@pytest.mark.parametrize(("space", "used"), [("all", True), ("builtin", False), ("paper", False)])
def test_the_space_decides_whether_a_plugin_constructs(space, used):
    X, y = planted("distance")
    parameters = PAIRS | {"evaluations": 200, "space": space}
    recipe = searched(X[["a", "b"]], y, "fel", parameters, registry=REGISTRY)
    assert ("distance(" in str(recipe.formulas())) == used


def test_a_saved_recipe_needs_its_plugin(tmp_path):
    table, path = glitch_table(200, seed=0), tmp_path / "folded.prepkit"
    recipe = pinned("iqr-2", "fold").fit(table[["pressure"]], table["failed"]).recipe_
    recipe.save(path, REGISTRY)
    np.testing.assert_array_equal(Recipe.load(path, REGISTRY).matrix(table), recipe.matrix(table))
    with pytest.raises(PrepkitError, match=r"needs the operator 'fold'\. Install prepkit_example"):
        Recipe.load(path, Registry())


def test_the_tutorial_quotes_the_example():
    example = ROOT / "plugins_example"
    files = [example / "pyproject.toml", *example.glob("src/**/*.py")]
    blocks = code_blocks(TUTORIAL)
    assert len(blocks) >= 5
    assert [block for block in blocks if not any(block in f.read_text() for f in files)] == []


def test_the_strategy_in_the_reference_runs():
    (source,) = [block for block in code_blocks(REFERENCE) if "def search" in block]
    plugin = ModuleType("reference")
    exec(source, vars(plugin))
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 2))
    search = PrepSearch(
        "try-one", strategy_params={"operator": "fold"}, registry=Registry(prepkit_example, plugin)
    )
    assert "fold" in search.fit(X, np.abs(X[:, 0]) > 0.7).recipe_.formulas()["x0"]
    assert "fold" not in search.fit(X, X[:, 0] > 0).recipe_.formulas()["x0"]
