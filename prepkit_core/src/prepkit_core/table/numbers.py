"""The ways in which people write a number."""

import contextlib
import math
import re
from decimal import Decimal
from numbers import Real

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from prepkit_core.table.cells import Cells

OTHER_MARK = {".": ",", ",": "."}

_UNIT = r"(?:(?:US|[ACR])?[$€£¥₹₩₽₺₪₫]|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|%)"
_DECORATED = re.compile(
    rf"(?P<sign>[-+]?)\s*(?:{_UNIT}\s*(?P<inner_sign>[-+]?))?(?P<bracket>\()?(?:{_UNIT}\s*)?"
    r"(?P<digits>[0-9.,](?:[0-9.,' ]*[0-9.,])?)(?P<exponent>[eE][-+]?[0-9]+)?"
    rf"\s*{_UNIT}?(?(bracket)\)\s*{_UNIT}?|(?P<last_sign>-?))"
)
_TYPOGRAPHY = str.maketrans("\N{MINUS SIGN}\u2019\u00a0\u202f\u2009", "-'   ")
_DIGITS = {
    mark: re.compile(
        rf"(?=.*\d)(?:\d*|[1-9]\d{{0,2}}([{group}' ])(?:\d\d\1)*\d{{3}}(?:\1\d{{3}})*)"
        rf"(?:[{mark}]\d*)?"
    )
    for mark, group in OTHER_MARK.items()
}
_WORDS = {"true": 1.0, "false": 0.0} | {
    sign + word: math.inf for sign in ("", "+", "-") for word in ("inf", "infinity")
}


def number_readings(cell: object) -> dict[str, float]:
    """A cell's value under each decimal mark that can read it; empty if it is not a number."""
    if isinstance(cell, str):
        return _text_readings(cell.strip())
    if isinstance(cell, pd.Timedelta | np.timedelta64):
        return dict.fromkeys(OTHER_MARK, cell / np.timedelta64(1, "s"))
    if isinstance(cell, Real | Decimal | np.bool_):
        with contextlib.suppress(OverflowError):
            return dict.fromkeys(OTHER_MARK, float(cell))
    return {}


def _text_readings(text: str) -> dict[str, float]:
    match = _DECORATED.fullmatch(text if text.isascii() else text.translate(_TYPOGRAPHY))
    if match is None:
        word = text.lower()
        return dict.fromkeys(OTHER_MARK, _WORDS[word]) if word in _WORDS else {}
    negative = match["bracket"] or "-" in match.group("sign", "inner_sign", "last_sign")
    readings = {}
    for mark, pattern in _DIGITS.items():
        if grouping := pattern.fullmatch(match["digits"]):
            if grouping[1] and match["exponent"]:
                continue
            digits = match["digits"].replace(grouping[1] or " ", "").replace(mark, ".")
            value = float(digits + (match["exponent"] or ""))
            readings[mark] = -value if negative else value
    return readings


def native_numbers(cells: Cells) -> np.ndarray | None:
    """The values of a column that already has a numeric type, without a copy if possible."""
    if cells.dtype.kind == "m":
        return np.asarray(pd.TimedeltaIndex(cells) / np.timedelta64(1, "s"), dtype=np.float64)
    if cells.dtype.kind not in "biuf":
        return None
    if isinstance(cells, np.ndarray):
        return cells.astype(np.float64, copy=False)
    return np.asarray(cells.to_numpy(dtype=np.float64, na_value=np.nan))


def cast_numbers(text: pa.Array) -> np.ndarray | None:
    """The values of a text column in which every cell is written as a program would write it."""
    try:
        pc.cast(text[:100], pa.float64())  # Failing on a whole column of words is slow.
        return np.asarray(pc.cast(text, pa.float64()).to_numpy(zero_copy_only=False))
    except pa.ArrowInvalid:
        return None


def plain_numbers(text: pa.Array, mark: str) -> np.ndarray:
    """Read in bulk the cells that are only digits and this decimal mark; NaN for the others."""
    if mark == "." and (values := cast_numbers(text)) is not None:
        return values
    text = pc.utf8_trim_whitespace(text)
    plain = pc.match_substring_regex(text, rf"^-?\d+([{mark}]\d+)?([eE][-+]?\d+)?$")
    text = pc.if_else(plain, pc.replace_substring(text, mark, "."), None)
    return np.asarray(pc.cast(text, pa.float64()).to_numpy(zero_copy_only=False))
