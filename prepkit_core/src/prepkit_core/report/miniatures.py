"""The geometry of the small charts, which are too many for a plotting library to draw in time."""

from collections import Counter
from collections.abc import Mapping

import attrs
import numpy as np

from prepkit_core.arrays import Array

WIDTH, HEIGHT = 240, 72
BINS = 24
LEVELS = 5
POINTS = 80
# A curve gets a logarithmic axis if its range is this many interquartile ranges.
SKEWED = 8


@attrs.frozen
class Histogram:
    path: str
    low: float
    high: float
    missing: float


@attrs.frozen
class Levels:
    shares: list[tuple[str, float]]
    hidden: int
    missing: float


@attrs.frozen
class Curves:
    lines: dict[int, str]
    """The points of each line, by the number of its output."""
    ticks: tuple[float, float, float]
    low: float
    high: float
    logarithmic: bool


def histogram(values: Array) -> Histogram | None:
    known = values[~np.isnan(values)]
    if not len(known):
        return None
    counts = np.bincount(np.minimum(_fractions(known) * BINS, BINS - 1).astype(int))
    heights = np.ceil(counts / counts.max() * HEIGHT).astype(int)
    step = WIDTH // BINS
    bars = (f"M{i * step} {HEIGHT}v-{h}h{step - 1}v{h}" for i, h in enumerate(heights) if h)
    return Histogram("".join(bars), known.min(), known.max(), 1 - len(known) / len(values))


def levels(values: Array) -> Levels:
    counts = Counter(values.tolist())
    missing = counts.pop(None, 0)
    return commonest(counts, len(values), missing)


def commonest(counts: Mapping[str, int], rows: int, missing: int = 0) -> Levels:
    shares = [(name, count / rows) for name, count in Counter(counts).most_common(LEVELS)]
    return Levels(shares, len(counts) - len(shares), missing / rows)


def curves(x: Array, outputs: Mapping[int, Array]) -> Curves | None:
    """Each output that varies with `x`, over the middle 99% of `x`."""
    known = np.flatnonzero(~np.isnan(x))
    if not len(known):
        return None
    order = known[np.argsort(x[known])]
    order = order[len(order) // 200 :][: len(order) - len(order) // 200 * 2]
    x = x[order]
    quartiles = x[len(x) * 3 // 4] - x[len(x) // 4]
    logarithmic = bool(np.ptp(x) > SKEWED * quartiles > 0)
    # asinh is a logarithm that passes through zero.
    unit = np.quantile(np.abs(x[x != 0]), 0.05) if logarithmic else 1.0
    axis = np.arcsinh(x / unit) if logarithmic else x
    middle = (axis[0] + axis[-1]) / 2
    across = _fractions(axis)
    # The rows on both sides of each grid point, so that a step stays a step.
    right = np.searchsorted(across, np.linspace(0, 1, POINTS)).clip(max=len(x) - 1)
    drawn = np.unique(np.r_[right, np.maximum(right - 1, 0)])
    heights = {number: y[order[drawn]] for number, y in outputs.items()}
    heights = {number: y for number, y in heights.items() if np.ptp(y) > 0}
    if not heights:
        return None
    stacked = np.array(list(heights.values()))
    lines = [_points(across[drawn], up) for up in _fractions(stacked)]
    return Curves(
        dict(zip(heights, lines, strict=True)),
        (x[0], np.sinh(middle) * unit if logarithmic else middle, x[-1]),
        stacked.min(),
        stacked.max(),
        logarithmic,
    )


def _fractions(values: Array) -> Array:
    """From 0 at the least to 1 at the greatest."""
    fractions: Array = (values - values.min()) / (np.ptp(values) or 1.0)
    return fractions


def _points(across: Array, up: Array) -> str:
    pairs = zip((across * WIDTH).tolist(), ((1 - up) * HEIGHT).tolist(), strict=True)
    return " ".join(dict.fromkeys(f"{x:.0f},{y:.1f}" for x, y in pairs))
