"""Operators on categories and dates."""

from collections.abc import Sequence

import attrs
import numpy as np

from prepkit_core import Array, FitContext, Operator, State, as_operator, level_index, lookup

DAY = 86_400
MAX_LEVELS = 2_000
RARE = "(other)"
# A level's mean is drawn to the overall one as if by this many rows.
PRIOR_ROWS = 3


def _frequent(block: Array) -> list[str]:
    """The values that occur more than once, the most frequent first."""
    import pandas as pd

    counts = pd.Series(block[:, 0]).value_counts(sort=False).sort_index()
    levels: list[str] = counts[counts > 1].nlargest(MAX_LEVELS).index.tolist()
    return levels


@attrs.frozen(kw_only=True)
class Cross(Operator):
    """A level for each pair of levels that occurred together more than once."""

    def fit_many(self, blocks: Sequence[Array], context: FitContext) -> State:
        left, right = map(_frequent, blocks)
        pairs = _frequent(self._codes({"left": left, "right": right}, blocks))
        first, second = [*left, RARE], [*right, RARE]
        names = [
            f"{first[a]} & {second[b]}" for a, b in (divmod(int(p), len(second)) for p in pairs)
        ]
        return {"left": left, "right": right, "pairs": pairs, "names": [*names, RARE]}

    def transform_many(self, state: State, blocks: Sequence[Array]) -> Array:
        index = level_index(self._codes(state, blocks), state["pairs"])
        return lookup(np.array(state["names"], object), index)

    def _codes(self, state: State, blocks: Sequence[Array]) -> Array:
        first = level_index(blocks[0], state["left"]) * (len(state["right"]) + 1)
        codes: Array = first + level_index(blocks[1], state["right"])
        return codes


@attrs.frozen(kw_only=True)
class GroupMean(Operator):
    """The mean of a number among the training rows of the same level."""

    def fit_many(self, blocks: Sequence[Array], context: FitContext) -> State:
        levels, known = _frequent(blocks[1]), ~np.isnan(blocks[0][:, 0])
        index, values = level_index(blocks[1], levels)[known, 0], blocks[0][known, 0]
        overall = values.sum() / max(len(values), 1)
        sums = np.bincount(index, values - overall, len(levels) + 1)
        means = overall + sums / (np.bincount(index, minlength=len(sums)) + PRIOR_ROWS)
        return {"levels": levels, "means": np.r_[means[:-1], overall]}

    def transform_many(self, state: State, blocks: Sequence[Array]) -> Array:
        means: Array = lookup(state["means"], level_index(blocks[1], state["levels"]))
        return means


@attrs.frozen(kw_only=True)
class GroupDeviation(GroupMean):
    def transform_many(self, state: State, blocks: Sequence[Array]) -> Array:
        deviations: Array = blocks[0] - super().transform_many(state, blocks)
        return deviations


def days_between(later: Array, earlier: Array) -> Array:
    days: Array = (later - earlier) / DAY
    return days


MIXED = [
    Cross(name="cross", accepts=("category", "category"), returns="category", fills=True),
    GroupMean(name="group-mean", accepts=("number", "category"), text="mean({0}, by={1})"),
    GroupDeviation(
        name="group-deviation", accepts=("number", "category"), text="{0} - mean({0}, by={1})"
    ),
    as_operator(days_between, "days-between", accepts=("date", "date"), text="days({0} - {1})"),
]
