"""Candidates that are short weighted sums of input columns."""

import math
from collections.abc import Sequence

import numpy as np

from prepkit_core import WEIGHTED_SUM, Array, Node, weighted_sum
from prepkit_fe.greedy.numerals import short
from prepkit_fe.greedy.pool import Pool
from prepkit_fe.greedy.screening import halved

MOST_TERMS = 6
MOMENT_ROWS = 4_000
SUBSETS = 40
FINALISTS = 16
COST_PER_WEIGHT = 1.5


def sum_candidates(pool: Pool) -> dict[Node, float]:
    """Directions in which the residuals rise or bend most, within a few columns."""
    most = min(MOST_TERMS, pool.options.max_columns, pool.inputs)
    if most < 2 or not pool.allows(WEIGHTED_SUM):
        return {}
    outputs = np.unique(pool.outputs(4))
    weights = np.vstack([_directions(pool, output, most) for output in outputs]).astype(np.float32)
    inputs = pool.scaled[: pool.inputs]
    best = halved(
        pool,
        len(weights),
        lambda chosen, size: weights[chosen] @ inputs[:, :size],
        np.arange(len(weights)),
        FINALISTS,
    )
    candidates = {}
    # Columns that are constant on these rows give no direction.
    for row in filter(np.any, weights[best]):
        members = np.flatnonzero(np.abs(row) > 0.08 * np.abs(row).max())
        members = members[np.argsort(-np.abs(row[members]))]
        node = _readable_sum([pool.nodes[m] for m in members], row[members] / pool.scales[members])
        candidates[node] = _cost(pool, len(members))
    return candidates


def _cost(pool: Pool, terms: int) -> float:
    return math.log(math.comb(len(pool.bench.operands), terms) + 1) + COST_PER_WEIGHT * terms


def _readable_sum(nodes: Sequence[Node], weights: Array) -> Node:
    """Scaled so that the first weight is 1, unless the sum might then be too large to square."""
    largest = np.abs(weights).max()
    unit = weights[0] if largest < 1e30 * abs(weights[0]) else largest
    return weighted_sum(zip(map(short, weights / unit), nodes, strict=True))


def _summands(node: Node) -> dict[Node, float]:
    """The node as a flat weighted sum."""
    signs = {"sum": (1, 1), "difference": (1, -1)}.get(node.operator.name)
    weights = node.settings["weights"] if node.operator == WEIGHTED_SUM else signs
    if weights is None:
        return {node: 1.0}
    flat: dict[Node, float] = {}
    for weight, part in zip(weights, node.inputs, strict=True):
        for inner, share in _summands(part).items():
            flat[inner] = flat.get(inner, 0) + weight * share
    return flat


def flattened(node: Node) -> Node:
    """A sum of sums as one sum, with each part once."""
    weights = {part: weight for part, weight in _summands(node).items() if abs(weight) > 1e-12}
    if not weights or node in weights or all(_summands(part) == {part: 1} for part in node.inputs):
        return node
    return _readable_sum(list(weights), np.array(list(weights.values())))


def _directions(pool: Pool, output: int, most: int) -> Array:
    residuals = pool.first(MOMENT_ROWS)
    slopes = residuals.gradients[output].astype(np.float32)
    masses = residuals.curvatures[output].astype(np.float32)
    columns = pool.scaled[: pool.inputs, :MOMENT_ROWS]
    columns = columns - (columns @ masses / masses.sum())[:, None]
    covariance = ((columns * masses) @ columns.T).astype(float)
    covariance += np.diag(1e-4 * covariance.diagonal() + 1e-6)
    bends = ((columns * slopes) @ columns.T).astype(float)
    found = list(_forward_selection(covariance, columns @ slopes, most))
    deviations = np.sqrt(covariance.diagonal())
    pull = (bends / np.outer(deviations, deviations)) ** 2 + 1e-30
    for size in range(2, most + 1, 2 if most > 3 else 1):
        subsets = _subsets(pool.rng, pull, size)
        within = subsets[:, :, None], subsets[:, None, :]
        whiten = np.linalg.inv(np.linalg.cholesky(covariance[within]))
        vectors = whiten.mT @ np.linalg.eigh(whiten @ bends[within] @ whiten.mT)[1]
        for end in (0, -1):
            rows = np.zeros((len(subsets), pool.inputs))
            np.put_along_axis(rows, subsets, vectors[:, :, end], axis=1)
            found.extend(rows)
    return np.array(found)


def _subsets(rng: np.random.Generator, pull: Array, size: int) -> Array:
    """Random sets of columns, each drawn to those before it by `pull`."""
    attraction = np.tile(pull.max(axis=0), (SUBSETS, 1))
    subsets = np.zeros((SUBSETS, 0), int)
    for _ in range(size):
        keys = np.log(attraction) * 1.5 + rng.gumbel(size=attraction.shape)
        np.put_along_axis(keys, subsets, -np.inf, axis=1)
        subsets = np.column_stack([subsets, keys.argmax(axis=1)])
        attraction = pull[subsets].sum(axis=1)
    return np.unique(np.sort(subsets, axis=1), axis=0)


def _forward_selection(covariance: Array, scores: Array, most: int) -> Array:
    """Least-squares weights on 2 columns, on 3, and so on."""
    chosen: list[int] = []
    rows = np.zeros((most, len(scores)))
    for row in rows:
        chosen.append(int(_added_gains(covariance, scores, chosen).argmax()))
        row[chosen] = np.linalg.solve(covariance[np.ix_(chosen, chosen)], scores[chosen])
    return rows[1:]


def _added_gains(covariance: Array, scores: Array, chosen: list[int]) -> Array:
    """What each other column would add to a least-squares fit on the chosen ones."""
    explained = np.linalg.solve(covariance[np.ix_(chosen, chosen)], covariance[chosen])
    left = covariance.diagonal() - (covariance[chosen] * explained).sum(axis=0)
    gains: Array = (scores - scores[chosen] @ explained) ** 2 / (2 * np.maximum(left, 1e-30))
    gains[chosen] = -1
    return gains
