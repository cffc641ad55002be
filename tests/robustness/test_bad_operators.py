"""An operator that breaks its contract is named and set aside, and the search goes on."""

import re
import sys

import attrs
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from prepkit_core import (
    Found,
    Operator,
    PrepkitError,
    PrepRegressor,
    Registry,
    TFType,
    as_operator,
    hookimpl,
)
from robustness.budgets import STRATEGIES, quick

RNG = np.random.default_rng(0)
X = pd.DataFrame({"a": RNG.normal(size=120), "b": RNG.normal(size=120)})
Y = X["a"] * X["b"] + X["a"] ** 2 + 0.05 * RNG.normal(size=120)
X["c"] = X["b"].mask(X.index % 7 == 0) + RNG.normal(size=120)


def raising(*blocks):
    raise RuntimeError("no licence")


FAULTS = {
    "raised in transform: RuntimeError: no licence": raising,
    "returned NaN": lambda first, *_: first * np.nan,
    "returned shape": lambda first, *_: first[1:],
    "wrote to its input": lambda first, *_: np.negative(first, out=first),
}


class Plugin:
    def __init__(self, types=(), **operators):
        self.types, self.operators = types, operators

    @hookimpl
    def prepkit_tf_types(self):
        return self.types

    @hookimpl
    def prepkit_operators(self):
        return self.operators


def fitted(plugin, data=X, **settings):
    return PrepRegressor(**settings, registry=Registry(plugin)).fit(data, Y)


def notes(model):
    return "\n".join(model.recipe_.summary.notes)


def in_the_default_pipeline(*operators):
    return [TFType(name=op.name, operators=[op], default=op.name) for op in operators]


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_each_fault_of_a_step_is_named_and_leaves_no_trace(strategy):
    operators = [as_operator(fault, f"bad-{n}") for n, fault in enumerate(FAULTS.values())]
    data = X.copy()
    model = fitted(Plugin(in_the_default_pipeline(*operators)), data, **quick(strategy))
    for operator, cause in zip(operators, FAULTS, strict=True):
        assert f"{operator.name!r} {cause}" in notes(model)
    assert data.equals(X)
    assert_array_equal(model.predict(X), fitted(Plugin(), **quick(strategy)).predict(X))


@pytest.mark.parametrize("strategy", ["auto", "greedy", "fel", "cafem"])
def test_each_fault_of_a_construction_operator_is_named_and_leaves_no_trace(strategy):
    operators = [
        as_operator(fault, f"bad-{n}", accepts=("number",) * (1 + n % 2))
        for n, fault in enumerate(FAULTS.values())
    ]
    settings = quick(strategy, **({"evaluations": 200} if strategy in ("fel", "cafem") else {}))
    model = fitted(Plugin(construction=operators), **settings)
    for operator, cause in zip(operators, FAULTS, strict=True):
        assert f"{operator.name!r} {cause}" in notes(model)
    assert_array_equal(model.predict(X), fitted(Plugin(), **settings).predict(X))


@pytest.mark.parametrize("strategy", ["random", "fix", "flex", "greedy", "auto"])
def test_a_mere_candidate_cannot_end_the_process(strategy):
    exiting = TFType(name="exits", operators=[as_operator(lambda _: sys.exit(3), "exit")])
    model = fitted(Plugin([exiting]), **quick(strategy))
    assert "'exit' raised in transform: SystemExit: 3" in notes(model)


@pytest.mark.parametrize("declared", [True, False])
@pytest.mark.parametrize("strategy", ["random", "fix"])
def test_an_imputer_that_leaves_gaps_is_blamed_and_not_the_next_step(strategy, declared):
    lazy = as_operator(np.copy, "lazy", fills=declared)
    more = {"forbid": "fill-median,fill-mode"} | ({"trials": 6} if strategy == "random" else {})
    model = fitted(Plugin(imputation=[lazy]), **quick(strategy, **more))
    assert re.search("'lazy' .*left gaps", notes(model))
    assert notes(model).count("set aside") == 1


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize("strategy", ["default", "fix", "auto"])
def test_values_too_large_to_square_do_not_upset_later_steps(strategy):
    huge = as_operator(lambda block: np.tanh(block) * 1e250, "huge")
    types = [TFType(name="huge", operators=[huge], rank=5, default="huge")]
    model = fitted(Plugin(types, construction=[huge]), **quick(strategy))
    assert "set aside" not in notes(model)
    assert np.isfinite(model.predict(X)).all()


