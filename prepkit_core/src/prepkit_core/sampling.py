"""A seeded sample of a table that passes by in batches, for a fit that cannot hold it all."""

import contextlib
from collections.abc import Iterable

import attrs
import numpy as np
import pandas as pd

from prepkit_core.arrays import Array
from prepkit_core.errors import PrepkitError
from prepkit_core.files.batches import joined
from prepkit_core.table import read_target
from prepkit_core.table.cells import map_cells
from prepkit_core.table.labels import fold, label_of
from prepkit_core.table.source import as_cells
from prepkit_core.table.target import MAX_CLASSES

MAX_CELLS = 60_000_000
ROWS_PER_CLASS = 10
# No group takes up more than one such part of the sample, so that there are groups to split.
LEAST_GROUPS = 10


def row_limit(width: int) -> int:
    return MAX_CELLS // max(width, 1)


def sample_note(drawn: int, total: int) -> str:
    return f"Only a random sample of {drawn:,} of the {total:,} rows was used."


@attrs.frozen(kw_only=True)
class Sampling:
    """Each row or group gets a random key and the lowest keys win, however the batches fall."""

    target: str
    group: str | None = None
    task: str | None = None
    from_file: bool = False
    max_rows: int
    seed: int

    def draw(self, batches: Iterable[pd.DataFrame]) -> tuple[pd.DataFrame, int]:
        """The rows in order, and how many there were. Batches are indexed by rows' positions."""
        reservoir, waiting, total = _Reservoir(self), [], 0
        for batch in batches:
            waiting.append(batch)
            total += len(batch)
            while waiting and total > self.max_rows:
                reservoir.add(waiting.pop(0))
        return joined(waiting) if waiting else reservoir.result(), total


class _Reservoir:
    def __init__(self, sampling: Sampling) -> None:
        self.sampling = sampling
        self.rng = np.random.default_rng(sampling.seed)
        self.parts: list[pd.DataFrame] = []
        self.keys: list[pd.DataFrame] = []
        self.bar = np.inf
        """No group with a higher key can get in any more."""
        self.spare: tuple[pd.DataFrame, pd.DataFrame] | None = None
        """A few rows of each class, with their keys."""
        self.may_be_classes = sampling.task != "regression"

    def add(self, batch: pd.DataFrame) -> None:
        sampling = self.sampling
        keys = pd.DataFrame({"row": self.rng.random(len(batch))}, batch.index)
        keys["group"] = keys["row"] if sampling.group is None else self._keys(batch[sampling.group])
        if self.may_be_classes:
            self._keep_classes(batch, keys.assign(label=self._keys(batch[sampling.target])))
        hopeful = keys["group"].to_numpy() < self.bar
        self.parts.append(batch[hopeful])
        self.keys.append(keys[hopeful])
        if sum(map(len, self.keys)) > 1.25 * sampling.max_rows:
            self._thin()

    def result(self) -> pd.DataFrame:
        self._thin()
        sample = joined(self.parts)
        self.parts.clear()
        if self.spare is None:
            return sample
        sampling, (spare, keys) = self.sampling, self.spare
        counts = pd.Series(self._keys(sample[sampling.target])).value_counts()
        scarce = keys.index[~keys["label"].isin(counts.index[counts >= ROWS_PER_CLASS])]
        extra = spare.loc[scarce.difference(sample.index)]
        if not len(extra):
            return sample
        cells = joined([sample[[sampling.target]], extra[[sampling.target]]])[sampling.target]
        # A faulty target is reported by the fit. A number's rare values must stay rare.
        with contextlib.suppress(PrepkitError):
            if not read_target(cells, sampling.task, from_file=sampling.from_file)[0].n_classes:
                return sample
        return joined([sample, extra]).sort_index()

    def _keys(self, cells: pd.Series) -> Array:
        """From 0 to 1, and the same for every spelling of a label."""
        labels = map_cells(as_cells(cells), lambda cell: fold(label_of(cell) or ""), object)
        keys: Array = pd.util.hash_array(labels, hash_key=f"{self.sampling.seed:016}") / 2.0**64
        return keys

    def _keep_classes(self, batch: pd.DataFrame, keys: pd.DataFrame) -> None:
        earlier = [self.spare] if self.spare else []
        keys = pd.concat([*(its for _, its in earlier), keys]).sort_values("row")
        if keys["label"].nunique() > MAX_CLASSES + 1:
            self.may_be_classes, self.spare = False, None
            return
        keys = keys.groupby("label").head(ROWS_PER_CLASS)
        parts = [*(rows for rows, _ in earlier), batch]
        self.spare = joined([part[part.index.isin(keys.index)] for part in parts]), keys

    def _thin(self) -> None:
        limit, keys = self.sampling.max_rows, pd.concat(self.keys)
        if self.sampling.group is not None:
            keys = keys.sort_values("row").groupby("group").head(max(limit // LEAST_GROUPS, 1))
        if len(keys) > limit:
            self.bar = np.partition(keys["group"].to_numpy(), limit)[limit]
            keys = keys[keys["group"] < self.bar]
        keys = keys.sort_index()
        self.keys = [keys]
        for place, part in enumerate(self.parts):
            self.parts[place] = part[keys.index.get_indexer(part.index) >= 0]
        self.parts[1:] = filter(len, self.parts[1:])
