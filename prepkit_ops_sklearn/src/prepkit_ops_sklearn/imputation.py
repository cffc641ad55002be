"""Operators that fill or mark gaps. A column with no values at all is filled with 0."""

import warnings
from collections.abc import Callable, Sequence

import attrs
import numpy as np

from prepkit_core import Array, FitContext, Kind, Operator, State, is_missing, level_index, spread
from prepkit_ops_sklearn.encoding import level_counts
from prepkit_ops_sklearn.numerals import numeral
from prepkit_ops_sklearn.statistics import unchecked

MODEL_ROWS = 2_000
MISSING_LEVEL = "(missing)"


@attrs.frozen(kw_only=True)
class Filler(Operator):
    fills: bool = True

    def transform(self, state: State, block: Array) -> Array:
        return np.where(is_missing(block), state["fill"], block)

    def formula(self, state: State, inputs: Sequence[str], part: int) -> str:
        if not state["had_gaps"]:
            return inputs[0]
        value = state["fill"][0]
        written = repr(value) if isinstance(value, str) else numeral(value, scale=100)
        return f"fill({inputs[0]}, {written})"

    def describe(self, state: State) -> str:
        return self.words if state["had_gaps"] else ""


@attrs.frozen(kw_only=True)
class MeanFiller(Filler):
    # By hand, because SimpleImputer takes no weights.
    weighted: bool = True

    def fit(self, block: Array, context: FitContext) -> State:
        present = ~np.isnan(block)
        weights = np.ones(len(block)) if context.weights is None else context.weights
        mass = weights @ present
        total = weights @ np.where(present, block, 0.0)
        return {"fill": total / np.where(mass > 0, mass, 1), "had_gaps": not present.all()}


@attrs.frozen(kw_only=True)
class StatisticFiller(Filler):
    # By hand, because SimpleImputer's masked arrays are many times slower.
    statistic: Callable[[Array], float]

    def suits(self, block: Array) -> bool:
        return bool(np.isnan(block).any())

    def fit(self, block: Array, context: FitContext) -> State:
        known = [column[~np.isnan(column)] for column in block.T]
        fill = np.array([self.statistic(values) if len(values) else 0.0 for values in known])
        return {"fill": fill, "had_gaps": bool(np.isnan(block).any())}


def _mode(values: Array) -> float:
    distinct, counts = np.unique(values, return_counts=True)
    return float(distinct[counts.argmax()])


@attrs.frozen(kw_only=True)
class LevelFiller(Filler):
    accepts: tuple[Kind, ...] = ("category",)
    returns: Kind = "category"
    most_frequent: bool

    def suits(self, block: Array) -> bool:
        return self.most_frequent or bool(is_missing(block).any())

    def fit(self, block: Array, context: FitContext) -> State:
        levels = [level_counts(column)[0] if self.most_frequent else [] for column in block.T]
        fill = np.array([[*found, MISSING_LEVEL][0] for found in levels], dtype=object)
        return {"fill": fill, "had_gaps": bool((level_index(block, [None]) == 0).any())}


