import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from prepkit_core import Node, PrepSearch, Registry, as_operator, weighted_sum
from prepkit_core.recipe import text
from prepkit_core.recipe.refitting import fit_graph
from prepkit_core.search.problem import Problem

OPERATORS = Registry().operators
A = Node("number", "a")


def fitted(plan, **columns):
    frame = pd.DataFrame(columns)
    return fit_graph(plan, Problem.of(frame, np.arange(len(frame)) + 0.5).rows, seed=0)


def through(node, *names):
    for name in names:
        node = node.then(OPERATORS[name])
    return node


def test_a_pipeline_by_hand():
    graph, values = fitted({"a": through(A, "fill-median", "min-max")}, a=[2, 4, 10, np.nan])
    assert text.formulas(graph) == {"a": "(fill(a, 4) - 2) / 8"}
    assert text.pipelines(graph) == {
        "a": "fill gaps with the median, then scale to the range 0 to 1"
    }
    assert values[:, 0].tolist() == [0, 0.25, 1, 0.25]


@pytest.mark.parametrize("shift", [0, -500, 1.7e9])
def test_a_mixture_evaluates_to_its_output(shift):
    a = np.array([3, -8, 1, np.nan, 2.5, 90, 4, 0]) + shift
    base = through(A, "fill-mean", "standardize")
    mixed = weighted_sum([(-0.25, base), (1, through(base, "iqr-1.5"))])
    graph, values = fitted({"a": through(mixed, "min-max")}, a=a)
    formula = text.formulas(graph)["a"].replace("$", "part").replace("else=", "")
    formula, _, definitions = formula.partition(" where ")
    names = {
        "a": a,
        "fill": lambda x, value: np.where(np.isnan(x), value, x),
        "within": lambda x, low, high, other: np.where((x < low) | (x > high), other, x),
    }
    exec(definitions, names)
    assert_allclose(eval(formula, names), values[:, 0], atol=5e-3)


def test_limits_far_from_zero_stay_apart():
    graph, _ = fitted({"a": through(A, "iqr-1")}, a=1.7e9 + np.array([10, 20, 30, 40]))
    assert text.formulas(graph)["a"] == "within(a, 1699999990, 1700000050, else=1700000025)"


@pytest.mark.parametrize(
    ("name", "written"),
    [("größe", "größe"), ("a - b", '"a - b"'), ('f("x', r'"f(\"x"'), (7, '"7"'), ("{0}", '"{0}"')],
)
def test_odd_names_are_quoted(name, written):
    recipe = PrepSearch("default").fit(pd.DataFrame({name: [0.5, 4.5]}), [0, 1]).recipe_
    assert recipe.formulas() == {str(name): f"({written} - 2.5) / 2"}


def test_a_bracket_in_a_level_does_not_upset_the_formula():
    node = through(Node("category", "c"), "fill-frequent", "one-hot-pooled", "max-abs")
    graph, _ = fitted({"c": node}, c=[":(", ":(", "ok", None])
    assert text.formulas(graph) == {"c=ok": "(fill(c, ':(') == 'ok') / 1"}


def test_unlabelled_outputs_are_numbered():
    powers = as_operator(lambda x: np.hstack([x, x**2]), "powers", widens=True)
    graph, _ = fitted({"a": A.then(powers)}, a=[1.5, 2.5])
    assert text.formulas(graph) == {"a_0": "powers(a)[0]", "a_1": "powers(a)[1]"}


def test_a_generated_name_never_displaces_an_input():
    X = pd.DataFrame({"c": list("xyz"), "c=x": [1.5, 2.5, 9]})
    names = PrepSearch("default").fit(X, [0, 1, 0]).get_feature_names_out()
    assert names.tolist() == ["c=x_2", "c=y", "c=z", "c=x"]
