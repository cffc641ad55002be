"""Arguments and options that several commands share."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Command = Callable[..., Any]

# Reading and writing check their own paths, with better messages.
PATH = click.Path(path_type=Path, readable=False)

recipe_argument = click.argument("recipe_path", metavar="RECIPE", type=PATH)
data_argument = click.argument("data", type=PATH)
table_out_option = click.option(
    "--out",
    required=True,
    type=PATH,
    help="The table to write: .csv, .tsv, .parquet, .xlsx or .jsonl.",
)
report_option = click.option(
    "--report", type=PATH, metavar="FILE.html", help="Also write a page that explains the recipe."
)
keep_option = click.option(
    "--keep",
    multiple=True,
    metavar="COLUMN",
    help="Copy this column, such as an ID, to the output unchanged. Repeatable.",
)
rule_option = click.option(
    "--type",
    "types",
    multiple=True,
    metavar="COLUMN=KIND",
    help="How DATA spells a column, such as date:dmy or number:lenient. Repeatable.",
)
encoding_option = click.option(
    "--encoding",
    metavar="NAME",
    help="The encoding of DATA, if it is not UTF-8, UTF-16 or Windows-1252.",
)
threads_option = click.option(
    "--jobs", type=click.IntRange(min=1), metavar="N", help="Threads.  [default: one for each core]"
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def scheduler_option(command: Command) -> Command:
    """Adds --scheduler, and runs the command connected to it."""

    @click.option("--scheduler", metavar="ADDRESS", help="Run jobs on this Dask cluster.")
    @functools.wraps(command)
    def connected(*, scheduler: str | None, **arguments: Any) -> Any:
        if scheduler is None:
            return command(**arguments)
        from prepkit_core.workers import connected_to

        with connected_to(scheduler):
            return command(**arguments)

    return connected


def _together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


# All but `task`, `max_rows` and `encoding` are the arguments of `Roles.named`.
problem_options = _together(
    click.option("--target", required=True, metavar="COLUMN", help="The column to predict."),
    click.option("--drop", multiple=True, metavar="COLUMN", help="Not a feature. Repeatable."),
    click.option(
        "--type",
        "types",
        multiple=True,
        metavar="COLUMN=KIND",
        help="number, category or date, or one with a rule, such as date:dmy. Repeatable.",
    ),
    click.option("--group", metavar="COLUMN", help="Keep each group on one side of every split."),
    click.option("--time", metavar="COLUMN", help="Validate and score on the latest rows."),
    click.option("--weight", metavar="COLUMN", help="How much each row counts."),
    click.option(
        "--task", type=click.Choice(["classification", "regression"]), help="Inferred if not given."
    ),
    click.option(
        "--max-rows",
        type=click.IntRange(min=100),
        metavar="N",
        help="Sample a table that has more.  [default: as many as make 60 million cells]",
    ),
    encoding_option,
)
search_options = _together(
    click.option(
        "--set",
        "assignments",
        multiple=True,
        metavar="KEY=VALUE",
        help="A strategy parameter, such as space=paper or pin.outliers=iqr-2. Repeatable.",
    ),
    click.option(
        "--model", default="linear", show_default=True, metavar="NAME", help="The end model."
    ),
    click.option(
        "--metric", metavar="NAME", help="A scikit-learn scorer.  [default: accuracy or r2]"
    ),
    click.option(
        "--seed",
        type=click.IntRange(0, 2**31 - 1),
        default=0,
        metavar="N",
        help="The same seed gives the same result.  [default: 0]",
    ),
)
