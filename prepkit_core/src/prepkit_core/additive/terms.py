"""One column of an additive model: where each row falls, and which shapes are likely."""

import attrs
import numpy as np

from prepkit_core.arrays import Array, locate, spread

# A curve is a line plus waves, whose variance falls with these powers of their frequency.
SMOOTHNESS = (4, 2, 0)
START = np.array([0.3, 0.1, 0.01, 1e-4])
COMPONENTS = len(START)
# Between knots nearer to zero than this, a slope could overflow.
TINY = 1e-150


@attrs.define(eq=False)
class Term:
    """A row's value lies between the heights of cell `left` and the next one.

    Heights are `basis @ weights`. Each weight has a normal prior, whose variance is
    `variances @ patterns`; the model learns the variances from the training rows.
    """

    left: Array
    share: Array
    basis: Array
    patterns: Array
    mass: Array
    """The share of training rows in each cell."""
    knots: Array | None = None
    variances: Array = attrs.Factory(START.copy)
    weights: Array | None = None
    """Basis functions by outputs."""
    freedom: float = 0.0
    """How many numbers the data decided."""
    luck: float = 0.0
    """The gain that the best of its rivals would show on noise. It is shrunk by that much."""
    evidence: float = 0.0
    """The log of the odds for the model with this term, against the others alone."""

    @property
    def deviations(self) -> Array:
        deviations: Array = np.sqrt(self.variances @ self.patterns)
        return deviations

    @property
    def heights(self) -> Array:
        """Cells by outputs."""
        assert self.weights is not None
        heights: Array = self.basis @ self.weights
        return heights

    def contribution(self, rows: Array) -> Array:
        """Outputs by rows."""
        heights = self.heights.T.astype(np.float32)
        left, rises = self.left[rows], np.diff(heights, append=0).astype(np.float32)
        values: Array = heights.take(left, 1) + self.share[rows] * rises.take(left, 1)
        return values


def curve_term(values: Array, train: Array, size: int) -> Term:
    """Straight lines between at most `size` knots. With two knots, it is one line."""
    knots = choose_knots(values[train], size)
    left, share = locate(knots, values)
    count = len(knots)
    mass = np.bincount(left[train], 1 - share[train], count)
    mass = (mass + np.bincount(left[train] + 1, share[train], count)) / len(train)
    waves = np.arange(count)
    basis = np.sqrt(2) * np.cos(np.pi * np.outer(waves + 0.5, waves) / count)
    basis[:, 0] = (knots - knots[0]) / spread(values[train].std(), knots[0])
    patterns = np.zeros((COMPONENTS, count))
    patterns[0, 0] = 1
    if count > 2:
        patterns[1:, 1:] = waves[1:] ** -np.array(SMOOTHNESS, float)[:, None]
    return Term(left, share.astype(np.float32), basis - mass @ basis, patterns, mass, knots)


def level_term(indicators: Array, train: Array) -> Term:
    """A free height for each column of a one-hot block, and 0 for rows in none."""
    count = indicators.shape[1]
    cells = np.where(indicators.any(axis=1), indicators.argmax(axis=1), count)
    mass = np.bincount(cells[train], minlength=count + 1) / len(train)
    patterns = np.zeros((COMPONENTS, count + 1))
    patterns[0, :count] = 1
    basis = np.eye(count + 1) - mass
    left = np.minimum(cells, count - 1).astype(np.int32)
    return Term(left, (cells - left).astype(np.float32), basis, patterns, mass)


def choose_knots(values: Array, size: int) -> Array:
    """The distinct values or, if there are too many, quantiles that reach well into the tails."""
    distinct, counts = np.unique(np.where(np.abs(values) < TINY, 0, values), return_counts=True)
    if len(distinct) <= size:
        return distinct if len(distinct) > 1 else distinct[0] + np.array([0, abs(distinct[0]) + 1])
    # A value that many rows share needs one knot, not all those that its rows would earn.
    capped = np.minimum(counts, max(len(values) / size, 1))
    running = np.cumsum(capped) - capped / 2
    even = np.linspace(0, 1, size)
    shares = 0.5 * even + 0.25 * (1 - np.cos(np.pi * even))
    marks = running[0] + shares * (running[-1] - running[0])
    places = np.interp(marks, running, np.arange(len(distinct))).round().astype(int)
    knots: Array = distinct[np.unique(places)]
    return knots
