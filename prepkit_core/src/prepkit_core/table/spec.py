"""How one column is read: its kind, and the spelling rules that were decided at fit."""

import functools
import math
from typing import Any, get_args

import attrs
import numpy as np
import pyarrow.compute as pc
from attrs.validators import deep_iterable, in_, instance_of, optional

from prepkit_core.errors import PrepkitError
from prepkit_core.table.cells import (
    MISSING_LABELS,
    Cells,
    as_text,
    factorize,
    is_missing_value,
    map_cells,
    narrow,
)
from prepkit_core.table.dates import (
    ORDERS,
    century_is_unclear,
    date_readings,
    formatted_date,
    native_dates,
    plain_dates,
    serial_date,
)
from prepkit_core.table.labels import fold, label_of
from prepkit_core.table.numbers import (
    OTHER_MARK,
    native_numbers,
    number_readings,
    plain_numbers,
    unit_of,
)
from prepkit_core.table.table import Kind

_FAR_ABOVE_TYPICAL = 20


@attrs.frozen
class ColumnSpec:
    """A column's name, kind and parsing rules.

    Attributes:
        decimal: The decimal mark, which settles a cell such as 1,234.
        grouped: Whether the other mark is known to separate thousands.
        date_format: A field order ("dmy", "mdy", "ymd"), "serial" or a `strptime` format.
        declared: Whether the user chose the decimal mark, so that no file overrules it.
        units: The currency and percent signs seen at fit; "" for bare numbers among percents.
        typical: Its rough median size at fit, up to 100. It tells whether 12% is 12 or 0.12.
        counts: Whether it held only whole numbers, some large, so that 1.200 may be 1200.
        lenient: Whether a cell that is no number or date is missing rather than an error.
        verbatim: Whether NA, None and the like are labels, and letter case always counts.
        flag: Whether it held only 0 and 1, which a database may store as truth values.
        labels: The labels seen at fit to which other spellings are matched.
    """

    name: str = attrs.field(validator=instance_of(str))
    kind: Kind = attrs.field(validator=in_(get_args(Kind)))
    decimal: str = attrs.field(default=".", validator=in_(tuple(OTHER_MARK)))
    grouped: bool = attrs.field(default=False, validator=instance_of(bool))
    date_format: str | None = attrs.field(default=None, validator=optional(instance_of(str)))
    declared: bool = attrs.field(default=False, validator=instance_of(bool))
    units: tuple[str, ...] = attrs.field(
        default=(), validator=deep_iterable(instance_of(str), instance_of(tuple))
    )
    typical: float = attrs.field(default=0.0, validator=instance_of(float))
    counts: bool = attrs.field(default=False, validator=instance_of(bool))
    lenient: bool = attrs.field(default=False, validator=instance_of(bool))
    verbatim: bool = attrs.field(default=False, validator=instance_of(bool))
    flag: bool = attrs.field(default=False, validator=instance_of(bool))
    labels: tuple[str, ...] = attrs.field(
        default=(), validator=deep_iterable(instance_of(str), instance_of(tuple)), repr=False
    )

    def read_cell(self, cell: Any) -> float | str | None:
        """Read one cell. The bulk paths of `read` are shortcuts to the same values."""
        if self.kind == "category":
            label = label_of(cell, self.verbatim)
            return label and self._labels_by_fold.get(fold(label), label)
        if self.kind == "number" and type(cell) is float and not self.units:
            value: float | None = cell
        elif is_missing_value(cell):
            return math.nan
        else:
            value = self._number(cell) if self.kind == "number" else self._date(cell)
        if value is None and not self.lenient:
            raise self.stray_cell_error(cell)
        return value if value is not None and math.isfinite(value) else math.nan

    def read(self, cells: Cells) -> np.ndarray:
        """Read a whole column into the array that a Table holds."""
        cells = narrow(cells)
        if self.kind == "category":
            return map_cells(cells, self.read_cell, object)
        values = native_numbers(cells) if self.kind == "number" else native_dates(cells)
        if values is None:
            values = self._read_spelled(cells)
        if self.units == ("%",) and (large := np.abs(values) > 1).any():
            map_cells(cells[large], self.read_cell, float)  # Refuses a 12 that may mean 12%.
        infinite = np.isinf(values)
        return np.where(infinite, np.nan, values) if infinite.any() else values

    def in_file(self, conventions: frozenset[str]) -> ColumnSpec:
        """The rules for a file that shows these decimal marks and date orders."""
        shown = conventions.intersection(OTHER_MARK if self.kind == "number" else ORDERS)
        if self.declared or self.date_format or self.kind == "category" or len(shown) != 1:
            return self
        if self.kind == "number":
            return attrs.evolve(self, decimal=min(shown), grouped=True)
        return attrs.evolve(self, date_format=min(shown))

    def contrary_cell(self, cells: Cells) -> str | None:
        """A cell of a number column that only the other decimal mark can read."""
        if self.kind != "number" or (text := as_text(cells)) is None:
            return None
        other = OTHER_MARK[self.decimal]
        suspects = text.filter(pc.match_substring(text, other)).unique().to_pylist()
        return next((cell for cell in suspects if list(number_readings(cell)) == [other]), None)

    @property
    def blanks(self) -> list[str]:
        """The text that stands for a missing category."""
        return [""] if self.verbatim else sorted(MISSING_LABELS)

    def spellings(self) -> dict[str, str]:
        """The labels, by what other programs may write for them, in lower case."""
        spellings = {label.lower(): label for label in self.labels}
        spellings |= {f"{label}.0": label for label in self.labels if label.lstrip("-").isdigit()}
        truths = set(self.labels) <= {"True", "False"}
        return spellings | ({"1": "True", "0": "False"} if truths else {})

    def stray_cell_error(self, cell: object) -> PrepkitError:
        """The error for a cell that is not of this column's kind."""
        rule = f" in the format {self.date_format}" if self.date_format else ""
        return PrepkitError(
            f"Column {self.name!r} holds {self.kind}s, but {cell!r:.80} is not a {self.kind}{rule}."
            f" Correct it, or use {self.option(f'{self.kind}:lenient')} to count such cells as"
            f" missing, or fit with {self.option('category')} to read every cell as a label."
        )

    def ambiguous_cell_error(self, cell: object) -> PrepkitError:
        """The error for a cell that has two readings."""
        if self.kind == "number":
            choices = (
                f"{self.option('number:.')} if the decimal mark is a point, or"
                f" {self.option('number:,')} if it is a comma"
            )
        else:
            choices = (
                f"{self.option('date:dmy')} if the day comes first, date:mdy if the month"
                " does, or date:ymd if the year does"
            )
        plain = "1234.5" if self.kind == "number" else "2024-01-31"
        return PrepkitError(
            f"Column {self.name!r}: the {self.kind} {cell!r} is ambiguous. Write its {self.kind}s"
            f" like {plain}, or use {choices}."
        )

    def option(self, declaration: str) -> str:
        """The command-line option that declares this column's type."""
        argument = f"{self.name}={declaration}"
        return f"--type {argument if self.name.isidentifier() else repr(argument)}"

    @functools.cached_property
    def _labels_by_fold(self) -> dict[str, str]:
        return {fold(label): label for label in self.labels}

    def _number(self, cell: object) -> float | None:
        unit = unit_of(cell)
        in_points = unit == "%" and not self.units and self.typical > 1 and number_readings(cell)
        readings = number_readings(str(cell).replace("%", "") if in_points else cell)
        value = readings.get(self.decimal, readings.get(OTHER_MARK[self.decimal]))
        if value is None:
            return None
        doubtful = is_ambiguous(readings) and not self.grouped
        if doubtful and (self.decimal not in str(cell) or (self.counts and value % 1)):
            raise self.ambiguous_cell_error(cell)
        if self.units and unit not in self.units and (unit or self._lacks_percent_sign(value)):
            raise PrepkitError(
                f"Column {self.name!r} was fitted in {' and '.join(filter(None, self.units))}, but"
                f" {cell!r} seems to be in another unit. Convert it, or use"
                f" {self.option('number')} to take it as it is."
            )
        return value

    def _lacks_percent_sign(self, value: float) -> bool:
        limit = max(1, _FAR_ABOVE_TYPICAL * self.typical)
        return self.units == ("%",) and self.typical > 0 and limit < abs(value) < math.inf

    def _date(self, cell: object) -> float | None:
        if "%" in (self.date_format or ""):
            text = cell.strip() if isinstance(cell, str) else str(label_of(cell))
            if (value := formatted_date(text, str(self.date_format))) is not None:
                return value
        readings = date_readings(cell)
        if not readings:
            days = set(number_readings(cell).values())
            return serial_date(days.pop(), self.date_format == "serial") if len(days) == 1 else None
        if self.date_format in ORDERS:
            value = readings.get(self.date_format)
        elif not is_ambiguous(readings) or "." in str(cell).strip()[:3]:
            value = readings.get("dmy", next(iter(readings.values())))
        else:
            raise self.ambiguous_cell_error(cell)
        if value is not None and century_is_unclear(cell, value):
            raise PrepkitError(
                f"Column {self.name!r}: the century of {cell!r} is unclear. Write years in four"
                f" digits, or use a format such as {self.option('date:%d/%m/%y')} if they run"
                " from 1969 to 2068."
            )
        return value

    def _read_spelled(self, cells: Cells) -> np.ndarray:
        text = as_text(cells)
        if text is None or self.date_format not in (None, *ORDERS):
            return map_cells(cells, self.read_cell, float)
        values = plain_numbers(text, self.decimal) if self.kind == "number" else plain_dates(text)
        rest = np.isnan(values) & ~cells.isna()
        if self.counts and not self.grouped:
            rest |= np.isfinite(values) & (values != np.floor(values))
        if rest.any():
            values = values.copy()
            values[rest] = map_cells(cells[rest], self.read_cell, float)
            if self.kind == "number":
                self._refuse_mixed_marks(cells, cells[rest])
        return values

    def _refuse_mixed_marks(self, cells: Cells, unusual: Cells) -> None:
        """Next to 2,5 the stored rule cannot be trusted to read 1.234, and the reverse."""
        if self.contrary_cell(unusual):
            for cell in factorize(cells)[1]:
                if is_ambiguous(number_readings(cell)):
                    raise self.ambiguous_cell_error(cell)


def is_ambiguous(readings: dict[str, float]) -> bool:
    """Whether a cell's readings disagree."""
    return len(set(readings.values())) > 1
