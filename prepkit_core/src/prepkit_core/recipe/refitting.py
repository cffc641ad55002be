"""From a plan to a fitted graph, in as few passes over the rows as it allows."""

from typing import Any

import numpy as np

from prepkit_core.arrays import Array
from prepkit_core.operators.calling import check_wording
from prepkit_core.operators.operator import Operator
from prepkit_core.operators.structural import PICK
from prepkit_core.recipe.fitting import Fitter
from prepkit_core.recipe.graph import Graph, Output, Step, spent_after
from prepkit_core.recipe.naming import output_names
from prepkit_core.recipe.plan import Node, Plan, in_order
from prepkit_core.rows import Rows

PROBE_ROWS = 20
# A matrix of more cells, of which at most this share are not zero, is better kept sparse.
SPARSE_CELLS, SPARSE_SHARE = 20_000_000, 0.25


def fit_graph(
    plan: Plan, rows: Rows, seed: int, may_be_sparse: bool = False, n_jobs: int | None = None
) -> tuple[Graph, Any]:
    """The fitted graph, and its cross-fitted output on `rows`."""
    nodes = in_order(plan.values())
    positions = {node: position for position, node in enumerate(nodes)}
    inputs = [tuple(positions[earlier] for earlier in node.inputs) for node in nodes]
    # Only what a statistic is learned from is computed whole. The rest runs on a few rows.
    whole = Fitter(rows, seed=seed)
    probe = Fitter(rows.take(np.arange(min(len(rows), PROBE_ROWS))), seed=seed)
    needed = set(in_order(part for node in nodes if _learns(node) for part in node.inputs))
    cross_fitted: dict[int, Array] = {}
    steps = []
    for node, earlier, spent in zip(nodes, inputs, spent_after(inputs), strict=True):
        if node.operator.uses_target:
            cross_fitted[positions[node]] = whole(node).values
        if node in needed or node.operator.uses_target:
            state = whole(node).state
        else:
            state = (whole if _learns(node) else probe).state(node)
        probe.fitted[node] = probe.evaluated(node, state)
        check_wording(node.operator, state, len(earlier) or 1)
        steps.append(Step(node.operator, earlier, state, node.column))
        for position in spent:
            whole.fitted.pop(nodes[position], None)
    names = output_names(plan, probe)
    graph = Graph(tuple(steps), tuple(Output(positions[plan[n]], names[n]) for n in plan))
    large = may_be_sparse and len(rows) * len(graph.names) > SPARSE_CELLS
    sparse = large and (probe.matrix(list(plan.values())) != 0).mean() <= SPARSE_SHARE
    return graph, (graph.sparse_matrix if sparse else graph.matrix)(
        rows.table, n_jobs, cross_fitted
    )


def _learns(node: Node) -> bool:
    kind = type(node.operator)
    fits = kind.fit is not Operator.fit or kind.fit_many is not Operator.fit_many
    return node.operator.uses_target or (fits and node.anchor is None and node.operator != PICK)
