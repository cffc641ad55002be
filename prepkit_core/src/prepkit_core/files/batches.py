"""What all readers share: a table comes in batches of rows, of which a small one has one."""

from collections.abc import Callable, Iterable, Sequence

import attrs
import pandas as pd
import pyarrow as pa

BATCH_CELLS = 2_000_000

Batches = Callable[[], Iterable[pd.DataFrame]]
"""Each call reads from the start, and gives at least one batch."""


@attrs.define
class Notes:
    """What a reader learns besides the cells. It is complete after the last batch."""

    blank_rows: int = 0
    """Those between rows of data."""
    left_out: list[str] = attrs.Factory(list)
    separator: str | None = None
    types: dict[str, pa.DataType] = attrs.Factory(dict)
    """The columns' types, where the file stores them."""


def batch_cells(width: int) -> int:
    """More for a wide table, since every column of a batch has a fixed cost."""
    return BATCH_CELLS * min(1 + width // 200, 8)


def joined(batches: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """One frame. A categorical stays one, though each batch has its own categories."""
    if len(batches) == 1:
        return batches[0].copy(deep=False)
    categorical = batches[0].select_dtypes("category").columns
    return pd.concat(batches).astype(dict.fromkeys(categorical, "category"))
