"""What users of other data tools expect."""

import csv
import json
import logging
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

from prepkit_core import PrepSearch, Recipe


def test_json_is_all_that_reaches_standard_output(prepkit, fit):
    fitted = fit("--json --features-out features.csv")
    facts, recipe = json.loads(fitted.stdout), Recipe.load("r.prepkit")
    assert (facts["classes"], facts["formulas"]) == (["no", "yes"], recipe.formulas())
    assert facts["holdout"]["score"] == recipe.summary.holdout.score
    assert "Saved the recipe" in fitted.stderr
    assert json.loads(prepkit("show r.prepkit --json").stdout) == facts
    provided = json.loads(prepkit("plugins --json").stdout)["provided"]
    assert {"kind": "model", "name": "linear", "plugin": "core"} in provided


def test_a_formula_stays_text_in_every_csv(prepkit, table):
    labels = table["label"].replace("yes", "=2+2")
    table = table.assign(id="=3+3", city=table["city"].replace("Oslo", "=1+1"), label=labels)
    table.rename(columns={"city": "=1+1"}).to_csv("data.csv", index=False)
    options = "--drop id --strategy default --features-out f.csv"
    prepkit(f"fit data.csv --target label {options} --out r.prepkit")
    prepkit("apply r.prepkit data.csv --keep id --out a.csv")
    prepkit("predict r.prepkit data.csv --keep id --keep =1+1 --keep x --probabilities --out p.csv")
    prepkit("predict r.prepkit p.csv --keep id --keep =1+1 --keep x --probabilities --out q.csv")
    for name in ("f.csv", "a.csv", "p.csv"):
        cells = {cell for row in csv.reader(Path(name).read_text().splitlines()) for cell in row}
        assert any(cell.startswith("'=1+1") for cell in cells)
        assert not any(cell.startswith("=") for cell in cells)
    assert Path("q.csv").read_text() == Path("p.csv").read_text()


@pytest.mark.parametrize("place", ["r.prepkit", "data.csv/steps"])
def test_a_checkpoint_may_not_be_an_input_or_output(fit, place):
    assert "a folder of its own" in fit(f"--checkpoint {place}", fails=True).output


@pytest.mark.parametrize(
    ("kind", "convert"),
    [(pd.DataFrame, pd.DataFrame), (pl.DataFrame, pl.from_pandas), (np.ndarray, np.asarray)],
)
def test_a_table_comes_back_in_its_own_kind_or_that_of_set_output(table, kind, convert):
    X, search = convert(table[["x", "city"]]), PrepSearch("default")
    features = search.fit_transform(X, table["label"])
    assert type(features) is type(search.transform(X)) is kind
    for name, wanted in (("pandas", pd.DataFrame), ("polars", pl.DataFrame)):
        framed = search.set_output(transform=name).transform(X)
        assert type(framed) is wanted
        assert list(framed.columns) == list(search.get_feature_names_out())
        assert np.array_equal(framed, features)


@pytest.mark.parametrize("terminal", [False, True])
@pytest.mark.parametrize("verbose", [False, True])
def test_a_bar_shows_only_if_asked_and_on_a_terminal(
    table, capsys, caplog, monkeypatch, verbose, terminal
):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    monkeypatch.setenv("TERM", "xterm")
    with caplog.at_level(logging.INFO, "prepkit"):
        PrepSearch("default", verbose=verbose).fit(table[["x"]], table["label"])
    out, err = capsys.readouterr()
    assert (out, bool(err)) == ("", verbose and terminal)
    assert "Searching with default on 120 rows." in caplog.messages
