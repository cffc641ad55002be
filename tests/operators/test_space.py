"""What the built-in space offers a search."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from prepkit_core import PrepSearch, Registry
from prepkit_core.search.problem import Problem
from prepkit_core.search.run import Run
from prepkit_core.search.settings import Settings
from prepkit_search.candidates import Candidates
from prepkit_search.differentiable import Fix

RNG = np.random.default_rng(0)


def test_the_manual_lists_every_type_and_operator():
    text = (Path(__file__).parents[2] / "docs/operators.md").read_text()
    listed = {
        name: re.findall(r"^\| `(.+?)` \|", body, re.MULTILINE)
        for name, body in re.findall(r"^## `(.+?)`\n(.*?)(?=^## |\Z)", text, re.MULTILINE | re.S)
    }
    registry = Registry()
    assert listed == {
        name: [op.name for op in tf_type.operators if registry.origin(op).built_in]
        for name, tf_type in registry.types.items()
        if registry.origins["TF type", name].built_in
    }


def test_one_indicator_for_each_pattern_of_gaps():
    X = pd.DataFrame(RNG.normal(size=(100, 4)), columns=list("abcd"))
    X.loc[:19, ["a", "b"]] = X.loc[70:, "c"] = np.nan
    task = Run(Problem.of(X, X["d"]), Settings()).task()
    choices = {choice.name: choice.options for choice in Candidates(task, Fix()).choices}
    assert list(choices) == ["a_missing", "c_missing"]
    assert choices["c_missing"][0] is None
    assert task.fitter().column(choices["c_missing"][1]).tolist() == X["c"].isna().tolist()


@pytest.mark.parametrize("strategy", ["default", "fix"])
@pytest.mark.parametrize(("space", "dropped"), [("all", []), ("paper", ["shop"])])
def test_only_the_papers_space_drops_a_column_of_many_levels(strategy, space, dropped):
    shop = np.arange(3_600) % 1_200
    X = pd.DataFrame({"shop": [f"s{number}" for number in shop], "x": np.sin(shop)})
    parameters = {"space": space} | ({"steps": 8, "restarts": 1} if strategy == "fix" else {})
    search = PrepSearch(strategy, strategy_params=parameters).fit(X, X["x"] + shop % 2)
    assert search.recipe_.summary.dropped == dropped


def test_a_pinned_encoder_keeps_a_column_that_it_would_not_be_tried_on():
    X = pd.DataFrame({"few": RNG.choice(list("abc"), 100)})
    task = Run(Problem.of(X, RNG.normal(size=100)), Settings()).task()
    task = Fix(pin={"encoding": "target-mean"}).narrowed(task)[0]
    assert [choice.name for choice in Candidates(task, Fix()).choices] == ["few"]
