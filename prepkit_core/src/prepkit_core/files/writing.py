"""Write a table, batch by batch, in the format that its file name asks for."""

import functools
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

import pandas as pd
import pyarrow as pa

from prepkit_core.errors import PrepkitError
from prepkit_core.files.delimited import delimited_blocks
from prepkit_core.files.json_lines import json_lines_blocks
from prepkit_core.files.outputs import atomic_path
from prepkit_core.files.packing import extensions, packing
from prepkit_core.files.parquet import write_parquet
from prepkit_core.files.workbook import write_workbook

_BINARY_WRITERS: dict[str, Callable[[Iterator[pa.Table], Path], None]] = {
    ".parquet": write_parquet,
    ".pq": write_parquet,
    ".xlsx": write_workbook,
}
_TEXT_WRITERS: dict[str, Callable[[Iterable[pa.Table]], Iterator[bytes]]] = {
    ".csv": functools.partial(delimited_blocks, separator=","),
    ".tsv": functools.partial(delimited_blocks, separator="\t"),
    ".jsonl": json_lines_blocks,
    ".ndjson": json_lines_blocks,
}


def check_writable_format(path: Path) -> None:
    """Refuse a name whose extension `write_frame` does not know."""
    extension, compression = extensions(Path(path))
    if extension not in _TEXT_WRITERS and (compression or extension not in _BINARY_WRITERS):
        raise PrepkitError(
            f"Cannot write {path}: end its name in .parquet, .xlsx, .csv, .tsv or .jsonl."
            " The last three may be followed by .gz, .bz2, .xz, .zip or .zst."
        )


def write_frame(frame: pd.DataFrame, path: Path) -> None:
    """Write the columns, not the index."""
    write_tables([to_arrow(frame)], path)


def write_tables(tables: Iterable[pa.Table], path: Path) -> None:
    """Write one or more batches. A failure, also in making one, leaves any earlier file alone."""
    check_writable_format(path)
    extension = extensions(Path(path))[0]
    with atomic_path(path) as temporary:
        if extension in _BINARY_WRITERS:
            _BINARY_WRITERS[extension](iter(tables), temporary)
        else:
            with packing(temporary) as stream:
                for block in _TEXT_WRITERS[extension](tables):
                    stream.write(block)


def to_arrow(frame: pd.DataFrame, types: Mapping[str, pa.DataType] | None = None) -> pa.Table:
    """`types` are those of Python objects, which each batch would otherwise infer anew."""
    columns = [_array(cells, (types or {}).get(name)) for name, cells in frame.items()]
    return pa.table(columns, list(map(str, frame)))


def _array(cells: pd.Series, stored: pa.DataType | None) -> pa.Array:
    try:
        array = pa.array(cells, stored if cells.dtype == object else None)
    except pa.ArrowException, OverflowError:  # Cells of mixed types.
        return pa.array(cells.astype(object).astype("str"))
    return array.cast(array.type.value_type) if pa.types.is_dictionary(array.type) else array
