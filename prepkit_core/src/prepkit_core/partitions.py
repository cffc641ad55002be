"""Dask DataFrames: a sample of all partitions to fit on, and lazy results by partition."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from prepkit_core.arrays import Array
from prepkit_core.errors import PrepkitError
from prepkit_core.files.batches import joined
from prepkit_core.frames import is_dask
from prepkit_core.recipe.plan import unique_name
from prepkit_core.sampling import Sampling, row_limit

PARTITIONS_AT_ONCE = 64


def sample_partitions(
    frame: Any, columns: Mapping[str, Any], task: str | None, seed: int
) -> tuple[pd.DataFrame, dict[str, pd.Series], int]:
    """Rows of the frame, the same rows of those `columns` that are given, and the number of rows.

    `columns` has "y", and may have "groups". Only they and the sample leave the workers.
    """
    import dask

    given = {role: series for role, series in columns.items() if series is not None}
    for role in ("y", *given):
        if not is_dask(given.get(role)) or given[role].ndim != 1:
            raise PrepkitError(f"With a Dask DataFrame, {role} must be a Dask Series of its rows.")
    names = {role: unique_name(role, frame.columns) for role in given}
    # One collection, since Dask may partition two that are computed apart in different ways.
    parts = frame.assign(**{names[role]: given[role] for role in given}).to_delayed()
    deciding = [names[role] for role in ("y", "groups") if role in given]
    starts = [0]

    def batches() -> Iterator[pd.DataFrame]:
        for first in range(0, len(parts), PARTITIONS_AT_ONCE):
            some = [part[deciding] for part in parts[first : first + PARTITIONS_AT_ONCE]]
            for batch in dask.compute(*some):
                starts.append(starts[-1] + len(batch))
                yield batch.set_axis(pd.RangeIndex(*starts[-2:]))

    drawn, total = Sampling(
        target=names["y"],
        group=names.get("groups"),
        task=task,
        max_rows=row_limit(len(frame.columns)),
        seed=seed,
    ).draw(batches())
    positions = np.split(drawn.index.to_numpy(), drawn.index.searchsorted(starts[1:-1]))
    taken = (part.take(own - at) for part, own, at in zip(parts, positions, starts, strict=False))
    rows = joined(dask.compute(*taken)).reset_index(drop=True)
    series = {role: rows.pop(names[role]).rename(given[role].name) for role in given}
    return rows, series, total


def by_partition(function: Callable[[pd.DataFrame], Array], frame: Any, empty: Any) -> Any:
    """Lazily, as a Dask frame or series of the same names and types as the pandas one `empty`."""
    import dask

    # As one task, the recipe is sent once.
    shared = dask.delayed([function, empty], traverse=False)
    return frame.map_partitions(_on_partition, shared, meta=empty)


def _on_partition(part: pd.DataFrame, shared: list[Any]) -> Any:
    function, empty = shared
    if not len(part):  # scikit-learn's models refuse it.
        return empty.set_axis(part.index)
    if empty.ndim == 1:
        return pd.Series(function(part), part.index, empty.dtype, empty.name)
    return pd.DataFrame(function(part), part.index, empty.columns, copy=False)