@attrs.frozen(kw_only=True)
class PredictingFiller(Operator):
    """Predicts a gap from other columns, which it sees standardized."""

    fills: bool = True
    reads_others: int = 6

    def suits(self, block: Array) -> bool:
        return bool(np.isnan(block).any())

    def fit_many(self, blocks: Sequence[Array], context: FitContext) -> State:
        table = np.hstack(blocks)[:: max(len(blocks[0]) // MODEL_ROWS, 1)]
        known = np.ma.masked_invalid(table)
        center = known.mean(axis=0).filled(0.0)
        # The rounding error of a huge constant is itself too large for a tree's single precision.
        scale = np.maximum(spread(known.std(axis=0).filled(0.0), center), 1e-13 * np.abs(center))
        learnable = len(blocks) > 1 and known[:, 0].count() > 1
        model = self.learn((table - center) / scale, context.seed) if learnable else []
        return {"center": center, "scale": scale, "model": model}

    def transform_many(self, state: State, blocks: Sequence[Array]) -> Array:
        gaps = [np.isnan(block) for block in blocks]
        columns = [
            np.where(gap, 0.0, (block - center) / scale)
            for block, gap, center, scale in zip(
                blocks, gaps, state["center"], state["scale"], strict=True
            )
        ]
        guess = self.guess(state["model"], columns, gaps) if state["model"] else columns[0]
        return np.where(gaps[0], guess * state["scale"][0] + state["center"][0], blocks[0])

    def formula(self, state: State, inputs: Sequence[str], part: int) -> str:
        return f"fill({inputs[0]}, {self.name.removeprefix('fill-')}({', '.join(inputs[1:])}))"

    def learn(self, table: Array, seed: int) -> list[list[float]]:
        raise NotImplementedError

    def guess(self, model: list[list[float]], columns: list[Array], gaps: list[Array]) -> Array:
        raise NotImplementedError


@attrs.frozen(kw_only=True)
class TreeFiller(PredictingFiller):
    def learn(self, table: Array, seed: int) -> list[list[float]]:
        from sklearn.tree import DecisionTreeRegressor

        known = table[~np.isnan(table[:, 0])]
        model = DecisionTreeRegressor(max_depth=5, min_samples_leaf=10, random_state=seed)
        tree = model.fit(np.nan_to_num(known[:, 1:]), known[:, 0]).tree_
        fields = [
            tree.feature + 1,
            tree.threshold,
            tree.children_left,
            tree.children_right,
            tree.value[:, 0, 0],
        ]
        nodes: list[list[float]] = np.column_stack(fields).tolist()
        return nodes

    def guess(self, model: list[list[float]], columns: list[Array], gaps: list[Array]) -> Array:
        def below(node: float) -> Array:
            column, threshold, left, right, value = model[int(node)]
            if left <= node:
                return np.asarray(value)
            return np.where(columns[int(column)] <= threshold, below(left), below(right))

        return below(0)


@attrs.frozen(kw_only=True)
class IterativeFiller(PredictingFiller):
    """MICE: the chain of regressions that IterativeImputer fits, replayed on new rows."""

    def learn(self, table: Array, seed: int) -> list[list[float]]:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.impute import IterativeImputer

        imputer = IterativeImputer(
            max_iter=2, tol=0, skip_complete=True, keep_empty_features=True, random_state=seed
        )
        with unchecked(), warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            imputer.fit(np.where(np.isnan(table).all(axis=0), 0.0, table))
        chain = []
        for column, neighbours, regression in imputer.imputation_sequence_:
            weights = np.zeros(table.shape[1])
            weights[neighbours] = regression.coef_
            chain.append([float(column), float(regression.intercept_), *weights.tolist()])
        return chain

    def guess(self, model: list[list[float]], columns: list[Array], gaps: list[Array]) -> Array:
        for column, intercept, *weights in model:
            predicted = sum((w * x for w, x in zip(weights, columns, strict=True) if w), intercept)
            columns[int(column)] = np.where(gaps[int(column)], predicted, columns[int(column)])
        return columns[0]


@attrs.frozen(kw_only=True)
class GapIndicator(Operator):
    widens: bool = True
    fills: bool = True

    def suits(self, block: Array) -> bool:
        return bool(np.isnan(block).any())

    def transform(self, state: State, block: Array) -> Array:
        return np.where(np.isnan(block), 1.0, 0.0)

    def labels(self, state: State) -> list[str]:
        return [""]


GAP_INDICATOR = GapIndicator(name="is-missing", words="mark gaps with 1")
NUMBER_FILLERS = [
    MeanFiller(name="fill-mean", words="fill gaps with the mean"),
    StatisticFiller(name="fill-median", statistic=np.median, words="fill gaps with the median"),
    StatisticFiller(name="fill-mode", statistic=_mode, words="fill gaps with the mode"),
    TreeFiller(name="fill-tree", words="fill gaps by a decision tree on other columns"),
    IterativeFiller(name="fill-mice", words="fill gaps by regression on other columns"),
]
LEVEL_FILLERS = [
    LevelFiller(
        name="fill-frequent", most_frequent=True, words="fill gaps with the most frequent level"
    ),
    LevelFiller(name="fill-dummy", most_frequent=False, words="give gaps a level of their own"),
]
