"""One view over the containers that hold a table: frames, arrays, lists and dicts."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import attrs
import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from prepkit_core.errors import PrepkitError
from prepkit_core.frames import is_dask
from prepkit_core.table.cells import Cells
from prepkit_core.table.conventions import conventions_of

_COLUMN_TYPES = (list, tuple, range, np.ndarray, pd.Series, pd.Index, pd.Categorical)


@attrs.frozen
class Source:
    """Untyped columns by position. `row` holds the cells of a table that has exactly one row."""

    header: list[str] | None
    n_rows: int
    n_columns: int
    column: Callable[[int], Cells]
    row: Sequence[Any] | None = None
    keyed: bool = False
    """Whether it is made of dicts, whose order says nothing about positions."""
    conventions: Mapping[str, Sequence[str]] = attrs.Factory(dict)


def open_source(data: Any) -> Source:
    """View the caller's data without changing it."""
    if isinstance(data, Mapping):
        return _from_mapping(data)
    if _is_polars(data):
        data = data.to_pandas()
    if is_dask(data):
        data = data.compute()
    if isinstance(data, pd.DataFrame):
        return _from_frame(data)
    if isinstance(data, list | tuple) and data and all(isinstance(row, Mapping) for row in data):
        if len(data) == 1:
            return _from_row(data[0])
        frame = pd.DataFrame(list(map(dict, data)), dtype=object)
        return attrs.evolve(_from_frame(frame), keyed=True)
    if hasattr(data, "nnz"):
        raise PrepkitError("A sparse matrix is not supported. Make it dense with X.toarray().")
    return _from_array(data)


def as_cells(column: Any) -> Cells:
    """The array behind a Series, list or other sequence."""
    if _is_polars(column):
        column = column.to_pandas()
    if isinstance(column, pd.Series | pd.Index):
        column = column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array
    if isinstance(column, list | tuple | range):
        return np.fromiter(column, dtype=object, count=len(column))
    if isinstance(column, pd.arrays.SparseArray) or not isinstance(column, ExtensionArray):
        column = np.asarray(column)
    return column


def _is_polars(data: object) -> bool:
    return type(data).__module__.startswith("polars.") and hasattr(data, "to_pandas")


def _from_frame(frame: pd.DataFrame) -> Source:
    header = list(map(str, frame.columns.tolist()))
    row = frame.to_numpy(dtype=object)[0].tolist() if len(frame) == 1 else None
    return Source(
        header,
        len(frame),
        len(header),
        lambda at: as_cells(frame.iloc[:, at]),
        row,
        conventions=conventions_of(frame),
    )


def _from_row(cells: Mapping[Any, Any]) -> Source:
    row = list(cells.values())
    return Source(list(map(str, cells)), 1, len(row), lambda at: as_cells([row[at]]), row, True)


def _from_mapping(data: Mapping[Any, Any]) -> Source:
    values = list(data.values())
    if not any(issubclass(kind, _COLUMN_TYPES) for kind in set(map(type, values))):
        return _from_row(data)
    lengths = {len(value) if isinstance(value, _COLUMN_TYPES) else None for value in values}
    n_rows = lengths.pop()
    if lengths or n_rows is None:
        raise PrepkitError("A dict must hold either one row's cells or columns of equal length.")
    return Source(
        list(map(str, data)), n_rows, len(values), lambda at: as_cells(values[at]), keyed=True
    )


def _from_array(data: Any) -> Source:
    # Without dtype=object, one text cell would turn a list's numbers into text.
    array = np.asarray(data, dtype=object) if isinstance(data, list | tuple) else np.asarray(data)
    if array.ndim == 1 and array.dtype.names:
        return _from_frame(pd.DataFrame(array))
    if array.ndim != 2:
        raise PrepkitError(
            f"Expected a 2D table with rows of equal length, but got a {type(data).__name__} of"
            f" shape {array.shape}. Reshape your data with array.reshape(-1, 1) if it is one"
            " column, or array.reshape(1, -1) if it is one row."
        )
    row = array[0].tolist() if len(array) == 1 and array.dtype == float else None
    return Source(None, len(array), array.shape[-1], lambda at: as_cells(array[:, at]), row)
