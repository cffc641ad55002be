"""Parquet files, and folders of them."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from prepkit_core.errors import PrepkitError
from prepkit_core.files.batches import Notes, batch_cells
from prepkit_core.files.packing import Packed
from prepkit_core.table.names import refuse_repeated

# Otherwise a column's type would depend on whether its batch has a gap.
_NULLABLE = {pa.bool_(): pd.BooleanDtype()} | {
    pa.type_for_alias(name.lower()): pd.api.types.pandas_dtype(name)
    for name in (f"{sign}Int{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64))
}


def read_parquet(file: Packed, notes: Notes) -> Iterator[pd.DataFrame]:
    """Read one file."""
    on_disk = file.path.is_file() and not file.compression
    with pa.OSFile(bytes(file.path)) if on_disk else pa.BufferReader(file.read()) as source:
        schema = pq.read_schema(source)
        yield from _frames(_tables(source, _batch_rows(schema)), schema, notes)


def read_parquet_folder(folder: Path, notes: Notes) -> Iterator[pd.DataFrame]:
    """Read the files in order of their paths. Subfolders named `column=value` add that column."""
    import pyarrow.dataset as ds  # Slow to import, and seldom needed.

    parts = ds.dataset(str(folder.absolute()), format="parquet", partitioning="hive")
    if not parts.files:
        raise PrepkitError("it is a folder with no Parquet files in it.")
    # Arrow would keep only the columns of the first file.
    schemas = [parts.schema, *map(pq.read_schema, parts.files)]
    schema = pa.unify_schemas(schemas, promote_options="permissive")
    # Arrow's own scanner reads ahead of a slow consumer, until memory is full.
    tables = (
        _completed(table, schema, ds.get_partition_keys(part.partition_expression))
        for part in parts.get_fragments()
        for table in _tables(part.path, _batch_rows(schema))
    )
    yield from _frames(tables, schema, notes)


def write_parquet(tables: Iterator[pa.Table], path: Path) -> None:
    first = next(tables)
    # Trying a dictionary on numbers that never repeat takes longer than all the rest.
    coded = [name for name in first.column_names if not _are_varied(first[name][:1_000])]
    with pq.ParquetWriter(path, first.schema, use_dictionary=coded) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table.cast(first.schema))


def _are_varied(cells: pa.ChunkedArray) -> bool:
    return bool(cells.type == pa.float64() and 2 * len(cells.unique()) > len(cells))


def _batch_rows(schema: pa.Schema) -> int:
    return batch_cells(len(schema)) // max(len(schema), 1)


def _tables(source: Any, rows: int) -> Iterator[pa.Table]:
    # Through a small buffer, as one row group may be larger than memory.
    file = pq.ParquetFile(source, pre_buffer=False, buffer_size=1 << 16)
    return (pa.Table.from_batches([batch]) for batch in file.iter_batches(rows))


def _completed(table: pa.Table, schema: pa.Schema, keys: dict[str, Any]) -> pa.Table:
    """With every column of the folder: its own, its subfolder's value, or gaps."""
    own = dict(zip(table.column_names, table.columns, strict=True))
    columns = [
        own[name] if name in own else pa.repeat(keys.get(name), len(table)) for name in schema.names
    ]
    return pa.table(columns, schema.names).cast(schema)


def _frames(tables: Iterable[pa.Table], schema: pa.Schema, notes: Notes) -> Iterator[pd.DataFrame]:
    """Small tables are joined, so that many small files cost no more than a large one."""
    refuse_repeated(schema.names)
    # A named pandas index is data; an unnamed one only numbers the rows.
    notes.types = {f.name: f.type for f in schema if not f.name.startswith("__index_level_")}
    waiting: list[pa.Table] = []
    count = 0
    for table in tables:
        if count >= _batch_rows(schema) / 2:
            yield _to_frame(waiting, notes)
            waiting, count = [], 0
        waiting.append(table)
        count += len(table)
    yield _to_frame(waiting or [schema.empty_table()], notes)


def _to_frame(tables: list[pa.Table], notes: Notes) -> pd.DataFrame:
    table = pa.concat_tables(tables).select(list(notes.types))
    return table.to_pandas(ignore_metadata=True, date_as_object=False, types_mapper=_NULLABLE.get)
