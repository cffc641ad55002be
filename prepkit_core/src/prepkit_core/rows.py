"""Labelled rows, and the ways of dividing them that respect classes, groups and time."""

import attrs
import numpy as np

from prepkit_core.arrays import Array
from prepkit_core.table import Table, Target

Split = tuple[Array, Array]


@attrs.frozen(eq=False)
class Rows:
    table: Table
    target: Target
    weights: Array | None = None
    groups: Array | None = None
    """Integer codes. Rows of one group are never on both sides of a split."""
    times: Array | None = None
    """Numbers. A split never trains on rows later than those it scores."""

    def __len__(self) -> int:
        return self.table.n_rows

    def take(self, index: Array) -> Rows:
        extras = (None if v is None else v[index] for v in (self.weights, self.groups, self.times))
        return Rows(self.table.take(index), self.target.take(index), *extras)

    def view(self, index: Array) -> Rows:
        """`take`, for rows that are read once or twice and are too many to copy."""
        return attrs.evolve(self.only().take(index), table=self.table.view(index))

    def only(self, *columns: str) -> Rows:
        """The same rows with fewer columns, which makes `take` cheap."""
        table = Table(
            {name: self.table.columns[name] for name in columns},
            {name: self.table.kinds[name] for name in columns},
            len(self),
        )
        return attrs.evolve(self, table=table)

    def followed_by(self, other: Rows) -> Rows:
        """These rows, then those of `other`: of mean weight, later, and in groups of their own."""
        columns = {
            n: np.concatenate([v, other.table.columns[n]]) for n, v in self.table.columns.items()
        }
        target = np.concatenate([self.target.values, other.target.values])
        ones = np.ones(len(other), int)
        return Rows(
            Table(columns, self.table.kinds, len(target)),
            Target(target, self.target.classes),
            None if self.weights is None else np.r_[self.weights, ones * self.weights.mean()],
            None if self.groups is None else np.r_[self.groups, self.groups.max() + ones.cumsum()],
            None if self.times is None else np.r_[self.times, self.times.max() + ones],
        )

    def positions(self, seed: int) -> Array:
        """A place from 0 to 1 for each row, such that any interval is a fair part of the rows."""
        rng = np.random.default_rng(seed)
        if self.times is None and self.groups is None:
            classes = self.target.values if self.target.n_classes else np.zeros(len(self), int)
            order = rng.permutation(len(self))
            order = order[np.argsort(classes[order].astype(np.int16), kind="stable")]
            sizes = np.bincount(classes)
            sorted_classes = classes[order]
            rank = np.arange(len(self)) - (np.cumsum(sizes) - sizes)[sorted_classes]
            places = np.empty(len(self))
            places[order] = (rank + rng.random(len(sizes))[sorted_classes]) / sizes[sorted_classes]
            return places
        if self.times is not None:
            keys = self.times
        elif self.groups is not None:
            keys = rng.permutation(self.groups.max() + 1)[self.groups]
        _, block, sizes = np.unique(keys, return_inverse=True, return_counts=True)
        middles: Array = ((np.cumsum(sizes) - sizes / 2) / len(self))[block]
        return middles

    def splits(self, places: Array, start: float, stop: float) -> list[Split]:
        """Score the rows in an interval of `positions`; train on all that may inform them.

        That is one split, unless groups last so long that the scored ones hold most earlier rows.
        Then each half of those groups is scored in turn, and the other half's past trains.
        """
        scored = (places >= start) & (places < stop)
        known = ~scored if self.times is None else places < start
        if self.times is None or self.groups is None:
            return [(np.flatnonzero(known), np.flatnonzero(scored))]
        present = np.unique(self.groups[scored])
        past = np.bincount(self.groups[known], minlength=self.groups.max() + 1)[present]
        parts = [present]
        if len(present) > 1 and past.sum() > known.sum() / 2:
            by_size = present[np.argsort(past, kind="stable")]
            parts = [by_size[::2], by_size[1::2]]
        members = (np.isin(self.groups, part) for part in parts)
        return [(np.flatnonzero(known & ~own), np.flatnonzero(scored & own)) for own in members]

    def folds(self, count: int, seed: int) -> list[Split]:
        """Splits that score each row once. In time order, the first has nothing to train on."""
        places = self.positions(seed)
        return [
            (train, scored)
            for k in range(count)
            for train, scored in self.splits(places, k / count, (k + 1) / count)
            if len(scored)
        ]

    def sample(self, size: int, seed: int) -> Array:
        """About `size` rows in their order, with at least a few of every class."""
        if len(self) <= size:
            return np.arange(len(self))
        places = attrs.evolve(self, groups=None, times=None).positions(seed)
        share: Array | float = size / len(self)
        if self.target.n_classes:
            share = np.maximum(share, 10 / np.bincount(self.target.values)[self.target.values])
        return np.flatnonzero(places < share)
