"""What the page's charts and tables say, against answers worked out by hand."""

import re

import numpy as np
import pandas as pd
import pytest

from prepkit_core import CURVE, weighted_sum
from prepkit_core.report import miniatures
from prepkit_core.report.cards import cards
from prepkit_core.report.choices import choices
from prepkit_core.report.diagram import diagram
from prepkit_core.report.features import features_of
from prepkit_core.report.importance import importance


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    return pd.DataFrame(rng.normal(size=(2_000, 3)), columns=["a", "b", "c"])


def rises(recipe, sample, predictor):
    found = importance(features_of(recipe.graph), sample, predictor)
    return {feature.name: rise for feature, rise in found.rises.items()}


def drawn(chart, output=0):
    """A line's points, back in the units of its axes."""
    across, down = np.array([p.split(",") for p in chart.lines[output].split()], float).T
    x = np.interp(across, [0, miniatures.WIDTH], [chart.ticks[0], chart.ticks[-1]])
    return x, np.interp(down, [0, miniatures.HEIGHT], [chart.high, chart.low])


@pytest.mark.parametrize("has_model", [True, False])
def test_shuffling_costs_twice_the_variance_that_a_feature_explains(by_hand, frame, has_model):
    # Shuffled apart, the two outputs of `a` would cost half as much.
    recipe, sample = by_hand(frame, 3 * frame.a + frame.b, lambda c: c | {"a_again": c["a"]})
    found = rises(recipe, sample, recipe.predictor if has_model else None)
    assert found == pytest.approx({"a": 1.8, "b": 0.2, "c": 0}, rel=0.15, abs=1e-3)


def test_an_identifier_encoded_by_the_target_adds_nothing(by_hand, frame, operators):
    frame["id"] = [f"n{row // 2}" for row in range(len(frame))]
    recipe, sample = by_hand(
        frame,
        frame.a + frame.b,
        lambda c: {"a": c["a"], "id": c["id"].then(operators["target-mean"])},
    )
    assert rises(recipe, sample, None) == pytest.approx({"a": 1, "id": 0}, rel=0.2, abs=0.02)


@pytest.mark.parametrize("has_rows", [True, False])
def test_a_constructed_feature_has_its_curve_over_the_inner_formula(by_hand, frame, has_rows):
    def plan(c):
        inner = weighted_sum([(1, c["a"]), (-1, c["b"])])
        return {"gap": inner.then(CURVE, x=[-9, 0, 9], y=[9, 0, 9])}

    recipe, sample = by_hand(frame, frame.a, plan)
    (card,) = cards(
        recipe.graph, features_of(recipe.graph), sample.rows.table if has_rows else None
    )
    x, y = drawn(card.curves)
    assert y == pytest.approx(abs(x), abs=0.05)
    assert x.min() < -3 < 3 < x.max()
    if has_rows:
        gap = frame.a - frame.b
        assert (card.before.low, card.after.high) == pytest.approx((gap.min(), gap.abs().max()))


def test_a_logarithm_is_straight_on_the_axis_that_a_skewed_column_gets():
    x = np.random.default_rng(0).lognormal(sigma=2, size=1_000)
    chart = miniatures.curves(x, {0: np.log(x)})
    assert chart.logarithmic
    assert np.corrcoef(*drawn(chart))[0, 1] > 0.99


def test_a_histogram_has_its_bars_in_proportion():
    chart = miniatures.histogram(np.array([0, 0, 0, 12, 24, 24, np.nan, np.nan]))
    bars = re.findall(r"M(\d+) 72v-(\d+)", chart.path)
    assert bars == [("0", "72"), ("120", "24"), ("230", "48")]
    assert (chart.low, chart.high, chart.missing) == (0, 24, 0.25)


def test_the_graph_keeps_only_the_steps_that_combine(by_hand, frame, operators):
    def plan(c):
        product = c["a"].then(operators["standardize"]).then(operators["product"], c["b"])
        return {"c": c["c"], "top": weighted_sum([(1, product), (2, c["a"])])}

    recipe, _ = by_hand(frame, frame.a, plan)
    boxes = diagram(recipe.graph, features_of(recipe.graph))
    assert [(box.label, box.layer, [p.label for p in box.parents]) for box in boxes] == [
        ("a", 0, []),
        ("b", 0, []),
        ("product", 1, ["a", "b"]),
        ("weighted-sum", 2, ["product", "a"]),
    ]


def test_probabilities_are_read_by_column_and_position():
    types = [{"type": "s", "choices": ["p", "q", "r"], "columns": {"x": [0.3, 0.01, 0.69]}}]
    order = {"types": ["s", "t", "u"], "columns": {"x": np.eye(3)[[1, 2, 0]].tolist()}}
    found = choices({"operators": types, "order": order})
    assert found.operators == {"x": [[("r", 0.69), ("p", 0.3)]]}
    assert found.order == {"x": [("t", 1), ("u", 1), ("s", 1)]}
