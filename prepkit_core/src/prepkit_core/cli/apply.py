"""`prepkit apply`."""

from pathlib import Path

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
def apply(
    recipe_path: Path,
    data: Path,
    out: Path,
    keep: tuple[str, ...],
    types: tuple[str, ...],
    allow_fitted_rows: bool,
    encoding: str | None,
) -> None:
    """Write the features that RECIPE makes of DATA."""
    import pandas as pd

    from prepkit_core.cli.source_notes import would_leak
    from prepkit_core.cli.tables import beside, kept_columns, open_inputs, write_table

    recipe, frame = open_inputs(recipe_path, data, out, types, encoding)
    kept = kept_columns(frame, keep)
    table = recipe.schema.read(frame, recipe.graph.columns)
    if not allow_fitted_rows and would_leak(recipe, table):
        raise PrepkitError(
            f"{data} holds rows that this recipe was fitted on, and a step learned from their"
            " target, so these features would leak it. Use `prepkit fit --features-out FILE`,"
            " which writes cross-fitted ones, or --allow-fitted-rows if no model will be trained"
            " or scored on them."
        )
    features = pd.DataFrame(recipe.graph.matrix(table), columns=recipe.feature_names, copy=False)
    write_table(beside(kept, features), out)
