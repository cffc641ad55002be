"""The decimal mark and date order that a file shows, which settle its doubtful cells.

They travel in the frame's `attrs`, so that any of its rows or columns reads as the whole does.
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from prepkit_core.table.cells import is_missing_value, sample_of
from prepkit_core.table.dates import ORDERS, date_readings
from prepkit_core.table.names import fold_case
from prepkit_core.table.numbers import OTHER_MARK, number_readings

_KEY = "conventions"
_MAX_WITNESSES = 5  # pandas copies `attrs` with every column that is taken.
_TELLING = re.compile(r"\d[-/.,]\d")


def note_conventions(frame: pd.DataFrame) -> None:
    """Record what a sample of the rows shows, with the first few columns that show it."""
    witnesses: dict[str, list[str]] = {}
    sample = sample_of(frame).select_dtypes(["str", object])
    for name, cells in zip(sample.columns, sample.to_numpy().T, strict=True):
        text = [cell for cell in cells if isinstance(cell, str)]
        if _TELLING.search(" ".join(text)):
            settled = [rule for rule, names in witnesses.items() if len(names) == _MAX_WITNESSES]
            for rule in _further_rule(text, settled):
                witnesses.setdefault(rule, []).append(fold_case(name))
    if frame.attrs.get("separator") == ";" and witnesses.keys().isdisjoint(OTHER_MARK):
        # Semicolons often go with decimal commas, so either mark may be meant.
        witnesses |= {mark: [] for mark in OTHER_MARK}
    frame.attrs[_KEY] = witnesses


def conventions_of(data: Any) -> Mapping[str, Sequence[str]]:
    """The marks and orders shown by the file behind a frame or column, with their witnesses."""
    return data.attrs.get(_KEY, {}) if isinstance(data, pd.DataFrame | pd.Series) else {}


def shown_by(names: Iterable[str], conventions: Mapping[str, Sequence[str]]) -> frozenset[str]:
    """The marks and orders that any of these columns shows."""
    folded = set(map(fold_case, names))
    return frozenset(rule for rule, its in conventions.items() if not folded.isdisjoint(its))


def _further_rule(text: Sequence[str], shown: Collection[str]) -> set[str]:
    """The only rule that reads all of these cells, unless it has been shown already."""
    for read, all_rules in ((number_readings, OTHER_MARK), (date_readings, ORDERS)):
        rules = set(all_rules)
        for cell in text:
            if not is_missing_value(cell):
                rules.intersection_update(read(cell))
            if rules.issubset(shown):
                break
        else:
            return rules if len(rules) == 1 else set()
    return set()