@attrs.frozen(kw_only=True)
class Square(Operator):
    """Useful, until the method named `broken` is called."""

    broken: str = ""

    def transform(self, state, block):
        return block**2

    def suits(self, block):
        if self.broken == "suits":
            block[:] = 0
        return True

    def labels(self, state):
        return ["_a", "_b"] if self.broken == "labels" else None

    def formula(self, state, inputs, part):
        return raising() if self.broken == "formula" else f"square({inputs[0]})"

    def describe(self, state):
        return raising() if self.broken == "describe" else "square it"


@pytest.mark.parametrize(
    ("strategy", "method", "cause"),
    [
        ("auto", "suits", "wrote to its input in suits"),
        ("fix", "suits", "wrote to its input in suits"),
        ("auto", "labels", "has 2 labels for 1 outputs"),
        ("fix", "formula", "raised in formula: RuntimeError: no licence"),
        ("fix", "describe", "raised in describe: RuntimeError: no licence"),
    ],
)
def test_a_fault_outside_fit_and_transform_is_named(strategy, method, cause):
    square = Square(name="sq", widens=True, broken=method)
    plugin = Plugin([TFType(name="squares", operators=[square])])
    model = fitted(plugin, **quick(strategy, forbid="curve"))
    assert f"'sq' {cause}" in notes(model)
    assert "square(" not in str(model.recipe_.formulas())


class Stubborn:
    """Squares every column for as long as it may, and records the rows that it sees."""

    def __init__(self):
        self.seen = []

    @hookimpl
    def prepkit_strategies(self):
        return {"stubborn": lambda: self}

    def search(self, task):
        self.seen.append(task.rows.table.columns["a"])
        plan = task.default_plan()
        if "late" not in task.set_aside:
            plan["a"] = task.columns["a"].then(self.operator)
        task.evaluate(plan.values())
        return Found(plan)


@attrs.frozen(kw_only=True)
class Late(Operator):
    name: str = "late"
    stage: str
    seen: list = attrs.field(eq=False)

    def fit(self, block, context):
        return raising() if self.stage == "all rows" and len(block) == len(X) else {}

    def transform(self, state, block):
        unseen = ~np.isin(block, self.seen[0])
        if self.stage == "width":
            return np.hstack([block] * (1 + unseen.all()))
        return np.where(unseen, np.nan, block) if self.stage == "held out" else block


@pytest.mark.parametrize(
    ("stage", "cause"),
    [("held out", "returned NaN"), ("width", "returned shape"), ("all rows", "raised in fit")],
)
def test_a_fault_after_the_search_starts_it_again(stage, cause):
    plugin = Stubborn()
    plugin.operator = Late(stage=stage, seen=plugin.seen, widens=True)
    model = fitted(plugin, strategy="stubborn", holdout=0.2)
    assert f"'late' {cause}" in notes(model)
    assert len(plugin.seen) == 2
    assert model.recipe_.summary.holdout.gain == 0


def test_a_plugins_required_type_falls_back_on_its_other_operators():
    operators = [as_operator(raising, "bad"), as_operator(np.cbrt, "good")]
    required = TFType(name="roots", operators=operators, default="bad", optional=False)
    model = fitted(Plugin([required]), strategy="default")
    assert model.recipe_.formulas()["a"].startswith("good(")


@pytest.mark.parametrize("pin", [{"pin": {"outliers": "bad"}}, {"pin_columns": {"a": ["bad"]}}])
def test_a_pinned_operator_fails_with_its_own_cause(pin):
    with pytest.raises(PrepkitError, match="'bad' raised in transform: RuntimeError: no licence"):
        fitted(Plugin(outliers=[as_operator(raising, "bad")]), **quick("default", **pin))
