"""How much of a table a search takes on."""

import sys

import pandas as pd

from prepkit_core.errors import PrepkitError
from prepkit_core.recipe.graph import MAX_OUTPUT_COLUMNS
from prepkit_core.table import Schema, Table

# A search sees the most rows that any of these limits on rows and cells allows.
SEARCH_SAMPLES = ((100_000, 2_000_000), (40_000, 20_000_000), (5_000, sys.maxsize))
MAX_ONE_HOT = 100


def search_rows(schema: Schema) -> int:
    width = sum(min(len(spec.labels), MAX_ONE_HOT) or 1 for spec in schema.columns)
    return max(min(rows, cells // width) for rows, cells in SEARCH_SAMPLES)


def refuse_too_wide(table: Table) -> None:
    """Before anything is built, count the one-hot columns of the default pipeline."""
    categories = [table.columns[name] for name, kind in table.kinds.items() if kind == "category"]
    width = len(table.kinds) - len(categories)
    if width + len(categories) * MAX_ONE_HOT <= MAX_OUTPUT_COLUMNS:
        return
    for column in categories:
        common = (pd.Series(column).value_counts() >= min(3, table.n_rows / 50)).sum()
        width += min(common, MAX_ONE_HOT)
        if width > MAX_OUTPUT_COLUMNS:
            raise PrepkitError(
                f"One-hot encoding {len(categories):,} category columns would pass the limit of "
                f"{MAX_OUTPUT_COLUMNS:,} outputs. Drop some, or declare those that are numbers."
            )
