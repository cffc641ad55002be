"""Reading and writing a command's tables, and saying so."""

from collections.abc import Iterable
from pathlib import Path

import attrs
import pandas as pd

from prepkit_core.cli.columns import declarations, find_column
from prepkit_core.cli.terminal import counted, say
from prepkit_core.errors import PrepkitError
from prepkit_core.files import check_writable_format, read_frame, refuse_overwrite, write_frame
from prepkit_core.recipe.recipe import Recipe
from prepkit_core.table.names import listing


def read_table(path: Path, encoding: str | None) -> pd.DataFrame:
    frame = read_frame(path, encoding)
    if not len(frame):
        raise PrepkitError(f"{path} has a header but no rows.")
    if blank := frame.attrs.get("blank_rows"):
        say(f"Left out {counted(blank, 'blank row')} of {path}.")
    for part in frame.attrs.get("left_out", ()):
        say(f"Left out {part} of {path}.")
    return frame


def open_inputs(
    recipe_path: Path, data: Path, out: Path, types: Iterable[str], encoding: str | None
) -> tuple[Recipe, pd.DataFrame]:
    """A recipe and new rows for it, once `out` is known to be safe."""
    refuse_overwrite([out], [recipe_path, data])
    check_writable_format(out)
    recipe, frame = Recipe.load(recipe_path), read_table(data, encoding)
    return attrs.evolve(recipe, schema=recipe.schema.declaring(declarations(frame, types))), frame


def kept_columns(frame: pd.DataFrame, names: Iterable[str]) -> pd.DataFrame:
    return frame[list(dict.fromkeys(find_column(frame, name, "--keep") for name in names))]


def beside(kept: pd.DataFrame, results: pd.DataFrame) -> pd.DataFrame:
    if repeated := [name for name in kept.columns if name in results.columns]:
        raise PrepkitError(
            f"Cannot keep {listing(repeated)}: the output has its own column of that name."
            " Rename it or, if it is an ID, fit with --drop so that it is not a feature."
        )
    return pd.concat([kept.reset_index(drop=True), results], axis=1)


def write_table(frame: pd.DataFrame, path: Path) -> None:
    write_frame(frame, path)
    say(f"Wrote {counted(len(frame), 'row')} and {counted(frame.shape[1], 'column')} to {path}.")
