"""Which rows a tool may use, and which rows score it."""

from collections.abc import Callable

import attrs
import numpy as np

from benchmarks.tables import Labelled


@attrs.frozen
class Split:
    train: Labelled
    validation: Labelled | None
    scored: Labelled


Protocol = Callable[[Labelled], Split]


@attrs.frozen(kw_only=True)
class Fifths:
    """DiffPrep's shuffle: the first fifth scores, and the next one may validate."""

    validates: bool
    development: bool = False
    """Drop the test rows, so that every role moves one fifth along."""

    def __call__(self, table: Labelled) -> Split:
        X, y = table
        fifth = int(0.2 * len(y))
        order = np.random.RandomState(1).permutation(len(y))
        if self.development:
            order = order[fifth:]
        scored, validation, train = np.split(order, [fifth, (1 + self.validates) * fifth])
        return Split(
            train=(X.iloc[train], y.iloc[train]),
            validation=(X.iloc[validation], y.iloc[validation]) if self.validates else None,
            scored=(X.iloc[scored], y.iloc[scored]),
        )


PAPER = Fifths(validates=True)
EIGHTY_PERCENT = Fifths(validates=False)
