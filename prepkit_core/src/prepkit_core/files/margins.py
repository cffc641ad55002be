"""The rows around a table's data that describe it: units above, and totals below."""

import math
import re

import numpy as np
import pandas as pd

from prepkit_core.errors import PrepkitError
from prepkit_core.files.batches import Batches
from prepkit_core.table.cells import MISSING_LABELS, Cells, as_text, is_missing_value, map_cells
from prepkit_core.table.dates import date_readings
from prepkit_core.table.numbers import OTHER_MARK, cast_numbers, number_readings

NEARBY_ROWS = 20
_TOTAL = re.compile(r"\W*(grand )?(totals?|sum)\W*", re.IGNORECASE)
_UNIT = re.compile(r"[^\W\d]|[%‰°$€£¥#]")
_ROUNDING = 1e-3
_TERMS_BEYOND_CHANCE = 10


def starts_with_units(body: pd.DataFrame) -> bool:
    """Whether the first row has only words or signs such as kg and $, and those above numbers."""
    if len(body) < 3 or body.shape[1] < 2:
        return False
    head = body.iloc[:NEARBY_ROWS].to_numpy(dtype=object, na_value=None)
    labelled = False
    for first, *below in head.T:
        if first is None or str(first).strip() in MISSING_LABELS:
            continue
        values = [cell for cell in below if not is_missing_value(cell)]
        heads_values = bool(values) and all(map(_is_value, values))
        if _is_value(first) or first in below or not (heads_values or is_missing_value(first)):
            return False
        labelled |= heads_values and bool(_UNIT.search(str(first)))
    return labelled


def ends_with_totals(body: pd.DataFrame, read: Batches) -> bool:
    """Whether the last batch's last row holds a column's sum and says so, or mostly sums."""
    if len(body) < 3:
        return False
    tail = body.iloc[-NEARBY_ROWS:].to_numpy(dtype=object, na_value=None)
    labelled = any(isinstance(cell, str) and _TOTAL.fullmatch(cell) for cell in tail[-1])
    numbers = [position for position, cell in enumerate(tail[-1]) if number_readings(cell)]
    needed = 1 if labelled else max(1, len(numbers) / 2)
    # Whole columns are read only where the last rows leave a total possible.
    suspects = [at for at in numbers if labelled or _ends_with_largest(tail[:, at])]
    if len(suspects) < needed:
        return False
    terms = 2 if labelled else _TERMS_BEYOND_CHANCE
    totals = {at: number_readings(tail[-1, at]) for at in suspects}
    for mark in OTHER_MARK:
        open_totals = {at: its[mark] for at, its in totals.items() if its.get(mark)}
        for at, above in _sums_above(read, open_totals, mark, terms).items():
            if math.isclose(above, open_totals[at], rel_tol=_ROUNDING):
                del totals[at]
            elif labelled and math.isclose(above, 2 * open_totals[at], rel_tol=_ROUNDING):
                raise PrepkitError(
                    f"column {body.columns[at]!r} adds up to twice the total in the last row, so"
                    " other rows must be subtotals. Remove them."
                )
        if len(suspects) - len(totals) >= needed:
            return True
    return False


def _is_value(cell: object) -> bool:
    return bool(number_readings(cell) or date_readings(cell))


def _ends_with_largest(cells: np.ndarray) -> bool:
    """Over twice any above it, which a column that merely counts up is not."""
    last = max(map(abs, number_readings(cells[-1]).values()))
    above = (min(map(abs, number_readings(cell).values()), default=0) for cell in cells[:-1])
    return all(2 * size < last for size in above)


def _sums_above(
    read: Batches, totals: dict[int, float], mark: str, min_terms: int
) -> dict[int, float]:
    """For columns with enough terms, the sum of all cells but the last, which is in `totals`."""
    sums, terms = {at: -total for at, total in totals.items()}, dict.fromkeys(totals, -1)
    for body in read() if totals else ():
        for at in totals:
            values = _values(body.iloc[:, at].array, mark)
            with np.errstate(all="ignore"):
                sums[at] += float(np.nansum(values))
            terms[at] += int(np.count_nonzero(np.abs(values) > 0))
    return {at: total for at, total in sums.items() if terms[at] >= min_terms}


def _values(cells: Cells, mark: str) -> np.ndarray:
    text = as_text(cells) if cells.dtype == "str" else None
    if text is not None and (values := cast_numbers(text, mark)) is not None:
        return values
    return map_cells(cells, lambda cell: number_readings(cell).get(mark, 0.0), float)
