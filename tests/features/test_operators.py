"""The conformance checks run on these operators too, in tests/plugins."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.special import expit

from prepkit_core import (
    INPUT_BOUND,
    FitContext,
    Node,
    Registry,
    apply_operator,
    bounded,
    fit_operator,
    task_for,
)
from prepkit_core.recipe.fitting import Fitter
from prepkit_fe.options import combines_numbers

OPERATORS = {op.name: op for op in Registry().construction if combines_numbers(op)}
FINITE = st.floats(allow_nan=False, allow_infinity=False)
PAIRS = arrays(float, st.tuples(st.just(2), st.integers(1, 5)), elements=FINITE)
A, B = np.array([0.3, 1.6, 4.0, 9.2]), np.array([2.0, -0.5, 8.0, 1.0])
EXPECTED = {
    "log": np.log(A),
    "round": [0, 2, 4, 9],
    "sigmoid": expit(A),
    "tanh": np.tanh(A),
    "square": A**2,
    "sqrt": A**0.5,
    "standardize": (A - A.mean()) / A.std(),
    "min-max": (A - 0.3) / 8.9,
    "sum": A + B,
    "difference": A - B,
    "product": A * B,
    "division": A / B,
    "minimum": [0.3, -0.5, 4, 1],
    "maximum": [2, 1.6, 8, 9.2],
}


def output(name, fitted_on, applied_to):
    operator = OPERATORS[name]

    def blocks(columns):
        # A recipe bounds its input columns like this.
        return bounded(np.array(columns), INPUT_BOUND)[: len(operator.accepts), :, None]

    state = fit_operator(operator, blocks(fitted_on), FitContext())
    return apply_operator(operator, state, blocks(applied_to))[:, 0]


@pytest.mark.parametrize("name", EXPECTED)
def test_operators_compute_what_their_names_say(name):
    np.testing.assert_allclose(output(name, [A, B], [A, B]), EXPECTED[name], atol=1e-12)


@pytest.mark.parametrize("name", OPERATORS)
@settings(derandomize=True, database=None, deadline=None, max_examples=25)
@given(seen=PAIRS, new=PAIRS)
def test_output_is_finite_on_any_input(name, seen, new):
    assert np.isfinite(output(name, seen, np.hstack([seen, new]))).all()


def test_log_and_root_read_the_magnitude():
    values = [[-4.0, 0.0, 9.0]]
    assert output("sqrt", values, values).tolist() == [2, 0, 3]
    np.testing.assert_allclose(output("log", values, values), np.log([4, 2, 9]))


def test_a_divisor_near_zero_keeps_its_sign():
    seen, new = [[1.0, 1.0], [-4.0, 8.0]], [[6.0] * 4, [0.0, 0.001, -0.001, -3.0]]
    assert output("division", seen, new).tolist() == [3, 3, -3, -2]


@pytest.mark.parametrize("name", OPERATORS)
def test_statistics_come_from_training_rows_only(name):
    operator, train = OPERATORS[name], np.arange(40)
    X = pd.DataFrame(np.random.default_rng(0).poisson(2, (60, 2)) * 1.5, columns=["a", "b"])
    changed = X.copy()
    changed.iloc[40:] = np.tile([[1e-3], [-1e6]], (10, 2))
    node = Node("number", "a").then(operator, *[Node("number", "b")][: len(operator.accepts) - 1])
    before, after = (
        Fitter(task_for(table, np.arange(60) % 2).rows, train).column(node)[train]
        for table in (X, changed)
    )
    np.testing.assert_array_equal(before, after)


def test_the_manual_lists_every_construction_operator():
    manual = (Path(__file__).parents[2] / "docs/operators.md").read_text()
    section = manual.partition("\n## Construction\n")[2].partition("\n## ")[0]
    registry = Registry()
    built_in = {op.name for op in registry.construction if registry.origin(op).built_in}
    assert set(re.findall(r"^\| `(.+?)` \|", section, re.MULTILINE)) == built_in
