"""Candidates from one or two features, by any operator of the registry."""

import math
from collections.abc import Sequence

import attrs
import numpy as np

from prepkit_core import (
    WEIGHTED_SUM,
    Array,
    FitContext,
    Node,
    Operator,
    apply_operator,
    fit_operator,
    weighted_sum,
)
from prepkit_fe.greedy.numerals import short, shortest_between
from prepkit_fe.greedy.pool import Pool
from prepkit_fe.greedy.screening import halved
from prepkit_fe.greedy.sums import flattened
from prepkit_fe.operators.arithmetic import DIFFERENCE
from prepkit_fe.operators.logic import SHIFT

SUSPECTED = 150
DRAWN = 150
MOMENT_ROWS = 3_000
FINALISTS = 40
# These make sense only of numbers on one scale.
COMPARING = ("sum", "difference", "minimum", "maximum")
# These are also tried on inputs brought to one scale: with which signs, and by which operators.
RESCALED: dict[str, tuple[tuple[int, ...], list[Operator]]] = {
    "sum": ((1, -1), [WEIGHTED_SUM]),
    "minimum": ((1, -1), [WEIGHTED_SUM, SHIFT]),
    "maximum": ((1, -1), [WEIGHTED_SUM, SHIFT]),
    "product": ((1,), [SHIFT]),
}


@attrs.frozen
class Form:
    """An operator, and how its two inputs are brought to one scale first."""

    operator: Operator
    sign: int = 0
    """With 0, they are left as they are. With -1, the second is also turned round."""
    swapped: bool = False


def _forms(pool: Pool, operators: Sequence[Operator]) -> list[Form]:
    forms = []
    for operator in operators:
        forms.append(Form(operator))
        if operator.name in RESCALED:
            signs, support = RESCALED[operator.name]
            forms += [Form(operator, sign) for sign in signs if pool.allows(*support)]
        elif len(operator.accepts) > 1 and not (operator.commutative or operator == DIFFERENCE):
            forms.append(Form(operator, swapped=True))
    return forms


def pair_candidates(pool: Pool, operators: Sequence[Operator]) -> dict[Node, float]:
    """Nodes, and the log of how many like them could have been proposed."""
    forms, pairs = _forms(pool, operators), _pairs(pool)
    singles = np.repeat(np.argsort(-pool.appeal)[:DRAWN, None], 2, axis=1)
    listed = [_suited(pool, f, pairs if len(f.operator.accepts) > 1 else singles) for f in forms]
    if not sum(map(len, listed)):
        return {}
    kinds = np.repeat(np.arange(len(forms)), list(map(len, listed)))
    members = np.concatenate(listed)

    def values(chosen: Array, size: int) -> Array:
        blocks = [
            _values(pool, forms[kind], members[chosen[kinds[chosen] == kind]], size)
            for kind in np.unique(kinds[chosen])
        ]
        return np.concatenate(blocks)

    kin = members.min(axis=1) * len(pool.nodes) + members.max(axis=1)
    candidates = {}
    for place in halved(pool, len(members), values, kin, FINALISTS):
        node = _node(pool, forms[kinds[place]], *members[place])
        rivals = len(forms) * len(pool.nodes) ** len(set(members[place])) / 2
        candidates[flattened(node) if pool.allows(WEIGHTED_SUM) else node] = math.log(rivals + 1)
    return candidates


def _pairs(pool: Pool) -> Array:
    """Those whose products, or products of squares, follow the residuals; and some at random."""
    residuals, count = pool.first(MOMENT_ROWS), len(pool.nodes)
    line = np.tanh(0.7 * pool.scaled[:, :MOMENT_ROWS])
    waves = np.vstack([line, np.abs(line)])
    suspicion = np.zeros((count, count), np.float32)
    for output in np.unique(pool.outputs(3)):
        moments = residuals.product_scores(waves, output)
        suspicion += moments.reshape(2, count, 2, count).sum(axis=(0, 2))
    first, second = np.triu_indices(count, 1)
    leading = np.argsort(-suspicion[first, second])[: 4 * SUSPECTED]
    drawn = np.sort(pool.rng.choice(count, (4 * DRAWN, 2), p=pool.appeal), axis=1)
    pairs: dict[tuple[int, int], None] = {}
    for offered, wanted in (
        (np.column_stack([first, second])[leading], SUSPECTED),
        (drawn, SUSPECTED + DRAWN),
    ):
        for a, b in offered.tolist():
            if len(pairs) < wanted and a != b and pool.fit_together((a, b), 8):
                pairs[a, b] = None
    return np.array(list(pairs), int).reshape(-1, 2)


def _suited(pool: Pool, form: Form, pairs: Array) -> Array:
    if form.operator.name in COMPARING:
        scales = pool.scales[pairs]
        gap = np.abs(np.log(scales[:, 0] / scales[:, 1]))
        if not form.sign:
            pairs = pairs[gap < 1.2]
        elif form.operator.name == "sum":
            pairs = pairs[gap > 0.2]
    pairs = pairs[:, ::-1] if form.swapped else pairs
    # A divisor that changes sign makes a feature that nobody can read.
    return pairs[pool.one_signed[pairs[:, 1]]] if form.operator.name == "division" else pairs


def _values(pool: Pool, form: Form, members: Array, size: int) -> Array:
    sides = members.T[: len(form.operator.accepts)]
    blocks = [pool.values[side, :size] for side in sides]
    if form.sign:
        for block, side, sign in zip(blocks, sides, (1, form.sign), strict=True):
            block -= pool.centers[side, None]
            block *= sign / pool.scales[side, None]
    if len(blocks) == 1 or pool.bench.task.registry.is_built_in(form.operator):
        return _applied(form.operator, [block.T for block in blocks]).T
    # A plugin's operator of several inputs may count on one column in each.
    pairs = zip(*blocks, strict=True)
    return np.hstack([_applied(form.operator, [a[:, None], b[:, None]]) for a, b in pairs]).T


def _applied(operator: Operator, blocks: Sequence[Array]) -> Array:
    state = fit_operator(operator, [block[:200] for block in blocks], FitContext())
    return apply_operator(operator, state, blocks)


def _node(pool: Pool, form: Form, first: int, second: int) -> Node:
    left, right = pool.nodes[first], pool.nodes[second]
    if not form.sign:
        return left.then(form.operator, *[right][: len(form.operator.accepts) - 1])
    centers, scales = pool.centers[[first, second]], pool.scales[[first, second]]
    if form.operator.name == "product":
        left, right = map(_shifted, (left, right), -centers, scales, strict=True)
        return left.then(form.operator, right)
    # A larger weight could make the result too large to square.
    ratio = form.sign * short(min(scales[0] / scales[1], 1e30), 2)
    if form.operator.name == "sum":
        return weighted_sum([(1, left), (ratio, right)])
    right = _shifted(weighted_sum([(ratio, right)]), centers[0] - ratio * centers[1], scales[0])
    return left.then(form.operator, right)


def _shifted(node: Node, by: float, scale: float) -> Node:
    by = shortest_between(by - scale / 12, by + scale / 12)
    return node.then(SHIFT, by=by) if by else node
