"""Operators that pull outliers in towards the other values."""

from collections.abc import Sequence

import attrs
import numpy as np

from prepkit_core import Array, FitContext, Operator, State
from prepkit_ops_sklearn.numerals import centered, numeral
from prepkit_ops_sklearn.statistics import median_and_deviation, quantiles


@attrs.frozen(kw_only=True)
class Clip(Operator):
    below: float = 0
    """The share of rows to raise. With 0, that side is left open."""
    above: float = 0

    def fit(self, block: Array, context: FitContext) -> State:
        low, high = quantiles(block, [self.below, 1 - self.above])
        return {"low": low, "high": high}

    def transform(self, state: State, block: Array) -> Array:
        raised = np.maximum(block, state["low"]) if self.below else block
        return np.minimum(raised, state["high"]) if self.above else raised

    def formula(self, state: State, inputs: Sequence[str], part: int) -> str:
        reach = state["high"][part] - state["low"][part]
        low, high = (numeral(state[key][part], reach) for key in ("low", "high"))
        if self.below and self.above:
            return f"clip({inputs[0]}, {low}, {high})"
        return f"max({inputs[0]}, {low})" if self.below else f"min({inputs[0]}, {high})"


@attrs.frozen(kw_only=True)
class SmoothClip(Operator):
    """Nearly straight around the median, and level from about `width` robust deviations."""

    width: float = 3

    def fit(self, block: Array, context: FitContext) -> State:
        center, deviation = median_and_deviation(block)
        return {"center": center, "scale": self.width * deviation}

    def transform(self, state: State, block: Array) -> Array:
        clipped: Array = np.tanh((block - state["center"]) / state["scale"])
        return clipped

    def formula(self, state: State, inputs: Sequence[str], part: int) -> str:
        return f"tanh({centered(inputs[0], state['center'][part], state['scale'][part])})"


CLIPS = [
    SmoothClip(name="smooth-clip", words="clip smoothly at 3 robust deviations"),
    *(
        Clip(
            name=f"clip-{n}",
            below=n / 100,
            above=n / 100,
            words=f"clip to the middle {100 - 2 * n}%",
        )
        for n in (1, 5)
    ),
    *(Clip(name=f"clip-low-{n}", below=n / 100, words=f"clip the lowest {n}%") for n in (5, 25)),
    *(Clip(name=f"clip-high-{n}", above=n / 100, words=f"clip the highest {n}%") for n in (5, 25)),
]
