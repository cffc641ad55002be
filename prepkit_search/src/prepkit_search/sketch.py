"""Columns summarized by a few knots, so that an operator's cost does not depend on the rows."""

import attrs
import numpy as np

from prepkit_core import Array, locate

EQUAL_MASS_POINTS = 256


@attrs.frozen(eq=False)
class Sketch:
    """Arrays are lanes by points. Fitting points are positions among a lane's knots."""

    knots: Array
    """Where pipelines are evaluated. A lane with fewer distinct values repeats its last."""
    counts: Array
    mass: Array
    """The share of rows at each knot."""
    weighted_points: Array
    """For operators that take weights: the extremes are there, at their true weight."""
    weights: Array
    equal_points: Array
    """For the other operators: each point stands for as many rows."""

    @classmethod
    def of(cls, columns: Array, size: int | None) -> Sketch:
        """With `size` None, every row is a knot, which is the paper's algorithm."""
        ordered = np.sort(columns, axis=1)
        rows = ordered.shape[1]
        ranks, weights = _ranks(rows, size or rows)
        equal = rows if size is None else min(rows, EQUAL_MASS_POINTS)
        equal_ranks = ((np.arange(equal) + 0.5) * rows / equal).astype(int)
        lanes = [_knots(values, ranks, size or rows) for values in ordered]
        width = max(2, *map(len, lanes))
        mass, weighted_points, equal_points = [], [], []
        for knots, values in zip(lanes, ordered, strict=True):
            left, share = locate(knots, values)
            mass.append(np.bincount(left, 1 - share, width) + np.bincount(left + 1, share, width))
            nearest = left + (share > 0.5)
            weighted_points.append(nearest[ranks])
            equal_points.append(nearest[equal_ranks])
        return cls(
            np.array([np.pad(knots, (0, width - len(knots)), "edge") for knots in lanes]),
            np.array([len(knots) for knots in lanes]),
            np.array(mass) / rows,
            np.array(weighted_points),
            weights,
            np.array(equal_points),
        )


def _ranks(rows: int, size: int) -> tuple[Array, Array]:
    """The middle rank and the row count of cells that get narrower towards both tails."""
    if rows <= size:
        return np.arange(rows), np.ones(rows)
    tail = np.geomspace(1, max(1.5 * rows / size, 1), size // 10).astype(int)
    body = np.linspace(0, rows, size - 2 * len(tail) + 1).astype(int)
    edges = np.unique(np.r_[tail, body, rows - tail])
    return (edges[:-1] + edges[1:] - 1) // 2, np.diff(edges).astype(float)


def _knots(ordered: Array, ranks: Array, size: int) -> Array:
    distinct = ordered[np.r_[True, ordered[1:] != ordered[:-1]]]
    if len(distinct) <= size:
        return distinct
    knots = np.unique(ordered[ranks])
    # Ties leave knots to spare; they go to the values that the ranks skipped.
    spare = np.linspace(0, len(distinct) - 1, size - len(knots) + 2).astype(int)[1:-1]
    return np.union1d(knots, distinct[spare])
