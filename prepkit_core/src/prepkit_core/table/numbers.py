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

from prepkit_core.table.cells import MISSING_LABELS, Cells

OTHER_MARK = {".": ",", ",": "."}

_PROBE_ROWS = 1_000
_UNIT = r"(?:(?:US|[ACR])?[$€£¥₹₩₽₺₪₫]|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|%)"
_SIGNS = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "INR": "₹"}
_DECORATED = re.compile(
    rf"(?P<sign>[-+]?)\s*(?:{_UNIT}\s*(?P<inner_sign>[-+]?))?(?P<bracket>\()?(?:{_UNIT}\s*)?"
    r"(?P<digits>[0-9.,](?:[0-9.,' ]*[0-9.,])?)(?P<exponent>[eE][-+]?[0-9]+)?"
    rf"\s*{_UNIT}?(?(bracket)\)\s*{_UNIT}?|(?P<last_sign>-?))"
)
_TYPOGRAPHY = str.maketrans("\N{MINUS SIGN}\u2019\u00a0\u202f\u2009", "-'   ") | {
    full_width: full_width - 0xFEE0 for full_width in range(0xFF04, 0xFF1A)
}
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
    with contextlib.suppress(OverflowError, TypeError, ValueError):
        if isinstance(cell, pd.Timedelta | np.timedelta64):
            return dict.fromkeys(OTHER_MARK, cell / np.timedelta64(1, "s"))
        if isinstance(cell, Real | Decimal | np.bool_):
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
            if "%" in match[0]:
                digits = f"{Decimal(digits + 'e-2'):f}"  # Dividing would be off in the last place.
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


def unit_of(cell: object) -> str:
    """The currency or percent sign in a number; empty if it has none."""
    found = isinstance(cell, str) and re.search(_UNIT, cell.translate(_TYPOGRAPHY))
    return _SIGNS.get(found[0], found[0]) if found else ""


def cast_numbers(text: pa.Array, mark: str = ".") -> np.ndarray | None:
    """The values of a text column in which every cell is a bare number or missing."""
    # Failing on a whole column of words is slow, so its first cells go first.
    if len(text) > _PROBE_ROWS and cast_numbers(text[:_PROBE_ROWS], mark) is None:
        return None
    if mark == ",":
        if pc.any(pc.match_substring(text, ".")).as_py():
            return None
        text = pc.replace_substring(text, ",", ".")
    with contextlib.suppress(pa.ArrowInvalid):
        return _cast(text)
    text = pc.utf8_trim_whitespace(text)
    with contextlib.suppress(pa.ArrowInvalid):
        return _cast(pc.if_else(pc.is_in(text, pa.array(MISSING_LABELS)), None, text))
    return None


def plain_numbers(text: pa.Array, mark: str) -> np.ndarray:
    """Read in bulk the cells that are only digits and this decimal mark; NaN for the others."""
    if (values := cast_numbers(text, mark)) is not None:
        return values
    plain = pc.match_substring_regex(text, rf"^-?\d+([{mark}]\d+)?([eE][-+]?\d+)?$")
    return _cast(pc.if_else(plain, pc.replace_substring(text, mark, "."), None))


def _cast(text: pa.Array) -> np.ndarray:
    return np.asarray(pc.cast(text, pa.float64()).to_numpy(zero_copy_only=False))
