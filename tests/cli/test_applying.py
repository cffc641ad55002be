import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from examples import make_table
from prepkit_core import Recipe


def text_of(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


@pytest.mark.parametrize(
    "spelling",
    [("no", "yes"), ("FALSE", "TRUE"), ("0.0", "1.0"), ("01", "02"), ("10", "9"), ("-1", "+1")],
)
def test_predictions_are_spelt_as_in_the_fitted_file(fit, prepkit, table, spelling):
    table["label"] = table["label"].map({"no": spelling[0], "yes": spelling[1]})
    table.to_csv("data.csv", index=False)
    fit()
    prepkit("predict r.prepkit data.csv --out p.csv --probabilities --keep label")
    written = text_of("p.csv")
    assert written["prediction"].tolist() == written["label"].tolist() == table["label"].tolist()
    sure = written[f"probability_{spelling[1]}"].astype(float) > 0.5
    assert sure.tolist() == (table["label"] == spelling[1]).tolist()


def test_whole_number_classes_stay_numbers_in_parquet(fit, prepkit, table):
    table.assign(label=[0, 1] * 60).to_csv("data.csv", index=False)
    fit()
    prepkit("predict r.prepkit data.csv --out p.parquet")
    assert pd.read_parquet("p.parquet")["prediction"].tolist() == [0, 1] * 60


def test_regression_predicts_numbers_and_has_no_probabilities(fit, prepkit, table):
    amounts = table["x"].astype(float) * 3 + 1
    table.assign(label=amounts.round(2)).to_csv("data.csv", index=False)
    fit()
    prepkit("predict r.prepkit data.csv --out p.csv")
    np.testing.assert_allclose(pd.read_csv("p.csv")["prediction"], amounts, atol=0.2)
    refusal = prepkit("predict r.prepkit data.csv --out p.csv --probabilities", fails=True)
    assert "no probabilities" in refusal.stderr


def test_apply_writes_features_beside_unchanged_ids(fit, prepkit, table):
    fit()
    Path("new.csv").write_text("CITY,x,Id\nLima,2,007\n\nOslo,,NA\nRome,1,1.50\n")
    prepkit("apply r.prepkit new.csv --out f.csv --keep id")
    assert text_of("f.csv")["Id"].tolist() == ["007", "NA", "1.50"]
    written, x = pd.read_csv("f.csv"), table["x"].astype(float)
    expected = (np.array([2, x.mean(), 1]) - x.mean()) / x.std(ddof=0)
    np.testing.assert_allclose(written["x"], expected, atol=1e-12)
    assert written["city=Lima"].tolist() == [1, 0, 0]


def test_apply_refuses_the_fitted_rows_only_if_a_step_learned_from_the_target(fit, prepkit, table):
    fit()
    prepkit("apply r.prepkit data.csv --out plain.csv")
    fit("--set pin.encoding=target-mean")
    Path("data.csv").rename("renamed.csv")
    table[::-1][["city", "x"]].astype({"x": float}).to_parquet("reordered.parquet")
    table[:15].to_csv("part.csv", index=False)
    pd.concat([table, table.assign(x=range(5, 125))]).to_csv("more.csv", index=False)
    prepkit("apply r.prepkit part.csv --out allowed.csv --allow-fitted-rows")
    for name in ("renamed.csv", "reordered.parquet", "part.csv", "more.csv"):
        assert "--features-out" in prepkit(f"apply r.prepkit {name} --out f.csv", fails=True).stderr
    assert not Path("f.csv").exists()
    table.assign(x=range(5, 125)).to_csv("other.csv", index=False)
    prepkit("apply r.prepkit other.csv --out f.csv")
    prepkit("predict r.prepkit renamed.csv --out p.csv")


def test_new_rows_may_repeat_fitted_ones_as_often_as_those_repeat_each_other(fit, prepkit, table):
    table["x"] = table["x"].astype(float).round()
    table.to_csv("data.csv", index=False)
    fit("--set pin.encoding=target-mean")
    table.assign(city=table["city"].to_numpy()[::-1])[:100].to_csv("new.csv", index=False)
    prepkit("apply r.prepkit new.csv --out f.csv")
    prepkit("apply r.prepkit data.csv --out f.csv", fails=True)


def test_show_prints_formulas_on_request(fit, prepkit):
    fit()
    formula = Recipe.load("r.prepkit").formulas()["x"]
    assert formula in prepkit("show r.prepkit --formulas").stdout
    assert formula not in prepkit("show r.prepkit").stdout


def test_commands_import_only_what_they_need(fit):
    fit()
    script = """
import sys
from prepkit_core.cli import main

def check(line, *unwanted):
    main(line.split(), standalone_mode=False)
    assert not set(unwanted) & set(sys.modules), (line, set(unwanted) & set(sys.modules))

check("--help", "pandas", "sklearn", "rich", "torch")
check("show r.prepkit", "sklearn", "torch")
check("apply r.prepkit data.csv --out f.csv", "sklearn", "torch")
check("predict r.prepkit data.csv --out p.csv", "scipy", "sklearn", "torch")
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_the_search_clearly_beats_the_default_on_the_example_table(prepkit, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["make_table.py"])
    make_table.main()
    prepkit("fit customers.csv --target churned --out c.prepkit")
    assert Recipe.load("c.prepkit").summary.holdout.low > 0.1
    prepkit("predict c.prepkit new_customers.csv --out p.csv")
    assert set(text_of("p.csv")["prediction"]) == {"yes", "no"}

    Path("customers.csv").write_text("mine")
    with pytest.raises(SystemExit):
        make_table.main()
    assert Path("customers.csv").read_text() == "mine"
