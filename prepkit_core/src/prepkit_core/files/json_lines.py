"""JSON Lines: one object per row."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd
import pyarrow as pa

from prepkit_core.errors import PrepkitError
from prepkit_core.table.names import refuse_repeated

_ADVICE = "Write one object per line."


def read_json_lines(text: str) -> pd.DataFrame:
    """Read an object per line, or one array of objects. Nested fields are named `outer.inner`."""
    decoder = json.JSONDecoder(object_pairs_hook=_flatten)
    is_array = text.lstrip().startswith("[")
    rows: list[Any] = []
    for start, part in enumerate([text] if is_array else re.split(r"\r\n?|\n", text)):
        try:
            if part.strip():
                rows += decoder.decode(part) if is_array else [decoder.decode(part)]
        except json.JSONDecodeError as error:
            raise PrepkitError(
                f"line {start + error.lineno:,} is not valid JSON ({error.msg}). {_ADVICE}"
            ) from error
    for number, row in enumerate(rows, start=1):
        if not isinstance(row, dict):
            raise PrepkitError(f"record {number:,} is not a JSON object. {_ADVICE}")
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


def json_lines_blocks(tables: Iterable[pa.Table]) -> Iterator[bytes]:
    """Batches as UTF-8 text. JSON has no infinity, so that becomes null."""
    encoder = json.JSONEncoder(ensure_ascii=False, default=str)
    for batch in (part for table in tables for part in table.to_batches(max_chunksize=10_000)):
        rows = (
            {name: None if cell in (math.inf, -math.inf) else cell for name, cell in row.items()}
            for row in batch.to_pylist()
        )
        yield "".join(encoder.encode(row) + "\n" for row in rows).encode()
