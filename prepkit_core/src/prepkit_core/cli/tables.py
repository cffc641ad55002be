"""What every command checks and says of the tables that it reads and writes."""

import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa

from prepkit_core.cli.terminal import counted, say
from prepkit_core.errors import PrepkitError
from prepkit_core.files import TableFile, write_tables


def with_rows(
    file: TableFile, batches: Iterator[pd.DataFrame]
) -> tuple[pd.DataFrame, Iterator[pd.DataFrame]]:
    """The first row, which shows the columns, and all the batches."""
    first = next(batches)
    if not len(first):
        raise PrepkitError(f"{file.path} has a header but no rows.")
    return first.take([0]), itertools.chain(iter([first]), batches)


def say_left_out(file: TableFile) -> None:
    if blank := file.notes.blank_rows:
        say(f"Left out {counted(blank, 'blank row')} of {file.path}.")
    for part in file.notes.left_out:
        say(f"Left out {part} of {file.path}.")


def write_table(batches: Iterable[pa.Table], path: Path) -> None:
    shapes = []

    def measured() -> Iterator[pa.Table]:
        for batch in batches:
            shapes.append(batch.shape)
            yield batch

    write_tables(measured(), path)
    rows, columns = sum(rows for rows, _ in shapes), shapes[0][1]
    say(f"Wrote {counted(rows, 'row')} and {counted(columns, 'column')} to {path}.")
