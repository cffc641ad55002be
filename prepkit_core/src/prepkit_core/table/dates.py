"""The ways in which people write a date."""

import contextlib
import re
from datetime import UTC, date, datetime, time

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from prepkit_core.table.cells import Cells

ORDERS = ("dmy", "mdy", "ymd")

_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    name[:length]: str(number)
    for number, name in enumerate(_MONTH_NAMES.split(), start=1)
    for length in (3, 4, None)
}
_FIELD = r"(\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?"
_DATE = re.compile(
    rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?{_FIELD}([-/.]|[.,]? ){_FIELD}([-/.]|[.,]? )"
    rf"{_FIELD}(?:(?:t|,? )(?P<hour>\d\d?):(?P<rest>\d\d(?::\d\d(?:[.,]\d+)?)?)"
    r" ?(?P<half>[ap]m)? ?(?:z|utc|gmt)?(?P<offset>[-+]\d\d(?::?\d\d)?)?)?",
    re.ASCII,
)
_LAST_SHORT_YEAR = 68  # As in POSIX: 68 is 2068 and 69 is 1969.
_YEAR_2040 = 2_208_988_800
_SERIAL_1970, _SERIAL_2100, _SERIAL_10000 = 25_569, 73_051, 2_958_466


def date_readings(cell: object) -> dict[str, float]:
    """A cell's seconds since 1970 under each field order that can read it; empty if none can."""
    if isinstance(cell, str):
        return _text_readings(" ".join(cell.lower().split()))
    if isinstance(cell, pd.Period):
        cell = cell.start_time
    if isinstance(cell, np.datetime64):
        cell = pd.Timestamp(cell)
    return dict.fromkeys(ORDERS, _seconds(cell)) if isinstance(cell, date) else {}


def formatted_date(text: str, date_format: str) -> float | None:
    """Read a date by a `strptime` format."""
    try:
        return _seconds(datetime.strptime(text, date_format))
    except ValueError, re.error:
        return None


def serial_date(days: float, declared: bool) -> float | None:
    """Read a spreadsheet's count of days. Unless declared, a small one may count from elsewhere."""
    low, high = (1, _SERIAL_10000) if declared else (_SERIAL_1970, _SERIAL_2100)
    return round((days - _SERIAL_1970) * 86_400, 3) if low <= days < high else None


def century_is_unclear(cell: object, seconds: float) -> bool:
    """Whether a year of two digits, such as 55, was read as one far in the future."""
    return seconds >= _YEAR_2040 and not re.search(r"\d{4}", str(cell))


def _seconds(moment: date) -> float:
    if not isinstance(moment, datetime):
        moment = datetime.combine(moment, time())
    in_utc = moment.tzinfo or isinstance(moment, pd.Timestamp)
    return (moment if in_utc else moment.replace(tzinfo=UTC)).timestamp()


def _text_readings(text: str) -> dict[str, float]:
    match = _DATE.fullmatch(text)
    if match is None:
        return {}
    first, separator, second, last_separator, third = match.groups()[:5]
    fields = (first, second, third)
    if first in _MONTHS or second in _MONTHS:
        only = "mdy" if first in _MONTHS else "ymd" if len(first) == 4 else "dmy"
    elif separator != last_separator or separator == " ":
        return {}
    elif len(first) == 4:
        only = "ymd"
    elif separator == "." and len(third) == 2 and len(first + second) < 4:
        return {}  # 1.2.10 is a version.
    else:
        orders = ORDERS if separator == "-" and len(third) == 2 else ORDERS[:2]
        readings = {order: _assemble(fields, order, match) for order in orders}
        return {order: value for order, value in readings.items() if value is not None}
    value = _assemble(fields, only, match)
    return {} if value is None else dict.fromkeys(ORDERS, value)


def _assemble(fields: tuple[str, ...], order: str, match: re.Match[str]) -> float | None:
    year, month, day = (fields[order.index(letter)] for letter in "ymd")
    hour = int(match["hour"] or 0)
    if match["half"]:
        hour = hour % 12 + 12 * (match["half"] == "pm")
    with contextlib.suppress(ValueError, OverflowError):
        if len(year) == 2:
            year = ("20" if int(year) <= _LAST_SHORT_YEAR else "19") + year
        clock = f"{hour:02}:{match['rest'] or '00'}{match['offset'] or ''}"
        iso = f"{year}-{_MONTHS.get(month, month):0>2}-{day:0>2}T{clock}"
        return _seconds(datetime.fromisoformat(iso))
    return None


def native_dates(cells: Cells) -> np.ndarray | None:
    """The values of a column that already has a date type."""
    if cells.dtype.kind != "M":
        return None
    moments = pd.DatetimeIndex(cells).as_unit("us")
    seconds: np.ndarray = np.where(moments.isna(), np.nan, moments.asi8 / 1e6)
    return seconds


def plain_dates(text: pa.Array) -> np.ndarray:
    """Read in bulk the cells that are ISO dates without a zone; NaN for the others."""
    iso = r"^[1-9]\d{3}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d{1,6})?)?)?$"
    try:
        moments = pc.if_else(pc.match_substring_regex(text, iso), text, None).cast("timestamp[us]")
    except pa.ArrowInvalid:  # A day that does not exist: the cell-by-cell reading names it.
        return np.full(len(text), np.nan)
    return np.asarray(moments.cast(pa.int64()).to_numpy(zero_copy_only=False) / 1e6)
