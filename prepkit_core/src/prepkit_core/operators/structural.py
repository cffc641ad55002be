"""Operators whose numbers a search chooses: they join the others into a recipe."""

from collections.abc import Sequence

import attrs
import numpy as np

from prepkit_core.arrays import Array
from prepkit_core.operators.operator import FitContext, Operator, State


@attrs.frozen(kw_only=True)
class Identity(Operator):
    def transform(self, state: State, block: Array) -> Array:
        return block


@attrs.frozen(kw_only=True)
class WeightedSum(Operator):
    """Settings: `weights`, one per input."""

    def transform_many(self, state: State, blocks: Sequence[Array]) -> Array:
        total: Array = state["weights"][0] * blocks[0]
        for weight, block in zip(state["weights"][1:], blocks[1:], strict=True):
            total = total + weight * block
        return total

    def formula(self, state: State, inputs: Sequence[str], part: int) -> str:
        terms = [
            f"{'-' if weight < 0 else '+'} {f'{abs(weight):.3g} * '.removeprefix('1 * ')}{text}"
            for weight, text in zip(state["weights"], inputs, strict=True)
        ]
        return " ".join(terms).removeprefix("+ ")

    def describe(self, state: State) -> str:
        weights = state["weights"]
        return f"multiply by {weights[0]:.3g}" if len(weights) == 1 else "take a weighted sum"


@attrs.frozen(kw_only=True)
class Pick(Operator):
    """One column of a wide block. Settings: `label`. A label that a refit lost gives zeros."""

    def fit(self, block: Array, context: FitContext) -> State:
        label = context.settings["label"]
        return {"index": context.labels.index(label) if label in context.labels else None}

    def transform(self, state: State, block: Array) -> Array:
        if state["index"] is None:
            return np.zeros((block.shape[0], 1))
        return block[:, [state["index"]]]

    def labels(self, state: State) -> list[str]:
        return [""]


@attrs.frozen(kw_only=True)
class Curve(Operator):
    """Straight lines between knots, level beyond them. Settings: `x` and `y`."""

    def transform(self, state: State, block: Array) -> Array:
        values: Array = np.interp(block, state["x"], state["y"])
        return values

    def formula(self, state: State, inputs: Sequence[str], part: int) -> str:
        return f"{shape_name(np.asarray(state['y']))}({inputs[0]})"

    def describe(self, state: State) -> str:
        return f"bend by a learned curve ({shape_name(np.asarray(state['y']))})"


def shape_name(heights: Array) -> str:
    """The simplest word that fits a curve, ignoring wiggles under a fifth of its range."""
    slack = 0.2 * np.ptp(heights)

    def rises(part: Array) -> bool:
        return bool((np.maximum.accumulate(part) - part).max() <= slack)

    for name, turned_name, signed in (("rising", "hump", heights), ("falling", "dip", -heights)):
        peak = int(signed.argmax())
        if rises(signed):
            return name
        if not rises(-signed) and rises(signed[: peak + 1]) and rises(-signed[peak:]):
            return turned_name
    return "wave"


IDENTITY = Identity(name="identity", words="keep", text="{0}", weighted=True)
WEIGHTED_SUM = WeightedSum(name="weighted-sum")
PICK = Pick(name="pick", words="take one column", widens=True)
CURVE = Curve(name="curve", anchors=True)
