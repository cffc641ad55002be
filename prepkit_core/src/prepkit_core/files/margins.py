"""The rows around a table's data that describe it: units above, and totals below."""

import math
import re

import numpy as np
import pandas as pd

from prepkit_core.table.cells import MISSING_LABELS, Cells, is_missing_value, map_cells
from prepkit_core.table.dates import date_readings
from prepkit_core.table.numbers import OTHER_MARK, number_readings

_NEARBY_ROWS = 20
_TOTAL = re.compile(r"\W*(grand )?(totals?|sum)\W*", re.IGNORECASE)
_ROUNDING = 1e-3
_TERMS_BEYOND_CHANCE = 10


def starts_with_units(body: pd.DataFrame) -> bool:
    """Whether the first row has only words or signs such as kg and $, and those above numbers."""
    if len(body) < 3 or body.shape[1] < 2:
        return False
    head = body.iloc[:_NEARBY_ROWS].to_numpy(dtype=object, na_value=None)
    labelled = False
    for first, *below in head.T:
        if first is None or str(first).strip() in MISSING_LABELS:
            continue
        values = [cell for cell in below if not is_missing_value(cell)]
        heads_values = bool(values) and all(map(_is_value, values))
        if _is_value(first) or first in below or not (heads_values or is_missing_value(first)):
            return False
        labelled = True
    return labelled


def ends_with_totals(body: pd.DataFrame) -> bool:
    """Whether the last row holds a column's sum and says so, or holds mostly sums."""
    if len(body) < 3:
        return False
    tail = body.iloc[-_NEARBY_ROWS:].to_numpy(dtype=object, na_value=None)
    labelled = any(isinstance(cell, str) and _TOTAL.fullmatch(cell) for cell in tail[-1])
    numbers = [position for position, cell in enumerate(tail[-1]) if number_readings(cell)]
    needed = 1 if labelled else max(1, len(numbers) / 2)
    # Whole columns are read only where the last rows leave a total possible.
    suspects = [at for at in numbers if labelled or _ends_with_largest(tail[:, at])]
    if len(suspects) < needed:
        return False
    terms = 2 if labelled else _TERMS_BEYOND_CHANCE
    return sum(_ends_with_sum(body.iloc[:, at].array, terms) for at in suspects) >= needed


def _is_value(cell: object) -> bool:
    return bool(number_readings(cell) or date_readings(cell))


def _ends_with_largest(cells: np.ndarray) -> bool:
    """Over twice any above it, which a column that merely counts up is not."""
    last = max(map(abs, number_readings(cells[-1]).values()))
    above = (min(map(abs, number_readings(cell).values()), default=0) for cell in cells[:-1])
    return all(2 * size < last for size in above)


def _ends_with_sum(cells: Cells, min_terms: int) -> bool:
    readings = map_cells(cells, number_readings, object)
    for mark in OTHER_MARK:
        *terms, last = (reading.get(mark, 0.0) for reading in readings)
        adds_up = math.isclose(sum(terms), last, rel_tol=_ROUNDING)
        if adds_up and 0 < abs(last) < math.inf and np.count_nonzero(terms) >= min_terms:
            return True
    return False
