"""Operators that take a number from a date, which is held as seconds since 1970 in UTC."""

from collections.abc import Callable

import attrs
import numpy as np

from prepkit_core import Array, FitContext, Kind, Operator, State, as_operator

DAY = 86_400


@attrs.frozen(kw_only=True)
class Elapsed(Operator):
    accepts: tuple[Kind, ...] = ("date",)

    def fit(self, block: Array, context: FitContext) -> State:
        return {"start": np.nan_to_num(np.fmin.reduce(block, axis=0))}

    def transform(self, state: State, block: Array) -> Array:
        days: Array = (block - state["start"]) / DAY
        return days


def _remainder(values: Array, divisor: int) -> Array:
    remainder: Array = values - divisor * np.floor(values / divisor)
    return remainder


def _since_march(seconds: Array) -> tuple[Array, Array]:
    """Days and whole months since 1 March. Arithmetic alone, so that any engine can repeat it."""
    day = _remainder(np.floor(seconds / DAY) + 719_468, 146_097)
    leaps = np.floor(day / 1_460) - np.floor(day / 36_524) + np.floor(day / 146_096)
    year = np.floor((day - leaps) / 365)
    day_of_year = day - (365 * year + np.floor(year / 4) - np.floor(year / 100))
    return day_of_year, np.floor((5 * day_of_year + 2) / 153)


def month(seconds: Array) -> Array:
    return _remainder(_since_march(seconds)[1] + 2, 12) + 1


def day(seconds: Array) -> Array:
    days, months = _since_march(seconds)
    day_of_month: Array = days - np.floor((153 * months + 2) / 5) + 1
    return day_of_month


def weekday(seconds: Array) -> Array:
    return _remainder(np.floor(seconds / DAY) + 3, 7)


def hour(seconds: Array) -> Array:
    return _remainder(np.floor(seconds / 3_600), 24)


_PARTS: dict[Callable[[Array], Array], str] = {
    month: "month",
    day: "day of the month",
    weekday: "weekday (Monday is 0)",
    hour: "hour",
}
DATE_PARTS = [
    Elapsed(name="elapsed", words="count the days since the first date"),
    *(
        as_operator(f, f.__name__, accepts=("date",), words=f"take the {w}")
        for f, w in _PARTS.items()
    ),
]
