"""The two protocols for feature search: held-out rows, and CAFEM's cross-validation."""

from typing import Any

import attrs
import numpy as np
import pandas as pd
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_score, train_test_split

from benchmarks.protocols import Protocol, Score, Split
from benchmarks.tables import Labelled, is_regression, rows_of
from prepkit_core import Array, PrepkitError

FOLDS = 5


def f1_or_rae(truth: Any, predicted: Array, average: str = "binary") -> float:
    """F1 for classes. For numbers, 1 minus the absolute error relative to that of their mean."""
    if truth.dtype == float:
        return float(1 - np.abs(truth - predicted).sum() / np.abs(truth - truth.mean()).sum())
    return float(f1_score(truth, predicted, average=average, zero_division=0))


def macro_f1_or_rae(truth: pd.Series, predicted: Array) -> float:
    return f1_or_rae(truth, predicted, "macro")


F1_OR_RAE = Score("F1 or 1 - RAE", f1_or_rae)
MACRO_F1_OR_RAE = Score("macro F1 or 1 - RAE", macro_f1_or_rae)


@attrs.frozen(kw_only=True)
class HeldOut(Protocol):
    """A quarter of the rows scores, drawn anew for each repeat."""

    score: Score = MACRO_F1_OR_RAE
    repeats: int = 3

    def __call__(self, table: Labelled, repeat: int = 0) -> Split:
        for _ in range(1 + self.development):
            train, scored = train_test_split(
                np.arange(len(table[1])),
                test_size=0.25,
                random_state=repeat,
                stratify=None if is_regression(table) else table[1],
            )
            split = Split(rows_of(table, train), None, rows_of(table, scored), repeat)
            table = split.train
        return split


@attrs.frozen(kw_only=True)
class SameFolds(Protocol):
    """The search gets every row, and the very folds and score that then judge its features."""

    score: Score = F1_OR_RAE
    repeats: int = 3

    def __call__(self, table: Labelled, repeat: int = 0) -> Split:
        if self.development:
            raise PrepkitError("This protocol has no test rows for --development to leave out.")
        X, y = table
        if not is_regression(table):
            y = (y == max(y.unique())).astype(int)
        kind = KFold if is_regression(table) else StratifiedKFold
        folds = kind(FOLDS, shuffle=True, random_state=repeat)
        settings = {"cv": folds, "scoring": make_scorer(self.score.of)}
        return Split((X, y), None, (X, y), repeat, settings)

    def judge(self, estimator: Any, split: Split) -> float:
        return cross_validated(estimator.model, estimator.features, split)


def cross_validated(model: Any, features: Array, split: Split) -> float:
    scores = cross_val_score(model, features, split.train[1], error_score="raise", **split.settings)
    return float(scores.mean())
