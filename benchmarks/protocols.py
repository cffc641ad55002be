"""Which rows a tool may use, which rows score it, by what score, and how many times."""

from collections.abc import Callable, Mapping
from typing import Any

import attrs
import numpy as np
import pandas as pd
from sklearn.metrics import accuracy_score, r2_score

from benchmarks.tables import Labelled, rows_of
from prepkit_core import Array


@attrs.frozen
class Split:
    train: Labelled
    validation: Labelled | None
    scored: Labelled
    repeat: int = 0
    settings: Mapping[str, Any] = attrs.Factory(dict)
    """The `cv` and `scoring` that a search must use, if the protocol dictates them."""


@attrs.frozen
class Score:
    name: str
    of: Callable[[pd.Series, Array], float]
    """Takes the truth and the predictions. Higher is better."""


ACCURACY = Score("accuracy", accuracy_score)
R2 = Score("R²", r2_score)


@attrs.frozen(kw_only=True)
class Protocol:
    score: Score = ACCURACY
    repeats: int = 1
    development: bool = False
    """Keep the test rows out of every role."""

    def __call__(self, table: Labelled, repeat: int = 0) -> Split:
        raise NotImplementedError

    def judge(self, estimator: Any, split: Split) -> float:
        X, y = split.scored
        return self.score.of(y, estimator.predict(X))


@attrs.frozen(kw_only=True)
class Fifths(Protocol):
    """DiffPrep's shuffle: the first fifth scores, and the next one may validate."""

    validates: bool
    missing: float = 0.0
    """The share of all feature cells to blank."""
    max_train_rows: int | None = None

    def __call__(self, table: Labelled, repeat: int = 0) -> Split:
        X, y = table
        if self.missing:
            ranks = np.random.default_rng(repeat).permutation(X.size).reshape(X.shape)
            table = X.mask(ranks < self.missing * X.size), y
        fifth = int(0.2 * len(y))
        order = np.random.RandomState(1).permutation(len(y))
        if self.development:
            order = order[fifth:]
        scored, validation, train = np.split(order, [fifth, (1 + self.validates) * fifth])
        return Split(
            train=rows_of(table, train[: self.max_train_rows]),
            validation=rows_of(table, validation) if self.validates else None,
            scored=rows_of(table, scored),
            repeat=repeat,
        )


PAPER = Fifths(validates=True)
EIGHTY_PERCENT = Fifths(validates=False)
