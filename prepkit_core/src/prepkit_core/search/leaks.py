"""Columns that predict the target too well to be trusted."""

import numpy as np
import pandas as pd
import scipy.special

from prepkit_core.arrays import Array
from prepkit_core.models.losses import outcomes
from prepkit_core.rows import Rows

SAMPLE_ROWS = 5_000
LEAST_ROWS = 30
# The share of the target's variance that a row's nearest neighbour in one column explains.
GIVEN_AWAY = 0.95
# A row number may skip this many numbers for each that it uses.
SPARSEST = 20
BLOCKS = 10
CHANCE = 1e-5

GIVES_AWAY = "alone gives the target away"
ROW_NUMBER = "looks like a row number, yet predicts the target"


def suspected_leaks(rows: Rows, seed: int) -> dict[str, str]:
    """The reason for each column."""
    sample = np.random.default_rng(seed).permutation(rows.sample(SAMPLE_ROWS, seed))
    aims = outcomes(rows.target.take(sample)).T
    if not rows.target.n_classes:
        aims = pd.DataFrame(aims).rank().to_numpy()
    aims = aims - aims.mean(axis=0)
    if len(sample) < LEAST_ROWS or not aims.any():
        return {}
    leaks = {}
    for name, column in rows.table.columns.items():
        values = column[sample]
        keys = pd.factorize(values)[0] if values.dtype == object else values
        ordered = aims[np.argsort(keys, kind="stable")]
        if rows.table.kinds[name] == "number" and _counts_rows(column):
            if _differs_by_block(ordered):
                leaks[name] = ROW_NUMBER
        elif (np.diff(ordered, axis=0) ** 2).sum() < 2 * (1 - GIVEN_AWAY) * (aims**2).sum():
            leaks[name] = GIVES_AWAY
    return leaks


def _counts_rows(column: Array) -> bool:
    """Whole numbers that never repeat, and so close together that chance would repeat some."""
    rows = len(column)
    close = column.max() < column.min() + rows * min(SPARSEST, rows / SPARSEST)
    return bool(close and (column == np.floor(column)).all() and pd.Index(column).is_unique)


def _differs_by_block(ordered: Array) -> bool:
    blocks = np.array_split(ordered, BLOCKS)
    between = sum(block.sum(axis=0) ** 2 / len(block) for block in blocks)
    variances = (ordered**2).mean(axis=0)
    # A class of a few rows is too lumpy for the chi-squared law.
    common = np.abs(ordered).max(axis=0) ** 2 < variances * len(ordered) / BLOCKS
    scores = (between / np.maximum(variances, 1e-300))[common]
    return bool((scipy.special.chdtrc(BLOCKS - 1, scores) < CHANCE).any())
