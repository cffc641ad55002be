import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from prepkit_core import Node, Registry, as_operator, weighted_sum
from prepkit_core.recipe import text
from prepkit_core.recipe.brackets import bracketed
from prepkit_core.recipe.refitting import fit_graph
from prepkit_core.search.problem import Problem

OPERATORS = Registry().operators
FRAME = pd.DataFrame(np.random.default_rng(0).uniform(0.5, 2, (8, 3)), columns=list("abc"))
PAIR = ("number", "number")
BINARY = [
    *(OPERATORS[name] for name in ("sum", "difference", "product", "minimum")),
    as_operator(lambda a, b: a / (b + 1e-300), "over", accepts=PAIR, text="{0} / {1}"),
    as_operator(np.subtract, "unspaced", accepts=PAIR, text="{0}-{1}"),
    as_operator(lambda a, b: a * b, "unspaced-product", accepts=PAIR, text="{0}*{1}"),
]
UNARY = [OPERATORS["square"], OPERATORS["tanh"], as_operator(np.negative, "minus", text="-{0}")]


def random_tree(rng, depth):
    if not depth:
        return Node("number", str(rng.choice(list(FRAME))))
    left, right = (random_tree(rng, int(rng.integers(least, depth))) for least in (depth - 1, 0))
    rule = left.then(OPERATORS["rule"], right, low=[0.9, None], high=[1.7, 1.4])
    options = [
        *(left.then(operator) for operator in UNARY),
        *(left.then(operator, right) for operator in BINARY),
        *(right.then(operator, left) for operator in BINARY),
        weighted_sum(zip(rng.choice([1, -1, 2.5, -0.5], 2), (left, right), strict=True)),
        left.then(OPERATORS["shift"], by=-0.25),
        right.then(OPERATORS["gate"], rule, otherwise=-3),
        rule,
    ]
    return options[rng.integers(len(options))]


def test_formulas_of_random_trees_evaluate_to_their_outputs(monkeypatch):
    monkeypatch.setattr(text, "LONGEST_REPEAT", np.inf)
    rng, rows = np.random.default_rng(0), Problem.of(FRAME, FRAME["a"]).rows
    compared = 0
    for _ in range(300):
        tree = random_tree(rng, 3)
        graph, values = fit_graph({"f": tree}, rows, seed=0)
        formula = text.formulas(graph)["f"].replace("^", "**")
        try:
            answers = [
                float(eval(formula, {"tanh": lambda x: float(np.tanh(float(x))), **row}))
                for row in FRAME.to_dict("records")
            ]
        except ZeroDivisionError:
            continue
        assert_allclose(answers, values[:, 0], atol=1e-9, err_msg=formula)
        compared += 1
    assert compared > 250


@pytest.mark.parametrize(
    ("form", "inputs", "expected"),
    [
        ("{0} + {1}", ["a - b", "c * 1e-05"], "a - b + c * 1e-05"),
        ("{0} - {1}", ["a - b", "a - b"], "a - b - (a - b)"),
        ("{0} / {1}", ["(a + b) * c", "log(a + b)"], "(a + b) * c / log(a + b)"),
        ("min({0}, {1})", ["a + b", "- a"], "min(a + b, - a)"),
        ("{0} * {1}", ['"a + b"', "c == ':('"], "\"a + b\" * (c == ':(')"),
        ("{0} and {1}", ["a > -1.5", "powers(a)[0] <= 2"], "a > -1.5 and powers(a)[0] <= 2"),
        ("{0} mod {1}", ["a * b", "c"], "(a * b) mod c"),
        ("{0} + {1}", ["a mod b", "$1"], "(a mod b) + $1"),
    ],
)
def test_brackets_stand_only_where_needed(form, inputs, expected):
    assert form.format(*bracketed(lambda texts: form.format(*texts), inputs)) == expected
