"""Recognize the rows that a recipe was fitted on, without storing them."""

import base64
import hashlib
import math
from typing import Any

import numpy as np
import pandas as pd

from prepkit_core.arrays import Array
from prepkit_core.table import Table

# So few that one in nine other rows matches too: many rows give a verdict, but no single one.
_BITS_PER_ROW = 8
_FALSE_ALARMS = 1e-6
_MAX_JUDGED_ROWS = 2_000_000


def trace(whole: Table, fitted: Table, columns: list[str]) -> dict[str, Any]:
    """A digest of the whole table, and a Bloom filter of its fitted rows."""
    hashes, counts = np.unique(_row_hashes(fitted, columns), return_counts=True)
    bits = np.zeros(_BITS_PER_ROW * len(hashes), bool)
    bits[hashes % len(bits)] = True
    # New rows repeat fitted ones about as often as those repeat each other (Good-Turing).
    repeated = int(counts[counts > 1].sum())
    repeats = min(1, (repeated + 3 * math.sqrt(repeated) + 3) / fitted.n_rows)
    return {
        "digest": _digest(int(_row_hashes(whole, columns).sum())),
        "filter": base64.b64encode(np.packbits(bits).tobytes()).decode(),
        "chance": float(repeats + (1 - repeats) * bits.mean()),
    }


class Recognizer:
    """Compares a table that passes by in batches with a stored `trace`, in bounded memory."""

    def __init__(self, stored: dict[str, Any], columns: list[str]) -> None:
        self.stored, self.columns = stored, columns
        self.total = 0
        self.lowest: Array = np.empty(0, np.uint64)
        """The lowest distinct hashes, which are a random sample of the distinct rows."""

    def add(self, table: Table) -> None:
        hashes = _row_hashes(table, self.columns)
        self.total += int(hashes.sum())
        # A stable sort merges the two sorted runs in one pass.
        merged = np.sort(np.concatenate([self.lowest, np.sort(hashes)]), kind="stable")
        self.lowest = merged[np.r_[True, merged[1:] != merged[:-1]]][:_MAX_JUDGED_ROWS]

    def recognizes(self) -> bool:
        """Whether this is the same table, or more of its rows match than chance explains."""
        if self.stored["digest"] == _digest(self.total):
            return True
        bits = np.unpackbits(np.frombuffer(base64.b64decode(self.stored["filter"]), np.uint8))
        matches = bits[self.lowest % len(bits)]
        share, chance = matches.mean(), self.stored["chance"]
        if share <= chance:
            return False
        # Chernoff's bound on the binomial tail.
        sides = ((share, chance), (1 - share, 1 - chance))
        divergence = sum(seen * math.log(seen / expected) for seen, expected in sides if seen)
        return math.exp(-len(matches) * divergence) < _FALSE_ALARMS


def _row_hashes(table: Table, columns: list[str]) -> Array:
    frame = pd.DataFrame({name: table.columns[name] for name in columns}, copy=False)
    hashes: Array = pd.util.hash_pandas_object(frame, index=False).to_numpy()
    return hashes


def _digest(sum_of_hashes: int) -> str:
    """A sum depends neither on the rows' order nor on their batches."""
    return hashlib.sha256((sum_of_hashes % 2**64).to_bytes(8)).hexdigest()
