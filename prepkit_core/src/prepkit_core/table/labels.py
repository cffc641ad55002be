"""One spelling for each category, whichever type or format it came in."""

import re
import unicodedata
from collections import Counter
from datetime import timedelta

import numpy as np
import pandas as pd

from prepkit_core.table.cells import MISSING_LABELS, is_null
from prepkit_core.table.names import fold_case

MAX_KNOWN_LABELS = 1_000
MAX_KNOWN_LENGTH = 200

_WHOLE = re.compile(r"(-?[0-9]+)\.0+")
_NUMERAL = re.compile(r"\+?(-?)0*([0-9]+)(?:[.,]([0-9]*?)0*)?")
_BOOLEANS = {"true": "True", "false": "False"}


def label_of(cell: object, verbatim: bool = False) -> str | None:
    """A cell as a label, or None if it is missing. With `verbatim`, only blanks are missing."""
    if isinstance(cell, str):
        text = unicodedata.normalize("NFC", cell.strip())
    elif is_null(cell):
        return None
    elif isinstance(cell, float | np.floating):
        return str(int(cell) if cell.is_integer() else float(cell))
    elif isinstance(cell, timedelta | np.timedelta64):
        return str(pd.Timedelta(cell))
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


def known_labels(labels: np.ndarray) -> tuple[str, ...]:
    """The commonest labels that another spelling can be matched to without doubt."""
    codes, uniques = pd.factorize(labels)
    by_frequency = uniques[np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")]
    spellings = Counter(map(fold, uniques))
    return tuple(
        sorted(
            label
            for label in by_frequency[:MAX_KNOWN_LABELS]
            if spellings[fold(label)] == 1 and len(label) <= MAX_KNOWN_LENGTH
        )
    )
