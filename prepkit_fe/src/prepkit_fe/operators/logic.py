"""Comparisons, and operators whose numbers a search chooses."""

from collections.abc import Sequence

import attrs
import numpy as np

from prepkit_core import Array, FitContext, Operator, State, as_operator
from prepkit_fe.operators.arithmetic import TWO_NUMBERS


@attrs.frozen(kw_only=True)
class Shift(Operator):
    """Settings: `by`."""

    def fit(self, block: Array, context: FitContext) -> State:
        return {"by": 0.0, **context.settings}

    def transform(self, state: State, block: Array) -> Array:
        shifted: Array = block + state["by"]
        return shifted

    def formula(self, state: State, inputs: Sequence[str], part: int) -> str:
        return f"{inputs[0]} {'-' if state['by'] < 0 else '+'} {abs(state['by']):.12g}"


@attrs.frozen(kw_only=True)
class Rule(Operator):
    """1 where each input is above its `low` and at most its `high`. None leaves a side open."""

    def fit_many(self, blocks: Sequence[Array], context: FitContext) -> State:
        flags = [bool(((block == 0) | (block == 1)).all()) for block in blocks]
        return {"low": [0.0], "high": [None], **context.settings, "flags": flags}

    def transform_many(self, state: State, blocks: Sequence[Array]) -> Array:
        tests = [
            test
            for block, low, high in zip(blocks, state["low"], state["high"], strict=True)
            for test in ([] if low is None else [block > low])
            + ([] if high is None else [block <= high])
        ]
        holds = tests[0]
        for test in tests[1:]:
            holds = holds & test
        flags: Array = np.where(holds, 1.0, 0.0)
        return flags

    def formula(self, state: State, inputs: Sequence[str], part: int) -> str:
        bounds = state["low"], state["high"], state["flags"]
        return " and ".join(map(_condition, inputs, *bounds, strict=True))


def _condition(text: str, low: float | None, high: float | None, flag: bool) -> str:
    zero, one = ((low is None or x > low) and (high is None or x <= high) for x in (0, 1))
    if flag and " == " in text and zero != one:
        return text if one else f"not {text}"
    if high is None:
        return f"{text} > {low:.12g}"
    return f"{text} <= {high:.12g}" if low is None else f"{low:.12g} < {text} <= {high:.12g}"


@attrs.frozen(kw_only=True)
class Gate(Operator):
    """The first input where the second, a rule, holds. Settings: `otherwise`."""

    def fit(self, block: Array, context: FitContext) -> State:
        return {"otherwise": 0.0, **context.settings}

    def transform_many(self, state: State, blocks: Sequence[Array]) -> Array:
        return np.where(blocks[1] > 0, blocks[0], state["otherwise"])

    def formula(self, state: State, inputs: Sequence[str], part: int) -> str:
        return f"{inputs[0]} if {inputs[1]} else {state['otherwise']:.12g}"


SHIFT = Shift(name="shift", anchors=True)
RULE = Rule(name="rule", anchors=True)
GATE = Gate(name="gate", accepts=TWO_NUMBERS, anchors=True)
MINIMUM = as_operator(
    np.minimum, "minimum", accepts=TWO_NUMBERS, text="min({0}, {1})", commutative=True
)
MAXIMUM = as_operator(
    np.maximum, "maximum", accepts=TWO_NUMBERS, text="max({0}, {1})", commutative=True
)
