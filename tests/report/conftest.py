import attrs
import numpy as np
import pandas as pd
import pytest

from prepkit_core import Node, Recipe, Trial, weighted_sum
from prepkit_core.models.linear import fit_linear
from prepkit_core.models.protocol import Training
from prepkit_core.plugins.registry import default_registry
from prepkit_core.recipe.refitting import fit_graph
from prepkit_core.recipe.summary import Holdout, Summary
from prepkit_core.report.sample import Sample
from prepkit_core.search.problem import Problem

NAMES = ["</script><b>", "a\"b'; --", "=1+1", "$x^$", "{{ 7 * 7 }}<img src=x>"]


@pytest.fixture
def operators():
    return default_registry().operators


@pytest.fixture
def by_hand():
    """A recipe and its sample from a plan written by hand, with a linear end model."""

    def build(frame, y, plan_of, **summary):
        problem = Problem.of(frame, y)
        rows = problem.rows
        columns = {name: Node(kind, name) for name, kind in rows.table.kinds.items()}
        graph, features = fit_graph(plan_of(columns), rows, seed=0)
        facts = Summary(task=rows.target.task, strategy="hand", model="linear", rows=len(rows))
        predictor = fit_linear(features, Training(target=rows.target))
        recipe = Recipe(problem.schema, graph, attrs.evolve(facts, **summary), predictor)
        return recipe, Sample.of(rows, features, "linear")

    return build


@pytest.fixture
def awkward(by_hand, operators):
    """Awkward names, with a recipe and a sample that put each wherever the page can show one."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(100, len(NAMES))), columns=NAMES)
    frame["level"] = rng.choice(NAMES, 100)

    def plan(columns):
        level = columns.pop("level").then(operators["one-hot"])
        sums = {f"{n} sum": weighted_sum([(2, columns[n]), (1, columns[NAMES[0]])]) for n in NAMES}
        return columns | sums | {"level": level}

    odds = dict.fromkeys(NAMES, (0.2,) * 5)
    return NAMES, *by_hand(
        frame,
        rng.normal(size=100),
        plan,
        target=NAMES[0],
        holdout=Holdout(NAMES[0], 20, 0.5, 0.6, 0.0, 0.2),
        dropped=NAMES,
        leaks=dict.fromkeys(NAMES, "gives the target away"),
        notes=NAMES,
        history=[Trial(name, 0, 1.0) for name in NAMES],
        details={"operators": [{"type": NAMES[0], "choices": NAMES, "columns": odds}]},
    )
