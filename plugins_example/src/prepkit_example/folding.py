"""A new TF type for numbers, for columns where too low and too high mean the same."""

import attrs
import numpy as np

from prepkit_core import Array, FitContext, Operator, State, TFType


@attrs.frozen(kw_only=True)
class Fold(Operator):
    weighted: bool = True

    def fit(self, block: Array, context: FitContext) -> State:
        return {"mean": np.average(block, axis=0, weights=context.weights)}

    def transform(self, state: State, block: Array) -> Array:
        distance: Array = np.abs(block - state["mean"])
        return distance


FOLD = Fold(name="fold", words="take the distance from the mean")
FOLDING = TFType(name="folding", operators=[FOLD], rank=15)
