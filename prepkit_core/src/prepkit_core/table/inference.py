"""Decide each column's kind and parsing rules, from its content and the user's declarations."""

import re
from collections.abc import Callable, Collection, Mapping
from typing import Any

import attrs
import pandas as pd

from prepkit_core.errors import PrepkitError
from prepkit_core.table.cells import Cells, as_text, factorize, is_missing_value, sample_of
from prepkit_core.table.dates import ORDERS, date_readings
from prepkit_core.table.numbers import OTHER_MARK, cast_numbers, number_readings, unit_of
from prepkit_core.table.spec import ColumnSpec, is_ambiguous

_ZERO_PADDED_CODE = re.compile(r"0\d{2,}")
_DECLARATION = re.compile(
    r"(?P<kind>number|date|category)(?::(?P<rule>.+?))??(?P<lenient>:lenient)?"
)


def infer_specs(
    columns: Mapping[str, Cells], types: Mapping[str, str], conventions: Collection[str]
) -> list[ColumnSpec]:
    """Type every column. `types` holds the declarations, as KIND[:RULE][:lenient]."""
    evidence = [_Evidence.gather(name, cells, types.get(name)) for name, cells in columns.items()]
    # A file is written in one locale, so the columns that show theirs settle those that do not.
    shown = {rule for column in evidence for rule in column.rules if len(column.rules) == 1}
    return [column.settle(shown.union(conventions)) for column in evidence]


@attrs.frozen
class _Evidence:
    """A column's kind, with the rules (decimal marks or date orders) that read all its cells."""

    spec: ColumnSpec
    rules: frozenset[str] = frozenset()
    cells: list[Any] = attrs.Factory(list)

    @classmethod
    def gather(cls, name: str, cells: Cells, declaration: str | None) -> _Evidence:
        spec = None if declaration is None else declared_spec(name, declaration)
        if spec and (spec.kind == "category" or spec.date_format):
            return cls(spec)
        if cells.dtype.kind in "biufmM":
            spec = spec or ColumnSpec(name, "date" if cells.dtype.kind == "M" else "number")
            return cls(attrs.evolve(spec, lenient=spec.lenient or bool(pd.isna(cells).all())))
        if spec is None and isinstance(cells.dtype, pd.CategoricalDtype):
            # Among declared categories these two are labels, as they would otherwise be left out.
            verbatim = not {"None", "NA"}.isdisjoint(cells.categories.tolist())
            return cls(ColumnSpec(name, "category", verbatim=verbatim))
        distinct = _distinct(cells)
        spec = spec or _spec_by_content(name, distinct, len(cells))
        if spec.kind == "category":
            return cls(spec)
        if spec.kind == "number":
            spec = attrs.evolve(spec, units=_units(distinct))
        if declaration is None and len(spec.units) > 1:
            raise PrepkitError(
                f"Column {name!r} mixes the units {' and '.join(u or 'none' for u in spec.units)}."
                f" Convert it to one, or use {spec.option('number')} to take each cell as it is."
            )
        if spec.declared:
            return cls(spec)
        return cls(spec, _common_rules(spec, distinct), distinct)

    def settle(self, shown: set[str]) -> ColumnSpec:
        if not self.cells:
            return self.spec
        rules = self.rules & shown or self.rules
        rule = next(iter(rules)) if len(rules) == 1 else self._customary_rule(shown)
        if self.spec.kind == "date":
            return attrs.evolve(self.spec, date_format=rule)
        mark = rule or "."
        text = (cell for cell in self.cells if isinstance(cell, str) and OTHER_MARK[mark] in cell)
        grouped = bool(self.rules) and any(mark in number_readings(cell) for cell in text)
        return attrs.evolve(self.spec, decimal=mark, grouped=grouped)

    def _customary_rule(self, shown: set[str]) -> str | None:
        """Without evidence, 01.02.2024 is the first of February and 1.234 is below two."""
        text = [cell.strip() for cell in sample_of(self.cells) if isinstance(cell, str)]
        doubtful = next((cell for cell in text if is_ambiguous(_reader(self.spec)(cell))), None)
        if doubtful is None:
            return None
        if self.spec.kind == "date" and self.rules and "." in doubtful[:3]:
            return "dmy"
        # Whatever pads 1.200 to three decimals would pad 950 too, so those may be thousands.
        unpadded = any(map(str.isdigit, text))
        money = self.spec.units not in ((), ("%",))
        suspect = self.rules and (unpadded or money or "," in shown)
        if self.spec.kind == "number" and "." in doubtful and not suspect:
            return "."
        raise self.spec.ambiguous_cell_error(doubtful)


