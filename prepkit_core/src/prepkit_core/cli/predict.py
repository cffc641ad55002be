"""`prepkit predict`."""

from pathlib import Path

import click

from prepkit_core.cli import options


@click.command()
@options.recipe_argument
@options.data_argument
@options.table_out_option
@click.option("--probabilities", is_flag=True, help="Add each class's probability.")
@options.keep_option
@options.rule_option
@options.encoding_option
def predict(
    recipe_path: Path,
    data: Path,
    out: Path,
    probabilities: bool,
    keep: tuple[str, ...],
    types: tuple[str, ...],
    encoding: str | None,
) -> None:
    """Write the predictions of RECIPE's end model for DATA."""
    import pandas as pd

    from prepkit_core.cli.source_notes import with_spelt_classes
    from prepkit_core.cli.tables import beside, kept_columns, open_inputs, write_table

    recipe, frame = open_inputs(recipe_path, data, out, types, encoding)
    recipe = with_spelt_classes(recipe)
    kept = kept_columns(frame, keep)
    if probabilities:
        shares = recipe.predict_proba(frame)
        results = pd.DataFrame(shares, columns=recipe.classes).add_prefix("probability_")
        results.insert(0, "prediction", recipe.decide(shares))
    else:
        results = pd.DataFrame({"prediction": recipe.predict(frame)})
    write_table(beside(kept, results), out)
