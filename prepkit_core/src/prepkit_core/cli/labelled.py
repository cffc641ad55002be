"""The rows that `fit` and `compare` learn from."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs
import pandas as pd

from prepkit_core.cli.roles import Roles
from prepkit_core.cli.tables import say_left_out, with_rows
from prepkit_core.cli.terminal import say
from prepkit_core.files import TableFile
from prepkit_core.files.batches import joined
from prepkit_core.sampling import Sampling, row_limit, sample_note


@attrs.frozen(eq=False)
class Labelled:
    """Rows to fit on, indexed by their positions in the file."""

    frame: pd.DataFrame
    roles: Roles
    notes: list[str]
    sampled_from: TableFile | None


def read_table(path: Path, encoding: str | None) -> pd.DataFrame:
    file = TableFile(path, encoding)
    frame = file.noted(joined(list(with_rows(file, file.scan())[1])))
    say_left_out(file)
    return frame


def read_labelled(
    path: Path,
    encoding: str | None,
    columns: Mapping[str, Any],
    task: str | None,
    max_rows: int | None,
    seed: int,
) -> Labelled:
    """All rows, or a sample if there are too many. `columns` are `Roles.named`'s arguments."""
    file = TableFile(path, encoding)
    header, batches = with_rows(file, file.scan())
    roles = Roles.named(header, **columns)
    frame, total = Sampling(
        target=roles.target,
        group=roles.group,
        task=task,
        from_file=True,
        max_rows=max_rows or row_limit(header.shape[1]),
        seed=seed,
    ).draw(batches)
    say_left_out(file)
    if len(frame) == total:
        return Labelled(file.noted(frame), roles, [], None)
    say(f"Drew a random sample from all {total:,} rows of {path}; --max-rows sets its size.")
    return Labelled(file.noted(frame), roles, [sample_note(len(frame), total)], file)
