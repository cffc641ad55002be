"""How much of a table a search takes on."""

import sys

from prepkit_core.errors import PrepkitError
from prepkit_core.operators.calling import fit_operator
from prepkit_core.operators.operator import FitContext, Operator
from prepkit_core.recipe.fitting import input_block
from prepkit_core.recipe.graph import MAX_OUTPUT_COLUMNS
from prepkit_core.rows import Rows
from prepkit_core.table import Schema

# A search sees the most rows that any of these limits on rows and cells allows.
SEARCH_SAMPLES = ((100_000, 2_000_000), (40_000, 20_000_000), (5_000, sys.maxsize))
# A category counts as one cell for each level, up to this many.
COUNTED_LEVELS = 100


def search_rows(schema: Schema) -> int:
    width = sum(min(len(spec.labels), COUNTED_LEVELS) or 1 for spec in schema.columns)
    return max(min(rows, cells // width) for rows, cells in SEARCH_SAMPLES)


def refuse_too_wide(schema: Schema, rows: Rows, encoder: Operator) -> None:
    """Before anything is built, count the columns that the default encoder would make."""
    if sum(len(spec.labels) + 1 for spec in schema.columns) <= MAX_OUTPUT_COLUMNS:
        return
    categories = [spec.name for spec in schema.columns if spec.kind == "category"]
    width = len(schema.columns) - len(categories)
    context = FitContext(target=rows.target, weights=rows.weights)
    for name in categories:
        state = fit_operator(encoder, [input_block(rows.table, name)], context)
        width += len(encoder.labels(state) or [""])
        if width > MAX_OUTPUT_COLUMNS:
            raise PrepkitError(
                f"One-hot encoding {len(categories):,} category columns would pass the limit of "
                f"{MAX_OUTPUT_COLUMNS:,} outputs. Drop some, or declare those that are numbers."
            )
