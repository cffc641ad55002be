"""Operators that bend a column and keep its order. None depends on the column's origin or unit."""

import functools
from collections.abc import Sequence

import attrs
import numpy as np

from prepkit_core import Array, FitContext, Operator, State, spread
from prepkit_ops_sklearn.numerals import centered, numeral
from prepkit_ops_sklearn.statistics import median_and_deviation, moments, quantiles

_TAIL = np.array([0.002, 0.006, 0.014])
RANK_SHARES = np.r_[_TAIL, np.arange(1, 32) / 32, 1 - _TAIL[::-1]]
# Both grids keep clear of 0 and 2, where Yeo-Johnson's formula divides by zero.
EXPONENTS = np.arange(-2.5, 5)
FINE_EXPONENTS = np.arange(-2.49, 4.5, 0.02)


@attrs.frozen(kw_only=True)
class Rank(Operator):
    """Straight lines between quantiles, level beyond them. Tied values share their middle rank."""

    gaussian: bool = False

    def fit(self, block: Array, context: FitContext) -> State:
        from scipy.special import ndtri

        rows = len(block)
        ordered = np.sort(block.T, axis=1)
        # Between numbers this small, a slope would overflow.
        ordered[np.abs(ordered) < 1e-280] = 0
        knots = ordered[:, (RANK_SHARES * rows).astype(int)]
        ends = [
            values.searchsorted(at, "left") + values.searchsorted(at, "right")
            for values, at in zip(ordered, knots, strict=True)
        ]
        shares = np.array(ends) / (2 * rows)
        return {"x": knots, "y": ndtri(shares) if self.gaussian else shares}

    def transform(self, state: State, block: Array) -> Array:
        curves = enumerate(zip(state["x"], state["y"], strict=True))
        return np.hstack([np.interp(block[:, at : at + 1], x, y) for at, (x, y) in curves])


@attrs.frozen(kw_only=True)
class Power(Operator):
    """Yeo-Johnson on the standardized column, with the likeliest exponent from -2.5 to 4.5.

    PowerTransformer optimizes one column at a time, which is too slow for a search.
    """

    weighted: bool = True

    def fit(self, block: Array, context: FitContext) -> State:
        weights = np.ones(len(block)) if context.weights is None else context.weights
        center, deviation = moments(block, weights)
        scale = spread(deviation, center)
        scaled = (block - center) / scale
        return {
            "center": center,
            "scale": scale,
            # A power would blow up a new value that lies far outside the training range.
            "low": scaled.min(axis=0) - 1,
            "high": scaled.max(axis=0) + 1,
            "exponent": _likeliest_exponent(scaled, weights / weights.sum()),
        }

    def transform(self, state: State, block: Array) -> Array:
        scaled = (block - state["center"]) / state["scale"]
        scaled = np.minimum(np.maximum(scaled, state["low"]), state["high"])
        power = np.where(scaled < 0, 2 - state["exponent"], state["exponent"])
        bent: Array = np.sign(scaled) * np.expm1(power * np.log1p(np.abs(scaled))) / power
        return bent

    def formula(self, state: State, inputs: Sequence[str], part: int) -> str:
        scaled = centered(inputs[0], state["center"][part], state["scale"][part])
        return f"yeo_johnson({scaled}, {state['exponent'][part]:.3g})"


def _likeliest_exponent(scaled: Array, shares: Array) -> Array:
    """The top of a spline through the likelihoods of `EXPONENTS`."""
    sign = np.where(scaled < 0, -1.0, 1.0)
    logs = sign * np.log1p(np.abs(scaled))
    # On each side of zero, the transform is (exp(rate * logs) - 1) / rate.
    rates = EXPONENTS[:, None, None] + (sign - 1)
    bent = (np.exp(rates * logs) - 1) / rates
    variance = np.maximum(shares @ bent**2 - (shares @ bent) ** 2, 1e-300)
    likelihood = EXPONENTS[:, None] * (shares @ logs) - 0.5 * np.log(variance)
    best: Array = FINE_EXPONENTS[(_refinement() @ likelihood).argmax(axis=0)]
    return best


@functools.cache
def _refinement() -> Array:
    from scipy.interpolate import CubicSpline

    return np.asarray(CubicSpline(EXPONENTS, np.eye(len(EXPONENTS)))(FINE_EXPONENTS))


@attrs.frozen(kw_only=True)
class Asinh(Operator):
    def fit(self, block: Array, context: FitContext) -> State:
        center, scale = median_and_deviation(block)
        return {"center": center, "scale": scale}

    def transform(self, state: State, block: Array) -> Array:
        bent: Array = np.arcsinh((block - state["center"]) / state["scale"])
        return bent

    def formula(self, state: State, inputs: Sequence[str], part: int) -> str:
        return f"asinh({centered(inputs[0], state['center'][part], state['scale'][part])})"


@attrs.frozen(kw_only=True)
class ShiftedLog(Operator):
    """The log of the distance from the low end, in units of the way to the first decile."""

    def fit(self, block: Array, context: FitContext) -> State:
        low, decile = quantiles(block, [RANK_SHARES[0], 0.1])
        next_value = np.where(block > low, block, block.max(axis=0)).min(axis=0)
        return {"low": low, "scale": spread(np.maximum(decile, next_value) - low, low)}

    def transform(self, state: State, block: Array) -> Array:
        bent: Array = np.log1p(np.maximum(block - state["low"], 0.0) / state["scale"])
        return bent

    def formula(self, state: State, inputs: Sequence[str], part: int) -> str:
        low, scale = state["low"][part], state["scale"][part]
        return f"log1p({centered(f'max({inputs[0]}, {numeral(low, scale)})', low, scale)})"


RESHAPERS = [
    Rank(name="rank", words="replace with its rank from 0 to 1"),
    Rank(name="rank-gauss", gaussian=True, words="reshape to a bell curve by rank"),
    Power(name="power", words="reduce skew by a Yeo-Johnson power"),
    Asinh(name="asinh", words="compress both tails by asinh"),
    ShiftedLog(name="shifted-log", words="take the log of the distance from the low end"),
]
