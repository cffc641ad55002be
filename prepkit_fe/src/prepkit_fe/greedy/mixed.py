"""Candidates that read categories or dates, by any operator of the registry."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from prepkit_core import Array, FitContext, Node, Operator, apply_operator, filled, fit_operator
from prepkit_fe.greedy.pool import Pool
from prepkit_fe.standins.residuals import Residuals

ROWS = 2_400
TRIES = 16
FINALISTS = 2


def mixed_candidates(pool: Pool, operators: Sequence[Operator]) -> dict[Node, float]:
    bench, residuals, rows = pool.bench, pool.first(ROWS), pool.rows[:ROWS]
    context = FitContext(target=bench.task.rows.target.take(rows))
    offered = _by_kind(pool)
    candidates: dict[Node, float] = {}
    for operator in operators:
        scores = {}
        for first, *others in _drawn(pool, [offered[kind] for kind in operator.accepts]):
            blocks = [bench.fitter(node).values[rows] for node in (first, *others)]
            values = apply_operator(operator, fit_operator(operator, blocks, context), blocks)
            scores[first.then(operator, *others)] = _score(residuals, values)
        cost = math.log(math.prod(len(offered[kind]) for kind in operator.accepts) + 1) + 2
        for node in sorted(scores, key=lambda node: -scores[node])[:FINALISTS]:
            # Every round has a best one, but fitting it on all rows is slow.
            if scores[node] > cost:
                candidates |= dict.fromkeys(bench.numbers_from(node), cost)
    return candidates


def _by_kind(pool: Pool) -> dict[str, list[Node]]:
    """Each list has the most useful first."""
    bench, space = pool.bench, pool.bench.task.space
    columns = [bench.columns[bench.originals[n]] for n in sorted(bench.originals, key=pool.worth)]
    return {
        "number": [node for node in pool.nodes[: pool.inputs] if node in bench.originals],
        "category": [space.cleaned(node) for node in columns[::-1] if node.kind == "category"],
        "date": [space.cleaned(n) for n in bench.task.columns.values() if n.kind == "date"],
    }


def _drawn(pool: Pool, choices: list[list[Node]]) -> Iterator[tuple[Node, ...]]:
    if not all(choices):
        return
    appeals = [1 / np.arange(3.0, len(nodes) + 3) for nodes in choices]
    places = [pool.rng.choice(len(a), 6 * TRIES, p=a / a.sum()) for a in appeals]
    drawn = (
        tuple(map(list.__getitem__, choices, row, strict=True)) for row in zip(*places, strict=True)
    )
    distinct = {frozenset(nodes): nodes for nodes in drawn if len(set(nodes)) == len(nodes)}
    yield from list(distinct.values())[:TRIES]


def _score(residuals: Residuals, values: Array) -> float:
    if values.dtype == object:
        return residuals.level_evidence(pd.factorize(values[:, 0], use_na_sentinel=False)[0])
    return max((residuals.evidence(filled(column)) for column in values.T), default=0.0)
