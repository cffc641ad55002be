"""`prepkit predict`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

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
@options.threads_option
def predict(
    recipe_path: Path,
    data: Path,
    out: Path,
    probabilities: bool,
    keep: tuple[str, ...],
    types: tuple[str, ...],
    encoding: str | None,
    jobs: int | None,
) -> None:
    """Write the predictions of RECIPE's end model for DATA."""
    import pandas as pd

    from prepkit_core.cli.source_notes import with_spelt_classes
    from prepkit_core.cli.streaming import beside, open_inputs, pieces
    from prepkit_core.cli.tables import say_left_out, write_table

    recipe, file = open_inputs(recipe_path, data, out, types, encoding)
    recipe = with_spelt_classes(recipe)
    width = 1 if recipe.classes is None else len(recipe.classes)

    def tables() -> Iterator[Any]:
        for rows, kept in pieces(file, recipe, keep, width):
            if probabilities:
                shares = recipe.predict_proba(rows, jobs or -1)
                results = pd.DataFrame(shares, columns=recipe.classes).add_prefix("probability_")
                results.insert(0, "prediction", recipe.decide(shares))
            else:
                results = pd.DataFrame({"prediction": recipe.predict(rows, jobs or -1)})
            yield beside(kept, results)
        say_left_out(file)

    write_table(tables(), out)
