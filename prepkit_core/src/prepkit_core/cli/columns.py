"""Matching the column names on a command line to a file's header."""

from collections.abc import Iterable

import pandas as pd

from prepkit_core.errors import PrepkitError, choose
from prepkit_core.table.names import locate


def find_column(frame: pd.DataFrame, name: str, option: str) -> str:
    """The header that a name means."""
    header: list[str] = list(frame.columns)
    try:
        return header[locate([name], header)[0]]
    except PrepkitError:
        # This message lists more columns, and a target is often the last.
        return choose(f"{option} column", name, {column: column for column in header})


def declarations(frame: pd.DataFrame, texts: Iterable[str]) -> dict[str, str]:
    """What each --type says, by the header that it names."""
    types = {}
    for text in texts:
        name, equals, kind = text.rpartition("=")
        if not equals:
            raise PrepkitError(f"--type takes COLUMN=KIND, such as zip=category, not {text!r}.")
        types[find_column(frame, name, "--type")] = kind
    return types
