"""The typed table that everything downstream works on."""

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

    columns: dict[str, np.ndarray]
    kinds: dict[str, Kind]
    n_rows: int

    def take(self, rows: np.ndarray | slice) -> "Table":
        """Select rows by position."""
        columns = {name: values[rows] for name, values in self.columns.items()}
        # Counted apart from the columns, since there may be none.
        return Table(columns, self.kinds, len(np.broadcast_to(False, self.n_rows)[rows]))
