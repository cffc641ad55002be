"""The primitives that NumPy lacks. Operators that use them can still be exported."""

from collections.abc import Sequence

import numpy as np

from prepkit_core.arrays import Array


def level_index(block: Array, levels: Sequence[str | None]) -> Array:
    """Each category's position in `levels`, or `len(levels)` for any other."""
    if not isinstance(block, np.ndarray):
        return block.level_index(levels)
    import pandas as pd

    cells = block.ravel()
    codes, distinct = pd.factorize(_identities(cells) if cells.dtype == object else cells)
    examples = np.zeros(len(distinct) + 1, np.intp)  # The spare place is for NaN's code, -1.
    examples[codes] = np.arange(len(cells))
    positions = {level: position for position, level in enumerate(levels)}
    found = [positions.get(cell, len(levels)) for cell in cells[examples[:-1]].tolist()]
    index: Array = np.array([*found, len(levels)])[codes].reshape(block.shape)
    return index


def lookup(table: Array, index: Array) -> Array:
    """The table's entry at each index. `numpy.take` would hide the index from an export."""
    entries: Array = table.take(index) if isinstance(index, np.ndarray) else index.lookup(table)
    return entries


def is_missing(block: Array) -> Array:
    """Where a block of either kind has gaps."""
    gaps: Array
    if block.dtype != object:
        gaps = np.isnan(block)
    elif isinstance(block, np.ndarray):
        gaps = _identities(block) == id(None)
    else:
        gaps = np.equal(block, None)
    return gaps


def _identities(block: Array) -> Array:
    """Each cell's `id`. A column repeats a few objects, and numbers compare ten times as fast."""
    return np.frombuffer(block.tobytes(), np.uintp).reshape(block.shape)
