"""Operators that replace outliers with the mean of the other values, as DiffPrep does."""

from collections.abc import Sequence

import attrs
import numpy as np

from prepkit_core import Array, FitContext, Operator, State
from prepkit_ops_sklearn.numerals import numeral
from prepkit_ops_sklearn.statistics import moments, quantiles

# Makes the median absolute deviation of normal data equal its standard deviation.
MAD_TO_DEVIATION = 1.4826


@attrs.frozen(kw_only=True)
class OutlierRemover(Operator):
    width: float

    def fit(self, block: Array, context: FitContext) -> State:
        low, high = self.limits(block, context.weights)
        weights = np.ones(len(block)) if context.weights is None else context.weights
        # Rounding must not make outliers of the values that sit exactly on a limit.
        slack = 1e-9 * np.maximum(high - low, 1e-3 * np.abs(high))
        low, high = low - slack, high + slack
        inside = (block >= low) & (block <= high)
        mean = (weights @ np.where(inside, block, 0.0)) / np.maximum(weights @ inside, 1e-300)
        return {"low": low, "high": high, "mean": mean}

    def limits(self, block: Array, weights: Array | None) -> tuple[Array, Array]:
        raise NotImplementedError

    def transform(self, state: State, block: Array) -> Array:
        return np.where((block < state["low"]) | (block > state["high"]), state["mean"], block)

    def formula(self, state: State, inputs: Sequence[str], part: int) -> str:
        reach = state["high"][part] - state["low"][part]
        low, high, mean = (numeral(state[key][part], reach) for key in ("low", "high", "mean"))
        return f"within({inputs[0]}, {low}, {high}, else={mean})"


@attrs.frozen(kw_only=True)
class ZScore(OutlierRemover):
    weighted: bool = True

    def limits(self, block: Array, weights: Array | None) -> tuple[Array, Array]:
        mean, deviation = moments(block, weights)
        return mean - self.width * deviation, mean + self.width * deviation


@attrs.frozen(kw_only=True)
class MedianDeviation(OutlierRemover):
    def limits(self, block: Array, weights: Array | None) -> tuple[Array, Array]:
        median = quantiles(block, [0.5])[0]
        reach = self.width * MAD_TO_DEVIATION * quantiles(np.abs(block - median), [0.5])[0]
        return median - reach, median + reach


@attrs.frozen(kw_only=True)
class InterquartileRange(OutlierRemover):
    def limits(self, block: Array, weights: Array | None) -> tuple[Array, Array]:
        low, high = quantiles(block, [0.25, 0.75])
        return low - self.width * (high - low), high + self.width * (high - low)


OUTLIER_REMOVERS = [
    kind(name=f"{name}-{width:g}", width=width, words=f"reset values beyond {width:g} {unit}")
    for kind, name, unit, widths in (
        (ZScore, "z-score", "standard deviations", (2, 3, 4)),
        (MedianDeviation, "mad", "median deviations", (2, 2.5, 3)),
        (InterquartileRange, "iqr", "interquartile ranges", (1, 1.5, 2)),
    )
    for width in widths
]
