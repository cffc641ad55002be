"""Array names and small numerical helpers that every part shares."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# Outputs stay inside float32, which scikit-learn's trees cast to; inputs can still be squared.
OUTPUT_BOUND = 1e30
INPUT_BOUND = 1e100


def bounded(values: Array, bound: float = OUTPUT_BOUND) -> Array:
    """Clip to a finite range. NaN stays NaN."""
    clipped: Array = np.clip(values, -bound, bound)
    return clipped


def dense(matrix: Any) -> Array:
    array: Array = matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
    return array


def spread(deviation: Array | float, center: Array | float) -> Array:
    """A divisor for scaling: the deviation, or 1 where it is only rounding error."""
    return np.where(deviation > 1e-13 * np.abs(center) + 1e-150, deviation, 1.0)


def standardized(values: Array, axis: int = 0) -> Array:
    """Mean 0 and deviation 1 along an axis; constants become 0."""
    center = values.mean(axis=axis, keepdims=True)
    deviation = values.std(axis=axis, keepdims=True)
    # The rounding error of a huge constant is itself large, so dividing by 1 would not do.
    unit = np.where(spread(deviation, center) == deviation, deviation, np.inf)
    scaled: Array = (values - center) / unit
    return scaled


def filled(values: Array) -> Array:
    """A column with its gaps set to the mean of the rest."""
    gaps = np.isnan(values)
    if not gaps.any():
        return values
    return np.where(gaps, 0.0 if gaps.all() else values[~gaps].mean(), values)


def locate(knots: Array, values: Array) -> tuple[Array, Array]:
    """For each value, the knot to its left and how far it is towards the next, from 0 to 1."""
    position = np.interp(values, knots, np.arange(len(knots), dtype=float))
    left = np.minimum(position.astype(np.int32), max(len(knots) - 2, 0))
    return left, position - left
