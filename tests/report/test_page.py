"""The report as users reach it: from an estimator, a notebook and the command line."""

import contextlib
import html
import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn import config_context
from sklearn.exceptions import NotFittedError

from prepkit_core import CURVE, PrepClassifier, PrepRegressor, PrepSearch
from prepkit_core.cli import main
from prepkit_core.report.page import render

FIT = "fit data.csv --target buys --strategy default --out r.prepkit"


def words(page):
    return " ".join(html.unescape(re.sub("<[^>]*>", "", page.partition("<body>")[2])).split())


def ranking(page):
    return re.findall(r'<th><a href="#step-\d+"><bdi>(.*?)</bdi>', page)


@pytest.fixture
def prepkit(tmp_path, shoppers):
    with contextlib.chdir(tmp_path):
        pd.concat(shoppers, axis=1).to_csv("data.csv", index=False)
        yield lambda line: CliRunner().invoke(main, line.split(), catch_exceptions=False)


def test_the_page_opens_with_the_gain_and_gives_every_pipeline(shoppers, tmp_path):
    model = PrepClassifier(holdout=0.3, strategy_params={"rounds": 1}).fit(*shoppers)
    page = model.report(tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text(encoding="utf-8") == page == model.report()
    held = model.recipe_.summary.holdout
    assert f"{held.gain:+.4f} 95% interval {held.low:+.4f} to {held.high:+.4f}" in words(page)[:250]
    assert all(steps in words(page) for steps in model.recipe_.pipelines().values())
    assert ranking(page)[0] == "income"


@pytest.mark.parametrize(("model", "stand_in"), [("linear", "linear model"), ("forest", "forest")])
def test_a_transformer_says_what_stood_in_for_its_model_and_that_no_rows_were_held_out(
    shoppers, model, stand_in
):
    frame, y = shoppers
    frame["income"] = np.log(frame.income)
    page = PrepSearch("default", model=model).fit(frame, y).report()
    assert re.search(rf"rough {stand_in} in place of your model, on 9\d rows", words(page))
    assert "holdout=0.2" in words(page)
    assert ranking(page)[0] == "income"


def test_a_few_rows_of_empty_constant_and_huge_columns_still_give_a_page():
    frame = pd.DataFrame({"empty": np.nan, "one": 1.0, "huge": [-1e308, 0.0, 1e308, 5.5]})
    for estimator in (PrepSearch(task="regression"), PrepRegressor(model="forest")):
        text = words(estimator.fit(frame, [1.5, 2.5, 0.5, 1.0]).report())
        assert "huge" in text
        assert not re.search(r"\b(nan|inf)\b", text)


def test_no_row_reaches_a_pickle(shoppers):
    frame, y = shoppers
    model = PrepClassifier("default").fit(frame, y)
    pickled = pickle.dumps(model)
    assert not any(value.tobytes() in pickled for value in frame.income.to_numpy())
    assert "A recipe holds no rows" in pickle.loads(pickled).report()
    assert "drawn from 240 rows" in model.report()


def test_a_notebook_shows_the_report_once_there_is_one(shoppers):
    search = PrepSearch("default")
    assert "<iframe" not in search._repr_mimebundle_()["text/html"]
    with pytest.raises(NotFittedError):
        search.report()
    search.fit(*shoppers)
    for shown in (search._repr_mimebundle_()["text/html"], search.recipe_._repr_html_()):
        assert shown.startswith("<iframe")
        assert "one-hot encode" in shown
    with config_context(display="text"):
        assert list(search._repr_mimebundle_()) == ["text/plain"]


def test_a_wide_table_shows_600_features_in_under_5_megabytes(by_hand):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(300, 650))).add_prefix("a fairly long column name ")

    def plan(columns):
        knots = {"x": [-3, 0, 3], "y": [1, 0, 2]}
        return columns | {f"{name} bent": c.then(CURVE, **knots) for name, c in columns.items()}

    page = render(*by_hand(frame, frame.iloc[:, -1], plan))
    assert len(page.encode()) < 5_000_000
    assert (page.count("<article"), page.count("<polyline")) == (600, 1_200)
    assert ranking(page)[0] == frame.columns[-1]
    assert "50 more features, which" in page


def test_fit_and_show_write_reports(prepkit):
    assert prepkit(f"{FIT} --report fit.html").exit_code == 0
    assert prepkit("show r.prepkit --report show.html").exit_code == 0
    fitted, shown = (Path(f"{name}.html").read_text(encoding="utf-8") for name in ("fit", "show"))
    assert "on 48 held-out rows" in fitted
    assert "on 48 held-out rows" in shown
    assert "city" in ranking(fitted)
    assert ranking(shown) == []


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (f"{FIT} --report data.csv", "is the input"),
        (f"{FIT} --report r.prepkit", "named twice"),
        (f"{FIT} --report absent/report.html", "does not exist"),
        ("show r.prepkit --report r.prepkit", "is the input"),
    ],
)
def test_a_report_never_replaces_an_input_or_another_output(prepkit, line, reason):
    prepkit(f"{FIT} --seed 1")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert reason in prepkit(line).stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
