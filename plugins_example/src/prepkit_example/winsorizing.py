"""One more operator for the built-in TF type "outliers"."""

import attrs
import numpy as np

from prepkit_core import Array, FitContext, Operator, State


@attrs.frozen(kw_only=True)
class Winsorize(Operator):
    tail: float

    def fit(self, block: Array, context: FitContext) -> State:
        low, high = np.quantile(block, [self.tail, 1 - self.tail], axis=0)
        return {"low": low, "high": high}

    def transform(self, state: State, block: Array) -> Array:
        clipped: Array = np.clip(block, state["low"], state["high"])
        return clipped


WINSORIZE = Winsorize(name="winsorize", tail=0.01, words="clip to the middle 98%")
