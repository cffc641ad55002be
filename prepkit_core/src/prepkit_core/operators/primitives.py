"""The primitives that NumPy lacks. Operators that use them can still be exported."""

from collections.abc import Sequence
from itertools import repeat
from typing import Any

import numpy as np

from prepkit_core.arrays import Array


def level_index(block: Array, levels: Sequence[str | None]) -> Array:
    """Each category's position in `levels`, or `len(levels)` for any other."""
    if not isinstance(block, np.ndarray):
        return block.level_index(levels)
    positions = {level: position for position, level in enumerate(levels)}
    # Twice as fast as pandas' factorize, which hashes every string anew.
    found = map(positions.get, block.ravel().tolist(), repeat(len(levels)), strict=False)
    return np.fromiter(found, np.intp, block.size).reshape(block.shape)


def lookup(table: Array, index: Array) -> Array:
    """The table's entry at each index. `numpy.take` would hide the index from an export."""
    entries: Array = table.take(index) if isinstance(index, np.ndarray) else index.lookup(table)
    return entries


def is_missing(block: Array) -> Array:
    """Where a block of either kind has gaps."""
    nothing: Any = None
    gaps: Array = np.equal(block, nothing) if block.dtype == object else np.isnan(block)
    return gaps
