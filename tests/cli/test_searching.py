"""Whole searches from the command line."""

import numpy as np
import pandas as pd
import pytest

from prepkit_core import Recipe

QUICK = "fit data.csv --drop shop --drop day --out r.prepkit"
FIX = "--strategy fix --set steps=24 --set restarts=1"


@pytest.fixture
def table():
    """30 shops on each of 30 days. Sales are straight in the log of `size`."""
    rng = np.random.default_rng(0)
    size = rng.lognormal(0, 2, 900)
    columns = {
        "shop": [f"s{row % 30}" for row in range(900)],
        "day": np.datetime64("2020-01-01") + (np.arange(900) // 30).astype("timedelta64[D]"),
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
        (f"--time day --strategy forest-features {FIX} --set trees=3", 180),
    ],
)
def test_a_regression_gains_on_rows_held_out_by_group_or_time(prepkit, options, held_rows):
    prepkit(f"fit data.csv --target sales --cv 0.25 {options} --out r.prepkit")
    summary = Recipe.load("r.prepkit").summary
    assert (summary.task, summary.holdout.rows) == ("regression", held_rows)
    assert summary.holdout.low > 0


def test_own_validation_rows_score_however_they_spell_a_class(prepkit, table):
    table["sales"] = np.where(table["sales"].abs() < 1, "Usual", "Odd")
    table[:600].to_csv("data.csv", index=False)
    later = table[600:]
    for spelling, swapped in ((["usual", "ODD"], False), (["odd", "USUAL"], True)):
        answers = np.where(later["sales"] == "Usual", *spelling).astype(object)
        answers[:2] = "", "unheard of"
        later.assign(sales=answers).to_csv("later.csv", index=False)
        prepkit(f"{QUICK} --target sales --validation later.csv")
        assert (Recipe.load("r.prepkit").summary.validation_loss > 0.5) == swapped


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda rows: rows.drop(columns="sales"), "", "sales"),
        (lambda rows: rows.drop(columns="size"), "", "size"),
        (lambda rows: rows.assign(sales=None), "", "No row of --validation"),
        (lambda rows: rows, "--features-out later.csv", "later.csv"),
    ],
)
def test_a_bad_validation_file_is_refused(prepkit, table, change, options, message):
    change(table).to_csv("later.csv", index=False)
    line = f"{QUICK} --target sales --validation later.csv {options}"
    assert message in prepkit(line, fails=True).output


def test_shuffled_labels_and_an_id_gain_nothing(prepkit, table):
    shuffled = np.random.default_rng(0).permutation(table["sales"] > 0)
    table.assign(sales=shuffled, id=[f"row{n}" for n in range(900)]).to_csv("data.csv", index=False)
    prepkit(f"{QUICK} --target sales --cv 0.25 --metric roc_auc")
    held = Recipe.load("r.prepkit").summary.holdout
    assert held.low <= 0 <= held.high
    assert held.score < 0.6
