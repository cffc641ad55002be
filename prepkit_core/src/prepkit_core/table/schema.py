"""The columns of a table and the rules for reading them, decided at fit and stored."""

from collections.abc import Collection, Mapping
from typing import Any

import attrs
import numpy as np

from prepkit_core.errors import PrepkitError
from prepkit_core.table.cells import narrow
from prepkit_core.table.conventions import shown_by
from prepkit_core.table.inference import declared_spec, infer_specs
from prepkit_core.table.labels import known_labels
from prepkit_core.table.names import locate, refuse_repeated
from prepkit_core.table.numbers import OTHER_MARK
from prepkit_core.table.source import Source, open_source
from prepkit_core.table.spec import ColumnSpec
from prepkit_core.table.table import Table

MAX_COLUMNS = 20_000
_LARGE_COUNT = 100


@attrs.frozen
class Schema:
    """Column specs in input order. Unless `named`, columns are x0, x1, ... and go by position."""

    columns: tuple[ColumnSpec, ...]
    named: bool = attrs.field(default=True, validator=attrs.validators.instance_of(bool))

    @classmethod
    def infer(cls, data: Any, types: Mapping[str, str] | None = None) -> tuple[Schema, Table]:
        """Type the columns of a frame, array or list of rows, and read them.

        `types` maps a column to number, category or date, with an optional rule after a colon.
        """
        source = open_source(data)
        _check_size(source)
        names = source.header or [f"x{position}" for position in range(source.n_columns)]
        refuse_repeated(names)
        types = types or {}
        declared = [names[position] for position in locate(list(map(str, types)), names)]
        cells = {name: narrow(source.column(position)) for position, name in enumerate(names)}
        types = dict(zip(declared, types.values(), strict=True))
        specs = infer_specs(cells, types, source.conventions)
        columns = {spec.name: spec.read(cells[spec.name]) for spec in specs}
        for position, spec in enumerate(specs):
            if spec.kind == "category":
                labels = columns[spec.name]
                known, merges = known_labels(labels, spec.verbatim)
                specs[position] = attrs.evolve(spec, labels=known)
                columns[spec.name] = specs[position].read(cells[spec.name]) if merges else labels
            else:
                specs[position] = _with_sizes(spec, columns[spec.name])
        table = Table(columns, {spec.name: spec.kind for spec in specs}, source.n_rows)
        return cls(tuple(specs), named=source.header is not None), table

    def read(self, data: Any, needed: Collection[str] | None = None) -> Table:
        """Read the needed columns (all by default) of new data by the stored rules.

        Besides what `infer` takes, `data` may be a dict of cells or columns, or a list of dicts.
        """
        return self.typed(open_source(data), needed)

    def typed(self, source: Source, needed: Collection[str] | None) -> Table:
        located = self.located(source, needed)
        if source.row is None:
            columns = {spec.name: spec.read(source.column(at)) for spec, at in located}
        else:
            columns = {
                spec.name: np.array(
                    [spec.read_cell(source.row[at])], object if spec.kind == "category" else float
                )
                for spec, at in located
            }
        return Table(columns, {spec.name: spec.kind for spec, _ in located}, source.n_rows)

    def typed_row(self, source: Source, needed: Collection[str] | None) -> list[Any]:
        """The cells of a source that has one row."""
        assert source.row is not None
        return [spec.read_cell(source.row[at]) for spec, at in self.located(source, needed)]

    def located(
        self, source: Source, needed: Collection[str] | None
    ) -> list[tuple[ColumnSpec, int]]:
        """The rules by which this source spells each needed column, and its position there."""
        wanted = None if needed is None else set(needed)
        positions = [
            position
            for position, spec in enumerate(self.columns)
            if wanted is None or spec.name in wanted
        ]
        specs = [self.columns[position] for position in positions]
        if source.conventions:
            # A label such as "1,2" says nothing of the decimal mark.
            trusted = (spec.name for spec in self.columns if spec.kind != "category")
            conventions = shown_by(trusted, source.conventions)
            # Where the fitted columns differed in their marks, none speaks for another.
            if len({spec.decimal for spec in self.columns if spec.kind == "number"}) > 1:
                conventions = conventions.difference(OTHER_MARK)
            specs = [spec.in_file(conventions) for spec in specs]
        if source.header is not None and (self.named or source.keyed):
            taken = [spec.name for spec in self.columns]
            positions = locate([spec.name for spec in specs], source.header, taken)
        elif source.n_columns != len(self.columns):
            raise PrepkitError(
                f"X has {source.n_columns} features, but the recipe is expecting"
                f" {len(self.columns)} features as input. Columns without names go by position."
            )
        return list(zip(specs, positions, strict=True))

    def declaring(self, types: Mapping[str, str]) -> Schema:
        """With other rules for reading some columns, whose kinds stay as they were fitted."""
        specs = list(self.columns)
        places = locate(list(types), [spec.name for spec in specs])
        for place, declaration in zip(places, types.values(), strict=True):
            old, new = specs[place], declared_spec(specs[place].name, declaration)
            if new.kind != old.kind:
                raise PrepkitError(
                    f"Column {old.name!r} was fitted as a {old.kind}, so it cannot be read as a"
                    f" {new.kind}. Fit again with {old.option(declaration)}."
                )
            if not (new.declared or new.date_format or new.verbatim):
                new = attrs.evolve(old, lenient=new.lenient)
            # With no units to keep to, 12% stays on the scale that it had at fit.
            typical = 0.0 if "%" in old.units else old.typical
            specs[place] = attrs.evolve(new, labels=old.labels, units=(), typical=typical)
        return attrs.evolve(self, columns=tuple(specs))

    def to_json(self) -> dict[str, Any]:
        """The schema as plain data, leaving out the rules that are at their defaults."""
        columns = [
            attrs.asdict(
                spec,
                filter=lambda field, value: value != field.default,
                value_serializer=lambda _, __, value: (
                    list(value) if type(value) is tuple else value
                ),
            )
            for spec in self.columns
        ]
        return {"named": self.named, "columns": columns}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Schema:
        """Rebuild a schema from `to_json`'s data, refusing anything else."""
        try:
            if not isinstance(data["columns"], list) or len(data["columns"]) > MAX_COLUMNS:
                raise TypeError(f"'columns' must be a list of at most {MAX_COLUMNS:,}")
            specs = tuple(
                ColumnSpec(**{key: _frozen(value) for key, value in column.items()})
                for column in data["columns"]
            )
            refuse_repeated(spec.name for spec in specs)
            return cls(specs, data["named"])
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            cause = f"{type(error).__name__}: {error.args[0]!s:.200}"
            raise PrepkitError(f"The stored column types are not valid ({cause}).") from error


