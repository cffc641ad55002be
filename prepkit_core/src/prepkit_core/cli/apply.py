"""`prepkit apply`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from prepkit_core.cli import options
from prepkit_core.errors import PrepkitError


@click.command()
@options.recipe_argument
@options.data_argument
@options.table_out_option
@options.keep_option
@options.rule_option
@click.option(
    "--allow-fitted-rows", is_flag=True, help="Go on even if the features would leak the target."
)
@options.encoding_option
@options.threads_option
def apply(
    recipe_path: Path,
    data: Path,
    out: Path,
    keep: tuple[str, ...],
    types: tuple[str, ...],
    allow_fitted_rows: bool,
    encoding: str | None,
    jobs: int | None,
) -> None:
    """Write the features that RECIPE makes of DATA."""
    import pandas as pd

    from prepkit_core.cli.source_notes import leak_guard
    from prepkit_core.cli.streaming import beside, open_inputs, pieces
    from prepkit_core.cli.tables import say_left_out, write_table

    recipe, file = open_inputs(recipe_path, data, out, types, encoding)
    guard = None if allow_fitted_rows else leak_guard(recipe)
    names = recipe.feature_names

    def tables() -> Iterator[Any]:
        for rows, kept in pieces(file, recipe, keep, len(names)):
            table = recipe.schema.read(rows, recipe.graph.columns)
            if guard:
                guard.add(table)
            matrix = recipe.graph.matrix(table, jobs or -1)
            yield beside(kept, pd.DataFrame(matrix, columns=names, copy=False))
        if guard and guard.recognizes():
            raise PrepkitError(
                f"{data} holds rows that this recipe was fitted on, and a step learned from their"
                " target, so these features would leak it. Use `prepkit fit --features-out FILE`,"
                " which writes cross-fitted ones, or --allow-fitted-rows if no model will be"
                " trained or scored on them."
            )
        say_left_out(file)

    write_table(tables(), out)
