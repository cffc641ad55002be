"""Weka's ARFF: dense or sparse rows of numeric, nominal, string and date attributes."""

import re
from typing import Any

import attrs
import numpy as np
import pandas as pd
import pyarrow as pa

from prepkit_core.errors import PrepkitError
from prepkit_core.table.names import refuse_repeated
from prepkit_core.table.numbers import cast_numbers

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_CELL = re.compile(rf"(?:^|,)\s*((?:{_QUOTED})(?=\s*(?:,|$))|[^,]*)\s*")
_SPARSE_CELL = re.compile(rf"\s*(\d+)\s+({_QUOTED}|[^,]*)\s*(?:,|$)")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_JAVA_DATE_FIELDS = {
    "yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d",
    "d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "mm": "%M", "ss": "%S", "SSS": "%f",
    "a": "%p", "EEE": "%a", "Z": "%z", "X": "%z", "XXX": "%z", "z": "%Z",
}  # fmt: skip


@attrs.frozen
class _Attribute:
    name: str
    kind: str
    detail: str

    @classmethod
    def parse(cls, line: str) -> _Attribute:
        match = _ATTRIBUTE.fullmatch(line)
        declared = match[2] if match else ""
        kind = re.match(r"\{|numeric|real|integer|string|date", declared, re.IGNORECASE)
        if match is None or kind is None:
            raise PrepkitError(
                f"{line!r:.100} is not a numeric, nominal, string or date attribute."
            )
        name = "nominal" if kind[0] == "{" else kind[0].lower()
        return cls(_unquote(match[1]), name, declared[kind.end() :].strip())

    @property
    def omitted(self) -> str:
        """What a sparse row means by leaving this attribute out."""
        if self.kind == "nominal":
            return _split(self.detail.rpartition("}")[0])[0]
        return "?" if self.kind in ("string", "date") else "0"

    def convert(self, raw: np.ndarray) -> Any:
        codes, uniques = pd.factorize(raw)
        text = [None if cell.strip() == "?" else _unquote(cell) for cell in uniques]
        cells = pd.array(text, dtype="str")
        if self.kind == "nominal":
            return pd.Categorical(cells)[codes]
        if self.kind == "date" and self.detail:
            return self._dates(cells)[codes]
        numbers = None if self.kind in ("string", "date") else cast_numbers(pa.array(cells))
        return (cells if numbers is None else numbers)[codes]

    def _dates(self, cells: Any) -> Any:
        pattern = _unquote(self.detail)
        date_format = re.sub(
            r"'([^']*)'|([a-zA-Z])\2*",
            lambda field: field[1] or _JAVA_DATE_FIELDS.get(field[0], field[0]),
            pattern,
        )
        dates = pd.to_datetime(cells, format=date_format, errors="coerce", utc=True)
        if len(wrong := cells[dates.isna() & ~cells.isna()]):
            raise PrepkitError(f"{wrong[0]!r} in column {self.name!r} is not a {pattern} date.")
        return dates.tz_localize(None)


def read_arff(text: str) -> pd.DataFrame:
    """Read an ARFF file. Nominal attributes become categoricals."""
    numbered = enumerate(map(str.strip, re.split(r"\r\n?|\n", text)), start=1)
    lines = ((number, line) for number, line in numbered if line and line[0] != "%")
    attributes = []
    for _, line in lines:
        if line.lower().startswith("@data"):
            break
        if not line.lower().startswith("@relation"):
            attributes.append(_Attribute.parse(line))
    if not attributes:
        raise PrepkitError("it has no @attribute lines.")
    refuse_repeated(attribute.name for attribute in attributes)
    omitted = [attribute.omitted for attribute in attributes]
    rows = []
    for number, line in lines:
        row = _expand(line, omitted) if line[0] == "{" else _split(line)
        if len(row) != len(attributes):
            raise PrepkitError(
                f"line {number:,} does not fit the {len(attributes)} attributes: {line!r:.100}."
            )
        rows.append(row)
    grid = np.array(rows, dtype=object).reshape(len(rows), len(attributes))
    return pd.DataFrame(
        {column.name: column.convert(raw) for column, raw in zip(attributes, grid.T, strict=True)}
    )


def _split(line: str) -> list[str]:
    return _CELL.findall(line) if "'" in line or '"' in line else line.split(",")


def _expand(line: str, omitted: list[str]) -> list[str]:
    """A sparse row in full, or nothing if it is malformed."""
    entries = line[1:-1]
    cells = {int(position): cell for position, cell in _SPARSE_CELL.findall(entries)}
    malformed = line[-1] != "}" or _SPARSE_CELL.sub("", entries).strip()
    if malformed or max(cells, default=0) >= len(omitted):
        return []
    return [cells.get(position, default) for position, default in enumerate(omitted)]


def _unquote(cell: str) -> str:
    cell = cell.strip()
    if len(cell) < 2 or cell[0] not in "'\"" or cell[-1] != cell[0]:
        return cell
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), cell[1:-1])