def declared_spec(name: str, declaration: str) -> ColumnSpec:
    """The spec that KIND[:RULE][:lenient] asks for."""
    match = _DECLARATION.fullmatch(str(declaration).strip())
    kind, rule, lenient = match.groups() if match else (None, None, None)
    if kind == "number" and rule in (None, *OTHER_MARK):
        spec = ColumnSpec(name, "number", lenient=bool(lenient))
        return attrs.evolve(spec, decimal=rule, grouped=True, declared=True) if rule else spec
    if kind == "date" and (rule in (None, "serial", *ORDERS) or "%" in str(rule)):
        return ColumnSpec(name, "date", date_format=rule, lenient=bool(lenient))
    if kind == "category" and rule in (None, "verbatim") and not lenient:
        return ColumnSpec(name, "category", verbatim=bool(rule))
    raise PrepkitError(
        f"Column {name!r} cannot have the type {declaration!r}. Use number, category or date, or"
        " one with a rule: number:. number:, number:lenient date:dmy date:mdy date:ymd"
        " date:serial date:%Y%m%d date:lenient category:verbatim"
    )


def _distinct(cells: Cells) -> list[Any]:
    """The distinct cells that hold a value; only a sample, where they are all plain numbers."""
    text = as_text(cells)
    if text is not None and any(cast_numbers(text, mark) is not None for mark in OTHER_MARK):
        sample = [
            cell for cell in sample_of(text.drop_null()).to_pylist() if not is_missing_value(cell)
        ]
        if sample and not all(is_ambiguous(number_readings(cell)) for cell in sample):
            return sample
    return [cell for cell in factorize(cells)[1] if not is_missing_value(cell)]


def _spec_by_content(name: str, distinct: list[Any], n_rows: int) -> ColumnSpec:
    if not distinct:
        # Nothing is learned from an empty column, so what it holds later must not be an error.
        return ColumnSpec(name, "number", lenient=True)
    sample = sample_of(distinct)
    text = [cell.strip() for cell in sample if isinstance(cell, str)]
    if all(map(str.isdigit, text)) and any(map(_ZERO_PADDED_CODE.fullmatch, text)):
        return ColumnSpec(name, "category")
    for spec in (ColumnSpec(name, "number"), ColumnSpec(name, "date")):
        strays = [cell for cell in sample if not _reader(spec)(cell)]
        if not strays:
            return spec
        n_values = len(sample) - len(strays)
        many_values = n_values > 20 and len(strays) <= max(5, n_values // 20)
        few_repeats = n_values >= 4 * len(strays) and 2 * len(distinct) > n_rows
        if many_values or few_repeats:
            raise spec.stray_cell_error(strays[0])
    return ColumnSpec(name, "category")


def _units(distinct: list[Any]) -> tuple[str, ...]:
    """The signs in use. Among percents, a bare 12 is in doubt where 0.12 is not."""
    units = {unit for cell in distinct if (unit := unit_of(cell)) and number_readings(cell)}
    if "%" in units:
        bare = (number_readings(cell).values() for cell in distinct if not unit_of(cell))
        if any(abs(value) > 1 for values in bare for value in values):
            units.add("")
    return tuple(sorted(units))


def _reader(spec: ColumnSpec) -> Callable[[object], dict[str, float]]:
    return number_readings if spec.kind == "number" else date_readings


def _common_rules(spec: ColumnSpec, distinct: list[Any]) -> frozenset[str]:
    """Narrow the rules by a sample, and by every cell if the sample leaves a doubt."""
    rules = frozenset(OTHER_MARK if spec.kind == "number" else ORDERS)
    for cells in (sample_of(distinct), distinct):
        readings = [reading for reading in map(_reader(spec), cells) if reading]
        rules = rules.intersection(*readings)
        if len(rules) <= 1 or not any(map(is_ambiguous, readings)):
            break
    return rules
