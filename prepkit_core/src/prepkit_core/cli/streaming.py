"""A file's rows on their way through a recipe, a piece at a time."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import attrs
import pandas as pd
import pyarrow as pa
from threadpoolctl import threadpool_limits

from prepkit_core.cli.columns import declarations, find_column
from prepkit_core.cli.tables import with_rows
from prepkit_core.errors import PrepkitError
from prepkit_core.files import TableFile, check_writable_format, refuse_overwrite, to_arrow
from prepkit_core.recipe.recipe import Recipe
from prepkit_core.table.names import listing
from prepkit_core.table.source import as_cells, open_source
from prepkit_core.table.spec import ColumnSpec

OUTPUT_CELLS = 4_000_000
LEAST_ROWS = 256

Piece = tuple[pd.DataFrame, pa.Table]
"""Rows, indexed by their positions in the file, and their columns to copy to the output."""


def open_inputs(
    recipe_path: Path, data: Path, out: Path, types: Sequence[str], encoding: str | None
) -> tuple[Recipe, TableFile]:
    """A recipe and new rows for it, once `out` is known to be safe."""
    refuse_overwrite([out], [recipe_path, data])
    check_writable_format(out)
    recipe, file = Recipe.load(recipe_path), TableFile(data, encoding)
    if types:
        schema = recipe.schema.declaring(declarations(next(file.scan()), types))
        recipe = attrs.evolve(recipe, schema=schema)
    return recipe, file


def pieces(file: TableFile, recipe: Recipe, keep: Iterable[str], width: int) -> Iterator[Piece]:
    """Each has so few rows that `width` output columns take little memory."""
    spelt = [spec.name for spec in recipe.schema.columns if spec.kind != "category"]
    header, batches = with_rows(file, file.batches(spelt))
    kept = list(dict.fromkeys(find_column(header, name, "--keep") for name in keep))
    located = recipe.schema.located(open_source(header), recipe.graph.columns)
    size = max(OUTPUT_CELLS // width, LEAST_ROWS)
    contrary: dict[tuple[ColumnSpec, int], str] = {}
    # The recipe's own threads use the cores.
    with threadpool_limits(1, user_api="blas"):
        for batch in batches:
            copied = to_arrow(batch[kept], file.notes.types)
            for start in range(0, len(batch), size):
                yield batch[start : start + size], copied.slice(start, size)
            for spec, at in set(located).difference(contrary):
                if cell := spec.contrary_cell(as_cells(batch.iloc[:, at])):
                    contrary[spec, at] = cell
    # A 2,5 anywhere in a column puts its 1.234 in doubt, however far apart they are.
    for batch in file.scan() if contrary else ():
        for (spec, at), cell in contrary.items():
            spec.read(as_cells(pd.concat([batch.iloc[:, at], pd.Series([cell])])))


def beside(kept: pa.Table, results: pd.DataFrame) -> pa.Table:
    if repeated := [name for name in kept.column_names if name in results.columns]:
        raise PrepkitError(
            f"Cannot keep {listing(repeated)}: the output has its own column of that name."
            " Rename it or, if it is an ID, fit with --drop so that it is not a feature."
        )
    made = to_arrow(results)
    return pa.table([*kept.columns, *made.columns], [*kept.column_names, *made.column_names])
