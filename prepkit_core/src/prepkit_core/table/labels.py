"""One spelling for each category, whichever type or format it came in."""

import re
import unicodedata
from datetime import timedelta

import numpy as np
import pandas as pd

from prepkit_core.table.cells import MISSING_LABELS, is_null
from prepkit_core.table.names import fold_case

MAX_KNOWN_LABELS = 1_000
MAX_KNOWN_LENGTH = 200

_WHOLE = re.compile(r"(-?[0-9]+)\.0+")
_NUMERAL = re.compile(r"\+?(-?)0*([0-9]+)(?:[.,]([0-9]*?)0*)?")
_WORD = re.compile(r"[^\W\d_]{3}")
_BOOLEANS = {"true": "True", "false": "False"}


def label_of(cell: object, verbatim: bool = False) -> str | None:
    """A cell as a label, or None if it is missing. With `verbatim`, only blanks are missing."""
    if isinstance(cell, str):
        text = unicodedata.normalize("NFC", cell.strip())
    elif is_null(cell):
        return None
    elif isinstance(cell, float | np.floating):
        return str(int(cell) if float(cell).is_integer() else float(cell))
    elif isinstance(cell, timedelta | np.timedelta64):
        try:
            return str(pd.Timedelta(cell))
        except ValueError:  # Months, or more days than pandas holds.
            return str(cell)
    elif isinstance(cell, bytes):
        text = cell.decode(errors="backslashreplace").strip()
    elif isinstance(cell, pd.Timestamp | np.datetime64):
        text = str(pd.Timestamp(cell)).removesuffix(" 00:00:00")
    else:
        text = str(cell)
    if not text or (text in MISSING_LABELS and not verbatim):
        return None
    if text[-1] == "0" and (whole := _WHOLE.fullmatch(text)):
        return whole[1]
    return _BOOLEANS.get(text.lower(), text)


def fold(label: str) -> str:
    """What stays of a label when its letter case or its padding with zeros changes."""
    if len(label) < 40 and (numeral := _NUMERAL.fullmatch(label)):
        return f"{numeral[1]}{numeral[2]}.{numeral[3] or ''}"
    return fold_case(label)


def known_labels(labels: np.ndarray, keep_case: bool) -> tuple[tuple[str, ...], bool]:
    """The commonest labels that other spellings can be matched to, and whether some here are."""
    codes, uniques = pd.factorize(labels)
    spellings: dict[str, list[str]] = {}
    for label in uniques[np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")]:
        spellings.setdefault(fold(label), []).append(label)
    clashes = [group for group in spellings.values() if len(group) > 1]
    merges = not keep_case and _differ_by_carelessness(clashes)
    commonest = list(spellings.values())[:MAX_KNOWN_LABELS]
    known = (group[0] for group in commonest if merges or len(group) == 1)
    return tuple(sorted(label for label in known if len(label) <= MAX_KNOWN_LENGTH)), merges


def _differ_by_carelessness(clashes: list[list[str]]) -> bool:
    """As Paris and PARIS do. In short codes (a, A) and keys (xQ, Xq), case carries meaning."""
    return any(_WORD.search(group[0]) for group in clashes) and all(
        label in (usual.lower(), usual.upper(), usual.title(), usual.capitalize())
        for usual, *others in clashes
        for label in others
    )
