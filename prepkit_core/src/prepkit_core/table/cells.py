"""One untyped column, whatever array holds it, and the spellings of a missing cell."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from prepkit_core.errors import PrepkitError

type Cells = Any
"""A one-dimensional NumPy array or pandas extension array."""

MISSING_LABELS = frozenset(
    {"", "?", "NA", "N/A", "n/a", "#N/A", "#NA", "#N/A N/A", "<NA>", "None", "NULL", "null"}
    | {"NaN", "nan", "-NaN", "-nan", "1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN"}
)
"""What `pandas.read_csv` blanks, so that a file and its frame agree, and the question mark."""

_MISSING_VALUES = frozenset(
    {marker.lower() for marker in MISSING_LABELS}
    | {"-", "--", "---", "\N{EN DASH}", "\N{EM DASH}", ".", "..", "n.a.", "nat", "nil", "\\n"}
    | {"missing", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)

_SAMPLE_SIZE = 200


def sample_of(cells: Any) -> Any:
    """A few hundred cells or rows, evenly spaced."""
    return cells[:: max(1, len(cells) // _SAMPLE_SIZE)]


def is_null(cell: object) -> bool:
    """Whether a cell is None, NaN, NaT or NA."""
    if isinstance(cell, float | np.floating | np.datetime64 | np.timedelta64):
        return bool(cell != cell)
    return cell is None or cell is pd.NA or cell is pd.NaT


def is_missing_value(cell: object) -> bool:
    """Whether a cell stands for a missing number or date."""
    return cell.strip().lower() in _MISSING_VALUES if isinstance(cell, str) else is_null(cell)


def narrow(cells: Cells) -> Cells:
    """Move objects that are all of one type into an array of that type, which is read faster."""
    if not isinstance(cells, np.ndarray) or cells.dtype.kind not in "OUc":
        return cells
    content = pd.api.types.infer_dtype(cells)
    if content == "complex":
        raise PrepkitError("Complex data not supported. Use the real and imaginary parts.")
    dtype = {"string": "str", "floating": "Float64", "integer": "Int64", "boolean": "boolean"}
    try:
        return pd.array(cells, dtype=dtype[content]) if content in dtype else cells
    except OverflowError, TypeError, ValueError:
        return cells


def as_text(cells: Cells) -> pa.Array | pa.ChunkedArray | None:
    """The column as Arrow strings, if it is a text column."""
    if isinstance(cells, np.ndarray) or isinstance(cells.dtype, pd.CategoricalDtype):
        return None
    return pa.array(cells) if pd.api.types.is_string_dtype(cells.dtype) else None


def factorize(cells: Cells) -> tuple[np.ndarray, list[Any]]:
    """Give each row a position in a list of cells, or -1 where it is null."""
    # Hashing would merge True with 1, and fail on a list.
    if isinstance(cells, np.ndarray) and cells.dtype == object:
        return np.arange(len(cells)), cells.tolist()
    codes, uniques = pd.factorize(cells)
    if uniques.dtype.kind in "mM":
        return codes, list(uniques)
    return codes, uniques.tolist()


def map_cells(cells: Cells, parse: Callable[[Any], Any], dtype: type) -> np.ndarray:
    """Parse each distinct cell once."""
    codes, uniques = factorize(cells)
    parsed: np.ndarray = np.array([*map(parse, uniques), parse(None)], dtype=dtype).take(codes)
    return parsed
