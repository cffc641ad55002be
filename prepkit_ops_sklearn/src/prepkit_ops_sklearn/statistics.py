"""Statistics of each column of a block."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from prepkit_core import Array, spread

# The interquartile range of normal data, in standard deviations.
NORMAL_IQR = 1.349


def quantiles(block: Array, shares: Sequence[float] | Array) -> Array:
    """Shares by columns. Each is a value of the column, so that ties stay exact."""
    ranks = np.ceil(np.asarray(shares) * len(block) - 1e-9).astype(int) - 1
    chosen: Array = np.sort(block, axis=0)[np.maximum(ranks, 0)]
    return chosen


def moments(block: Array, weights: Array | None) -> tuple[Array, Array]:
    """Means and standard deviations."""
    mean = np.average(block, axis=0, weights=weights)
    return mean, np.sqrt(np.average((block - mean) ** 2, axis=0, weights=weights))


def median_and_deviation(block: Array) -> tuple[Array, Array]:
    """The deviation comes from the quartiles or, where they tie, from the values off the median."""
    low, median, high = quantiles(block, [0.25, 0.5, 0.75])
    distance = np.abs(block - median)
    typical = distance.sum(axis=0) / np.maximum((distance > 0).sum(axis=0), 1)
    return median, spread(np.where(high > low, (high - low) / NORMAL_IQR, typical), median)


@contextmanager
def unchecked() -> Iterator[None]:
    """Blocks are already clean, and scikit-learn's checks cost more than its small fits."""
    from sklearn import config_context

    with config_context(
        assume_finite=True, skip_parameter_validation=True, transform_output="default"
    ):
        yield
