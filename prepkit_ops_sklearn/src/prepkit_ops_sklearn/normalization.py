"""Operators that shift and scale."""

from collections.abc import Sequence

import attrs
import numpy as np

from prepkit_core import Array, FitContext, Operator, State, spread
from prepkit_ops_sklearn.numerals import centered
from prepkit_ops_sklearn.statistics import unchecked


@attrs.frozen(kw_only=True)
class Scaler(Operator):
    def fit(self, block: Array, context: FitContext) -> State:
        with unchecked():
            center, scale = self.measure(block, context.weights)
        return {"center": center, "scale": spread(scale, center)}

    def measure(self, block: Array, weights: Array | None) -> tuple[Array, Array]:
        raise NotImplementedError

    def transform(self, state: State, block: Array) -> Array:
        scaled: Array = (block - state["center"]) / state["scale"]
        return scaled

    def formula(self, state: State, inputs: Sequence[str], part: int) -> str:
        return centered(inputs[0], state["center"][part], state["scale"][part])


@attrs.frozen(kw_only=True)
class Standardize(Scaler):
    weighted: bool = True

    def measure(self, block: Array, weights: Array | None) -> tuple[Array, Array]:
        from sklearn.preprocessing import StandardScaler

        scaler = StandardScaler().fit(block, sample_weight=weights)
        return scaler.mean_, scaler.scale_


@attrs.frozen(kw_only=True)
class MinMax(Scaler):
    weighted: bool = True

    def measure(self, block: Array, weights: Array | None) -> tuple[Array, Array]:
        from sklearn.preprocessing import MinMaxScaler

        scaler = MinMaxScaler().fit(block)
        return scaler.data_min_, scaler.data_range_


@attrs.frozen(kw_only=True)
class MaxAbs(Scaler):
    weighted: bool = True

    def measure(self, block: Array, weights: Array | None) -> tuple[Array, Array]:
        from sklearn.preprocessing import MaxAbsScaler

        return np.zeros(block.shape[1]), MaxAbsScaler().fit(block).max_abs_


@attrs.frozen(kw_only=True)
class Robust(Scaler):
    def measure(self, block: Array, weights: Array | None) -> tuple[Array, Array]:
        # RobustScaler's numbers, without its Python loop over columns.
        low, middle, high = np.percentile(block, [25, 50, 75], axis=0)
        return middle, high - low


SCALERS = [
    Standardize(name="standardize", words="standardize"),
    MinMax(name="min-max", words="scale to the range 0 to 1"),
    Robust(name="robust-scale", words="scale by the median and quartiles"),
    MaxAbs(name="max-abs", words="divide by the largest magnitude"),
]
