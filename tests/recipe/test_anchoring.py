import numpy as np
import pandas as pd
import pytest

from prepkit_core import CURVE, Node, Registry
from prepkit_core.recipe.fitting import Fitter
from prepkit_core.recipe.refitting import fit_graph
from prepkit_core.search.problem import Problem

OPERATORS = Registry().operators
ROWS = Problem.of(pd.DataFrame({"a": [0.5, 2.5, 4.5, 8.5]}), [0.5, 1, 2, 3]).rows
SCALED = Node("number", "a").then(OPERATORS["min-max"])


@pytest.mark.parametrize(
    ("node", "expected"),
    [
        (SCALED.then(CURVE, x=[0, 0.5, 1], y=[0, 7, 1]), [0, 7, 1, 1]),
        (SCALED.then(OPERATORS["rule"], low=[0.4], high=[None]), [0, 1, 1, 1]),
    ],
)
def test_a_refit_moves_a_scale_but_not_the_one_beneath_chosen_numbers(node, expected):
    plan = {"placed": node, "scaled": SCALED}
    anchored = Fitter(ROWS, np.arange(3)).anchored(plan)
    placed, scaled = fit_graph(anchored, ROWS, seed=0)[1].T.tolist()
    assert placed == expected != fit_graph(plan, ROWS, seed=0)[1][:, 0].tolist()
    assert scaled == [0, 0.25, 0.5, 1]
