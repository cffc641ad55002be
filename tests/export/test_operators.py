"""Every built-in operator gives the same values in each engine, on awkward rows too."""

import functools

import attrs
import numpy as np
import pandas as pd
import pytest

from export.engines import assert_close
from prepkit_core import Node, PrepkitError, PrepSearch, Registry, as_operator, task_for
from prepkit_core.recipe.refitting import fit_graph

SETTINGS = {
    "weighted-sum": {"weights": [2.5, -0.1]},
    "curve": {"x": [-1, 0, 0.3, 4], "y": [2, -1, 0.5, 0.7]},
    "shift": {"by": -0.3},
    "rule": {"low": [0.1, None], "high": [2.0, 0.0]},
    "gate": {"otherwise": -7},
    "tree-node": {"thresholds": [0.1, 0.0], "above": [True, False]},
}


def table(rows, seed):
    rng = np.random.default_rng(seed)
    start = pd.Timestamp("1968-02-27")
    frame = pd.DataFrame(
        {
            "a": rng.lognormal(size=rows).round(1) - 1,
            "b": rng.integers(-2, 3, rows) * 0.5,
            "p": rng.choice([f"level {n}" for n in range(12)], rows),
            "q": rng.choice(["x", "it's", "ü"], rows),
            "s": start + pd.to_timedelta(rng.integers(0, 2e9, rows), "s"),
            "t": start + pd.to_timedelta(rng.integers(0, 20_000, rows), "D"),
        }
    )
    return frame.mask(rng.random(frame.shape) < 0.1), rng.integers(3, size=rows)


def recipe_of(plan):
    X, y = table(200, seed=0)
    graph = fit_graph(plan, task_for(X, y).rows, seed=0)[0]
    return attrs.evolve(PrepSearch("default").fit(X, y).recipe_, graph=graph)


@functools.cache
def every_operator(forests=True):
    registry, plan = Registry(), {}
    columns = {"number": "ab", "category": "pq", "date": "st"}
    for name, operator in registry.operators.items():
        if name == "pick" or not registry.origin(operator).built_in:
            continue
        if operator.uses_target and operator.accepts == ("number",) and not forests:
            continue
        kinds = list(operator.accepts)
        several = (
            name in ("weighted-sum", "rule", "tree-node") or "forest" in name or "trees" in name
        )
        if several or operator.reads_others:
            kinds.append("number")
        first, *others = (Node(kind, columns[kind][place % 2]) for place, kind in enumerate(kinds))
        if any(operator in each.operators for each in registry.types.values() if each.is_free):
            first = first.then(registry.operators["fill-median"])
        node = first.then(operator, *others, **SETTINGS.get(name, {"trees": 3} if several else {}))
        if node.kind == "category":
            node = node.then(registry.operators["one-hot"])
        plan[name] = node
    plan["picked"] = plan["one-hot"].then(registry.operators["pick"], label="=level 3")
    plan["lost"] = plan["one-hot"].then(registry.operators["pick"], label="=gone")
    return recipe_of(plan)


def test_values_match_on_gaps_unseen_levels_zero_divisors_and_bin_edges(run):
    recipe = every_operator()
    edges = [step.state["edges"] for step in recipe.graph.steps if "edges" in step.state]
    special = np.r_[np.concatenate(edges, axis=None), 0, 1e-12, 1e12, -1e150, np.inf, 0.1, 2]
    special = special[~np.isnan(special)]
    X = table(len(special) + 60, seed=1)[0]
    X.loc[: len(special) - 1, "a"] = special
    X.loc[::7, "p"], X.loc[1::9, "q"] = "never seen", "N/A"
    assert len(edges) >= 6
    actual, expected = run(recipe, X), recipe.transform(X)
    for place, name in enumerate(expected):
        np.testing.assert_allclose(
            actual.iloc[:, place].astype(float), expected[name], 1e-9, 1e-9, err_msg=name
        )


def test_a_plugins_numpy_function_needs_no_export_code(run):
    def odd(x):
        steps = np.searchsorted([-0.5, 0.0, 1.0], x, "right") + np.searchsorted([0.0], x)
        return np.where(~(x > 1) & (x != 0), np.ceil(-x) + steps, np.square(x).clip(0, 3) ** 1.5)

    recipe = recipe_of({"odd": Node("number", "a").then(as_operator(odd, "odd"))})
    X = table(100, seed=2)[0]
    assert_close(run(recipe, X), recipe.transform(X))


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (np.sin, "numpy.sin"),
        (lambda x: np.asarray(x) + 1, "real array"),
        (lambda x: x - np.nan_to_num(x).sum(axis=0), "nan_to_num"),
        (lambda x: x / np.where(x > 0, 1.0, 2.0).sum(axis=0), "combines rows"),
        (lambda x: x if (x > 0).sum(axis=1)[0] else -x, "branches"),
    ],
)
@pytest.mark.parametrize("to", ["sql", "onnx"])
def test_what_cannot_be_exported_is_refused_by_name(function, cause, to):
    recipe = recipe_of({"x": Node("number", "a").then(as_operator(function, "mine"))})
    with pytest.raises(PrepkitError, match=f"'mine' cannot be exported: .*{cause}"):
        recipe.export(to)


def test_the_query_grows_linearly_when_each_step_reads_the_last_twice(run):
    operators = Registry().operators

    def doubling(depth):
        node = Node("number", "a")
        for _ in range(depth):
            node = node.then(operators["tanh"]).then(operators["sum"], node)
        return recipe_of({"x": node})

    deep, X = doubling(40), table(20, seed=3)[0]
    assert len(deep.export("sql")) < 2.2 * len(doubling(20).export("sql"))
    assert_close(run(deep, X), deep.transform(X))
