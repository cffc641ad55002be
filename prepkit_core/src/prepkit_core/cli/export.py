"""`prepkit export`."""

from pathlib import Path
from typing import Any

import click

from prepkit_core.cli import options


@click.command()
@options.recipe_argument
@click.option("--to", required=True, metavar="FORMAT", help="sql, onnx, or a plugin's format.")
@click.option("--out", required=True, type=options.PATH, help="The file to write.")
@click.option("--predict", is_flag=True, help="Give predictions rather than features.")
@click.option("--dialect", metavar="NAME", help="For SQL: duckdb (default), postgres or sqlite.")
@click.option("--table", metavar="NAME", help="For SQL: the table to read; data by default.")
@options.keep_option
def export(recipe_path: Path, to: str, out: Path, **given: Any) -> None:
    """Write RECIPE in a form that runs without prepkit."""
    from prepkit_core.cli.source_notes import with_spelt_classes
    from prepkit_core.cli.terminal import say
    from prepkit_core.files.outputs import refuse_overwrite
    from prepkit_core.recipe.recipe import Recipe

    refuse_overwrite([out], [recipe_path])
    recipe = with_spelt_classes(Recipe.load(recipe_path))
    recipe.export(to, out, **{name: value for name, value in given.items() if value})
    say(f"Wrote {out}.")
