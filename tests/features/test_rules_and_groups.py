"""The operators that rules, categories and dates bring, by hand."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from prepkit_core import (
    INPUT_BOUND,
    FitContext,
    Registry,
    apply_operator,
    check_operator,
    fit_operator,
)

OPERATORS = Registry().operators
SHOPS = ["a", "a", "a", "b", "b", "c"]
PRICES = [1, 2, 6, 10, np.nan, 6]


def blocks(columns):
    return [np.array(c, object if isinstance(c[0], str) else float)[:, None] for c in columns]


def state_of(name, columns, chosen):
    return fit_operator(OPERATORS[name], blocks(columns), FitContext(settings=chosen))


def output(name, seen, new=None, **chosen):
    state = state_of(name, seen, chosen)
    return apply_operator(OPERATORS[name], state, blocks(new or seen))[:, 0].tolist()


def test_a_rule_is_open_below_and_closed_above():
    columns, limits = [[1, 2, 3, 4, 2], [0, 0, 5, 0, 6]], {"low": [1, None], "high": [3, 5]}
    assert output("rule", columns, **limits) == [0, 1, 1, 0, 0]
    formula = OPERATORS["rule"].formula(state_of("rule", columns, limits), ["a", "b"], 0)
    assert formula == "1 < a <= 3 and b <= 5"


@pytest.mark.parametrize(("low", "high"), [(0, None), (None, 0), (1, None), (None, 1), (0, 0)])
def test_a_rule_on_a_level_reads_as_it_computes(low, high):
    limits = {"low": [low], "high": [high]}
    formula = OPERATORS["rule"].formula(state_of("rule", [[0, 1]], limits), ["(c == 'x')"], 0)
    assert [eval(formula, {"c": c}) for c in "wx"] == output("rule", [[0, 1]], **limits)


def test_a_gate_and_a_shift():
    assert output("gate", [[5, 6], [1, 0]], otherwise=-2) == [5, -2]
    assert output("shift", [[5, 6]], by=-1.5) == [3.5, 4.5]


def test_a_cross_names_the_pairs_that_repeat():
    seen = [SHOPS, ["x", "x", "y", "y", "y", "x"]]
    new = [["a", "b", "a", "b", "new", None], ["x", "y", "y", "x", "x", "y"]]
    assert output("cross", seen, new) == ["a & x", "b & y", *["(other)"] * 4]


def test_a_groups_mean_is_drawn_to_the_overall_one_by_three_rows():
    new = [[0, 1, 2, 3], ["a", "b", "c", "new"]]
    means = [(9 + 3 * 5) / 6, (10 + 3 * 5) / 4, 5, 5]
    assert output("group-mean", [PRICES, SHOPS], new) == pytest.approx(means)
    deviations = np.subtract(new[0], means)
    assert output("group-deviation", [PRICES, SHOPS], new) == pytest.approx(deviations)


def test_days_between_dates():
    assert output("days-between", [[3 * 86_400, 0], [86_400, 43_200]]) == [2, -0.5]


@pytest.mark.parametrize("name", ["group-mean", "group-deviation", "days-between", "gate"])
@settings(derandomize=True, database=None, deadline=None, max_examples=15)
@given(values=arrays(float, (2, 6), elements=st.floats(-INPUT_BOUND, INPUT_BOUND)))
def test_output_is_finite_on_any_input(name, values):
    second = SHOPS if name.startswith("group") else values[0]
    assert np.isfinite(output(name, [values[0], second], [values[1], second])).all()


@pytest.mark.parametrize(
    ("name", "chosen"),
    [("rule", {"low": [-1], "high": [2]}), ("gate", {"otherwise": -3}), ("shift", {"by": 1e9})],
)
def test_operators_conform_with_the_numbers_that_a_search_chooses(name, chosen):
    check_operator(OPERATORS[name], settings=chosen)
