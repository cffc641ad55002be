"""`prepkit show`."""

from pathlib import Path

import click

from prepkit_core.cli.options import json_option, recipe_argument, report_option
from prepkit_core.cli.terminal import print_json, say, section


@click.command()
@recipe_argument
@click.option("--formulas", is_flag=True, help="Also print each output column's formula.")
@report_option
@json_option
def show(recipe_path: Path, formulas: bool, report: Path | None, as_json: bool) -> None:
    """Print RECIPE's pipelines and scores."""
    from prepkit_core.cli.describing import describe_recipe, recipe_facts
    from prepkit_core.recipe.recipe import Recipe

    recipe = Recipe.load(recipe_path)
    if report:
        from prepkit_core.files import refuse_overwrite
        from prepkit_core.report.page import render

        refuse_overwrite([report], [recipe_path])
        render(recipe, path=report)
    if as_json:
        print_json(recipe_facts(recipe))
        return
    say(f"Target: {recipe.summary.target or 'unnamed'} ({recipe.summary.task})", "")
    if formulas:
        section("Formulas", {name: f"= {text}" for name, text in recipe.formulas().items()})
    describe_recipe(recipe)
