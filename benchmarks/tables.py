"""The tables of a data folder, and generated ones."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_diabetes

from prepkit_core import Array, PrepkitError, choose
from prepkit_core.files.reading import read_frame

Labelled = tuple[pd.DataFrame, pd.Series]
# Tables are passed as loaders, so that only the measured process ever holds one.
Loader = Callable[[], Labelled]

BOUND = 2.0


def listed(
    folder: Path, group: str = "pipelines", task: str | None = None, names: Sequence[str] = ()
) -> dict[str, Loader]:
    """The tables that datasets.csv puts in `group`: all, or those of a task or name."""
    tables: dict[str, Loader] = {
        row.name: partial(_read, folder / row.file, row.target, row.task)
        for row in pd.read_csv(folder / "datasets.csv", dtype=str).itertuples()
        if row.suite == group and task in (None, row.task)
    }
    if not tables:
        raise PrepkitError(f"datasets.csv lists no {task or group} tables.")
    return {name: choose("table", name, tables) for name in names or tables}


def regression_tables(folder: Path) -> dict[str, Loader]:
    diabetes = partial(load_diabetes, return_X_y=True, as_frame=True, scaled=False)
    return {**listed(folder, "features", "regression"), "diabetes": diabetes}


def _read(path: Path, target: str, task: str) -> Labelled:
    # prepkit's CSV reader leaves cells as text, but the peers need them typed.
    frame = pd.read_csv(path) if path.suffix == ".csv" else read_frame(path)
    y = frame.pop(target)
    return frame, y.astype(float if task == "regression" else "category")


def is_regression(table: Labelled) -> bool:
    return bool(table[1].dtype == float)


def rows_of(table: Labelled, positions: Array) -> Labelled:
    return table[0].iloc[positions], table[1].iloc[positions]


def generated(rows: int, numbers: int = 3) -> Labelled:
    """Three classes, number columns that span exactly -BOUND to BOUND, a category, and gaps."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=(rows, numbers)).clip(-BOUND, BOUND)
    signal = values[:, 0] ** 2 + values[:, 1] + rng.normal(scale=0.3, size=rows)
    frame = pd.DataFrame(values).add_prefix("x")
    frame.loc[::17, "x1"] = np.nan
    frame["colour"] = rng.choice(["red", "green", "blue"], rows)
    return frame, pd.Series(np.digitize(signal, [0.3, 1.3]), name="label")


def planted(
    rows: int, numbers: int, classes: int = 2, categories: int = 0, levels: int = 0
) -> Labelled:
    """The signal is a wave of x0, a skewed x1, x2 * x3, a rule on x4 and x5, and c0."""
    rng = np.random.default_rng(1)
    cells = rng.standard_normal((numbers, rows))
    # In a shuffled order, so that no search finds the signal by looking at the first columns.
    order = np.random.default_rng(2).permutation(numbers)
    x = [cells[place] for place in np.argsort(order)]
    signal = np.sin(2 * x[0]) + x[1] + 1.5 * x[2] * x[3] + 2 * ((x[4] > 0.5) & (x[5] < 0))
    signal += 0.5 * rng.standard_normal(rows)
    x[1][:], x[-1][::20] = np.exp(2 * x[1]), np.nan
    frame = pd.DataFrame(cells.T, columns=[f"x{n}" for n in order], copy=False)
    names = pd.array([f"level {n}" for n in range(levels)], "str")
    for number in range(categories):
        codes = (levels * rng.random(rows) ** 2).astype(int)
        frame[f"c{number}"] = names.take(codes)
        signal += 0 if number else rng.standard_normal(levels)[codes]
    edges = np.quantile(signal, np.arange(1, classes) / classes)
    return frame, pd.Series(np.digitize(signal, edges), name="label")
