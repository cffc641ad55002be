"""The typed table that everything downstream works on."""

from collections.abc import Iterator, Mapping
from typing import Literal

import attrs
import numpy as np

Kind = Literal["number", "category", "date"]


@attrs.frozen(eq=False)
class Table:
    """One-dimensional columns of equal length. They may be read-only views of the caller's data.

    A number is a finite float64, a date is float64 seconds since 1970 (UTC), and NaN is missing
    in both. A category is an object array of str, with None for missing.
    """

    columns: Mapping[str, np.ndarray]
    kinds: dict[str, Kind]
    n_rows: int

    def take(self, rows: np.ndarray | slice) -> Table:
        """Select rows by position."""
        if isinstance(picked := self.columns, _Picked):
            return picked.table.take(picked.rows[rows])
        columns = {name: values[rows] for name, values in self.columns.items()}
        # Counted apart from the columns, since there may be none.
        return Table(columns, self.kinds, len(np.broadcast_to(False, self.n_rows)[rows]))

    def view(self, rows: np.ndarray) -> Table:
        """`take` without the copy: a column is picked out each time that it is read."""
        return Table(_Picked(self, rows), self.kinds, len(rows))


@attrs.frozen(eq=False)
class _Picked(Mapping[str, np.ndarray]):
    table: Table
    rows: np.ndarray

    def __getitem__(self, name: str) -> np.ndarray:
        column: np.ndarray = self.table.columns[name][self.rows]
        return column

    def __contains__(self, name: object) -> bool:
        return name in self.table.columns

    def __iter__(self) -> Iterator[str]:
        return iter(self.table.columns)

    def __len__(self) -> int:
        return len(self.table.columns)
