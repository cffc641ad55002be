"""The tables of a data folder, and generated ones."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from prepkit_core.files.reading import read_frame

Labelled = tuple[pd.DataFrame, pd.Series]
# Tables are passed as loaders, so that only the measured process ever holds one.
Loader = Callable[[], Labelled]

BOUND = 2.0


def listed(folder: Path, group: str) -> dict[str, Loader]:
    """The tables that the folder's datasets.csv puts in `group`, by name."""
    catalogue = pd.read_csv(folder / "datasets.csv", dtype=str)
    return {
        row.name: partial(_read, folder / row.file, row.target)
        for row in catalogue[catalogue["suite"] == group].itertuples()
    }


def _read(path: Path, target: str) -> Labelled:
    # prepkit's CSV reader leaves cells as text, but the peers need them typed.
    frame = pd.read_csv(path) if path.suffix == ".csv" else read_frame(path)
    return frame.drop(columns=target), frame[target]


def generated(rows: int, numbers: int = 3) -> Labelled:
    """Three classes, number columns that span exactly -BOUND to BOUND, a category, and gaps."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=(rows, numbers)).clip(-BOUND, BOUND)
    signal = values[:, 0] ** 2 + values[:, 1] + rng.normal(scale=0.3, size=rows)
    frame = pd.DataFrame(values).add_prefix("x")
    frame.loc[::17, "x1"] = np.nan
    frame["colour"] = rng.choice(["red", "green", "blue"], rows)
    return frame, pd.Series(np.digitize(signal, [0.3, 1.3]), name="label")
