"""Fitting and applying agree, whatever holds the data and however it is spelt."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from prepkit_core import PrepRegressor, Recipe
from prepkit_core.files import write_frame

FIT = "--target y --strategy default --holdout 0 --type shop=category --out r.prepkit"


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    visits = rng.integers(1_001, 9_000, 40)
    columns = {
        "visits": visits,
        "share": rng.integers(1, 99, 40) / 100,
        "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 300, 40), "D"),
        "shop": np.tile([1, 2, 3, np.nan], 10),
        "city": rng.choice(["Oslo", "Peña"], 40),
        "member": rng.random(40) > 0.5,
        "y": visits + rng.integers(0, 900, 40),
    }
    return pd.DataFrame(columns)


@pytest.fixture
def fitted(frame):
    model = PrepRegressor(strategy="default", column_types={"shop": "category"})
    return model.fit(frame.drop(columns="y"), frame["y"]).recipe_


@pytest.fixture
def predict(prepkit):
    def run(arguments):
        prepkit(f"predict r.prepkit {arguments} --out p.parquet")
        return pd.read_parquet("p.parquet")["prediction"].to_numpy()

    return run


def save_in_german(frame, path):
    spelt = frame.assign(
        visits=frame["visits"].map("{:,}".format).str.replace(",", "."),
        share=frame["share"].map("{:.1%}".format).str.replace(".", ","),
        day=frame["day"].dt.strftime("%d/%m/%Y"),
        shop=frame["shop"].astype("Int64"),
        y=frame["y"].map("{:,}".format).str.replace(",", "."),
    )
    spelt.to_csv(path, sep=";", index=False, encoding="cp1252")


@pytest.mark.parametrize(
    "name", ["a.csv", "a.tsv.gz", "a.xlsx", "a.parquet", "a.jsonl", "german.csv"]
)
def test_file_and_frame_agree_both_ways(prepkit, predict, frame, fitted, name):
    (save_in_german if name == "german.csv" else write_frame)(frame, Path(name))
    expected = fitted.predict(frame)
    fitted.save("r.prepkit")
    assert_allclose(predict(name), expected)
    prepkit(f"fit {name} {FIT}")
    assert_allclose(Recipe.load("r.prepkit").predict(frame), expected)


def test_new_files_may_be_rearranged_or_sparse(predict, frame, fitted):
    fitted.save("r.prepkit")
    expected = fitted.predict(frame)
    frame.drop(columns="y").assign(extra="x").iloc[:, ::-1].to_csv("moved.csv", index=False)
    assert_allclose(predict("moved.csv"), expected)
    frame[3:4].to_csv("one.csv", index=False)
    assert_allclose(predict("one.csv"), expected[3:4])
    for name in frame:
        emptied = frame.assign(**{name: None})
        emptied.to_csv("empty.csv", index=False)
        assert_allclose(predict("empty.csv"), fitted.predict(emptied))


@pytest.mark.parametrize("one", [1, 1.0, "1", "1.0"])
def test_one_is_one_category(frame, fitted, one):
    features = fitted.transform(frame[:2].assign(shop=one))
    assert features["shop=1"].tolist() == [1, 1]


@pytest.mark.parametrize("gap", ["", "?", "N/A"])
def test_rows_without_a_target_are_left_out_and_counted(prepkit, frame, fitted, gap):
    pd.concat([frame, frame[:3].assign(visits=99_999, y=gap)]).to_csv("a.csv", index=False)
    assert "3 rows with no target" in prepkit(f"fit a.csv {FIT}").stdout
    assert_allclose(Recipe.load("r.prepkit").predict(frame), fitted.predict(frame))


def test_type_settles_a_new_file_without_fitting_again(prepkit, predict, frame, fitted):
    fitted.save("r.prepkit")
    row = frame[:1].assign(day=pd.Timestamp("2024-02-01"))
    row.assign(day="01/02/2024").to_csv("a.csv", index=False)
    line = "predict r.prepkit a.csv --out p.csv"
    assert "--type day=date:dmy" in prepkit(line, fails=True).stderr
    assert_allclose(predict("a.csv --type day=date:dmy"), fitted.predict(row))
    assert "fitted as a date" in prepkit(f"{line} --type day=number", fails=True).stderr


def test_a_label_with_a_comma_does_not_change_the_decimal_mark(predict, frame, fitted):
    fitted.save("r.prepkit")
    row = frame[:1].assign(share=1.234, shop="1,2")
    row.to_csv("a.csv", index=False)
    assert_allclose(predict("a.csv"), fitted.predict(row))