def _with_sizes(spec: ColumnSpec, values: np.ndarray) -> ColumnSpec:
    sample = values[:: len(values) // 1_000 + 1]
    spec = attrs.evolve(spec, flag=bool(((sample == 0) | (sample == 1) | np.isnan(sample)).all()))
    sizes = np.sort(np.abs(sample[np.abs(sample) > 0]))
    if spec.kind != "number" or not len(sizes):
        return spec
    counts = sizes[-1] >= _LARGE_COUNT and not (sample % 1 > 0).any() and not (values % 1 > 0).any()
    typical = float(f"{min(sizes[len(sizes) // 2], _LARGE_COUNT):.2g}")
    return attrs.evolve(spec, typical=typical, counts=bool(counts))


def _frozen(value: Any) -> Any:
    return tuple(value) if isinstance(value, list) else value


def _check_size(source: Source) -> None:
    shape = (source.n_rows, source.n_columns)
    for size, noun, term in zip(shape, ("rows", "columns"), ("sample", "feature"), strict=True):
        if size == 0:
            raise PrepkitError(
                f"The data has no {noun}: 0 {term}(s) (shape={shape}) while a minimum of 1 is"
                " required."
            )
    if source.n_columns > MAX_COLUMNS:
        raise PrepkitError(
            f"The data has {source.n_columns:,} columns, and the limit is {MAX_COLUMNS:,}."
            " Drop some, or transpose the table if its rows are stored as columns."
        )
