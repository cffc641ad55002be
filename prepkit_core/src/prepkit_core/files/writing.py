"""Write a frame in the format that its file name asks for."""

import functools
from collections.abc import Callable
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from prepkit_core.errors import PrepkitError
from prepkit_core.files.delimited import delimited_bytes
from prepkit_core.files.json_lines import json_lines_bytes
from prepkit_core.files.outputs import atomic_path
from prepkit_core.files.packing import extensions, pack
from prepkit_core.files.workbook import write_workbook

_BINARY_WRITERS: dict[str, Callable[[pa.Table, Path], None]] = {
    ".parquet": pq.write_table,
    ".pq": pq.write_table,
    ".xlsx": write_workbook,
}
_TEXT_WRITERS: dict[str, Callable[[pa.Table], bytes]] = {
    ".csv": functools.partial(delimited_bytes, separator=","),
    ".tsv": functools.partial(delimited_bytes, separator="\t"),
    ".jsonl": json_lines_bytes,
    ".ndjson": json_lines_bytes,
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
    """Write the columns, not the index. A failure leaves any earlier file as it was."""
    check_writable_format(path)
    extension = extensions(Path(path))[0]
    table = pa.table([_to_arrow(cells) for _, cells in frame.items()], list(map(str, frame)))
    with atomic_path(path) as temporary:
        if extension in _BINARY_WRITERS:
            _BINARY_WRITERS[extension](table, temporary)
        else:
            pack(_TEXT_WRITERS[extension](table), temporary)


def _to_arrow(cells: pd.Series) -> pa.Array:
    try:
        array = pa.array(cells)
    except (pa.ArrowException, OverflowError):  # Cells of mixed types.
        return pa.array(cells.astype(object).astype("str"))
    return array.cast(array.type.value_type) if pa.types.is_dictionary(array.type) else array
