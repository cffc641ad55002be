"""Whole searches from the command line."""

import numpy as np
import pandas as pd
import pytest

from prepkit_core import Recipe


@pytest.fixture
def table():
    """30 shops on each of 30 days. Sales are straight in the log of `size`."""
    rng = np.random.default_rng(0)
    size = rng.lognormal(0, 2, 900)
    columns = {
        "shop": [f"s{row % 30}" for row in range(900)],
        "day": np.datetime64("2020-01-01") + np.arange(900) // 30,
        "weight": rng.integers(1, 4, 900),
        "size": size,
        "sales": np.log(size) + rng.normal(scale=0.3, size=900),
    }
    return pd.DataFrame(columns)


@pytest.mark.parametrize(
    ("options", "held_rows"),
    [
        ("--group shop --weight weight --metric neg_mean_absolute_error", 180),
        ("--group shop --time day", 90),
        ("--time day --strategy forest-features --strategy fix --set trees=3", 180),
    ],
)
def test_a_regression_gains_on_rows_held_out_by_group_or_time(prepkit, options, held_rows):
    quick = "--cv 0.25 --set steps=24 --set restarts=1"
    prepkit(f"fit data.csv --target sales {quick} {options} --out r.prepkit")
    summary = Recipe.load("r.prepkit").summary
    assert (summary.task, summary.holdout.rows) == ("regression", held_rows)
    assert summary.holdout.low > 0
