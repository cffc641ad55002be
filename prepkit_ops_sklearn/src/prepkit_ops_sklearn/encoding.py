"""Operators that turn categories into numbers."""

from collections.abc import Sequence

import attrs
import numpy as np

from prepkit_core import Array, FitContext, Kind, Operator, State, level_index, lookup, outcomes

OTHER = "(other)"
# With fewer levels than this, one-hot says all that a summary could.
MANY_LEVELS = 8
TOO_MANY_FOR_TREES = 50


def level_counts(column: Array) -> tuple[list[str], Array]:
    """The levels from most to least frequent, ties in alphabetical order, and their counts."""
    import pandas as pd

    codes, levels = pd.factorize(column, sort=True)
    counts = np.bincount(codes[codes >= 0], minlength=len(levels))
    order = np.argsort(-counts, kind="stable")
    return list(levels[order]), counts[order]


@attrs.frozen(kw_only=True)
class Encoder(Operator):
    accepts: tuple[Kind, ...] = ("category",)
    widens: bool = True
    fills: bool = True


@attrs.frozen(kw_only=True)
class OneHot(Encoder):
    """An unseen level counts as rare. Where no levels were pooled, it gives all zeros."""

    max_levels: int
    pools: bool = False

    def suits(self, block: Array) -> bool:
        return self.pools or len(level_counts(block[:, 0])[0]) <= self.max_levels

    def fit(self, block: Array, context: FitContext) -> State:
        levels, counts = level_counts(block[:, 0])
        kept = levels[: self.max_levels]
        if self.pools:
            kept = kept[: int((counts >= min(3, len(block) / 50)).sum())]
        if self.pools and len(levels) == len(kept) == 2:
            return {"levels": kept[1:], "other": False}
        return {"levels": sorted(kept), "other": len(kept) < len(levels) or not kept}

    def transform(self, state: State, block: Array) -> Array:
        positions = np.arange(len(state["levels"]) + bool(state["other"]))
        hits: Array = np.equal(level_index(block, state["levels"]), positions, order="F")
        return hits.astype(float)

    def labels(self, state: State) -> list[str]:
        return [f"={level}" for level in [*state["levels"], *[OTHER] * bool(state["other"])]]

    def formula(self, state: State, inputs: Sequence[str], part: int) -> str:
        if part == len(state["levels"]):
            return f"is_rare({inputs[0]})"
        return f"{inputs[0]} == {state['levels'][part]!r}"

    def describe(self, state: State) -> str:
        return "one-hot encode" + (", pooling rare levels" if state["other"] else "")


@attrs.frozen(kw_only=True)
class Lookup(Encoder):
    """State: `levels`, and `values` with a row for each and a last one for any other level."""

    def suits(self, block: Array) -> bool:
        return len(level_counts(block[:, 0])[0]) >= MANY_LEVELS

    def transform(self, state: State, block: Array) -> Array:
        index = level_index(block, state["levels"])
        return np.hstack([lookup(column, index) for column in state["values"].T])


@attrs.frozen(kw_only=True)
class Count(Lookup):
    def fit(self, block: Array, context: FitContext) -> State:
        levels, counts = level_counts(block[:, 0])
        # A new row's level has been seen at least once, in that row, like any training row's.
        repeated = int((counts > 1).sum())
        return {"levels": levels[:repeated], "values": np.log(np.r_[counts[:repeated], 1])[:, None]}

    def labels(self, state: State) -> list[str]:
        return [""]


@attrs.frozen(kw_only=True)
class LevelNumber(Lookup):
    """One column where one-hot would make many, which slows trees down."""

    for_trees: bool = True

    def suits(self, block: Array) -> bool:
        return len(level_counts(block[:, 0])[0]) > TOO_MANY_FOR_TREES

    def fit(self, block: Array, context: FitContext) -> State:
        levels, counts = level_counts(block[:, 0])
        repeated = int((counts > 1).sum())
        return {"levels": levels[:repeated], "values": np.arange(repeated + 1.0)[:, None]}

    def labels(self, state: State) -> list[str]:
        return [""]


@attrs.frozen(kw_only=True)
class TargetMean(Lookup):
    """TargetEncoder's smoothed means, with weights and a column even for an absent class."""

    uses_target: bool = True
    weighted: bool = True
    smoothing: float = 10

    def fit(self, block: Array, context: FitContext) -> State:
        assert context.target is not None
        levels = level_counts(block[:, 0])[0]
        index = level_index(block, levels)[:, 0]
        weights = (
            np.ones(len(block))
            if context.weights is None
            else context.weights / context.weights.mean()
        )
        mass = np.bincount(index, weights, len(levels) + 1) + self.smoothing
        means = [
            (
                np.bincount(index, weights * aim, len(mass))
                + self.smoothing * (weights @ aim) / len(aim)
            )
            / mass
            for aim in outcomes(context.target)
        ]
        return {"levels": levels, "values": np.column_stack(means)}

    def labels(self, state: State) -> list[str]:
        width = state["values"].shape[1]
        return [""] if width == 1 else [f"_class{number}" for number in range(width)]


ENCODERS = [
    OneHot(name="one-hot-pooled", max_levels=100, pools=True),
    OneHot(name="one-hot", max_levels=1_000),
    Count(name="log-count", words="replace each level with the log of its count"),
    TargetMean(name="target-mean", words="replace each level with its mean target"),
    LevelNumber(name="level-number", words="number the levels, from the commonest"),
]
