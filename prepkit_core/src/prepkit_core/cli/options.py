"""Arguments and options that several commands share."""

from pathlib import Path

import click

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
keep_option = click.option(
    "--keep",
    multiple=True,
    metavar="COLUMN",
    help="Copy this column, such as an ID, to the output unchanged. Repeatable.",
)
encoding_option = click.option(
    "--encoding",
    metavar="NAME",
    help="The encoding of DATA, if it is not UTF-8, UTF-16 or Windows-1252.",
)
