"""Parquet files, and folders of them."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from prepkit_core.errors import PrepkitError
from prepkit_core.table.names import refuse_repeated


def read_parquet(data: bytes) -> pd.DataFrame:
    """Read one file."""
    return _to_frame(pq.ParquetFile(pa.BufferReader(data)).read())


def read_parquet_folder(folder: Path) -> pd.DataFrame:
    """Read the files in order of their paths. Subfolders named `column=value` add that column."""
    import pyarrow.dataset as ds  # Slow to import, and seldom needed.

    location = str(folder.absolute())
    parts = ds.dataset(location, format="parquet", partitioning="hive")
    if not parts.files:
        raise PrepkitError("it is a folder with no Parquet files in it.")
    # Arrow would keep only the columns of the first file.
    schemas = [parts.schema, *(part.physical_schema for part in parts.get_fragments())]
    schema = pa.unify_schemas(schemas, promote_options="permissive")
    return _to_frame(ds.dataset(location, schema, "parquet", partitioning="hive").to_table())


def _to_frame(table: pa.Table) -> pd.DataFrame:
    refuse_repeated(table.column_names)
    # A named pandas index is data; an unnamed one only numbers the rows.
    names = [name for name in table.column_names if not name.startswith("__index_level_")]
    return table.select(names).to_pandas(ignore_metadata=True, date_as_object=False)
