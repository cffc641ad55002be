"""JSON Lines: one object per row."""

import json
import math
from typing import Any

import pandas as pd
import pyarrow as pa

from prepkit_core.errors import PrepkitError
from prepkit_core.table.names import refuse_repeated


def read_json_lines(text: str) -> pd.DataFrame:
    """Read one row per line. The fields of a nested object become columns named `outer.inner`."""
    decoder = json.JSONDecoder(object_pairs_hook=_flatten)
    rows = []
    for number, line in enumerate(text.split("\n"), start=1):
        if not line.strip():
            continue
        try:
            row = decoder.decode(line)
        except json.JSONDecodeError as error:
            raise PrepkitError(
                f"line {number:,} is not valid JSON ({error.msg}). Write one object per line."
            ) from error
        if not isinstance(row, dict):
            raise PrepkitError(f"line {number:,} is not a JSON object. Write one object per line.")
        rows.append(row)
    if not rows:
        raise PrepkitError("it is empty.")
    return pd.DataFrame(rows, dtype=object)


def _flatten(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = []
    for name, value in pairs:
        if isinstance(value, dict):
            fields += [(f"{name}.{inner}", cell) for inner, cell in value.items()]
        else:
            fields.append((name, value))
    row = dict(fields)
    if len(row) < len(fields):
        refuse_repeated(name for name, _ in fields)
    return row


def json_lines_bytes(table: pa.Table) -> bytes:
    """A table as UTF-8 text. JSON has no infinity, so that becomes null."""
    encoder = json.JSONEncoder(ensure_ascii=False, default=str)
    rows = (
        {name: None if cell in (math.inf, -math.inf) else cell for name, cell in row.items()}
        for batch in table.to_batches(max_chunksize=10_000)
        for row in batch.to_pylist()
    )
    return "".join(encoder.encode(row) + "\n" for row in rows).encode()
