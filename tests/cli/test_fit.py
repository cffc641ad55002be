import signal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from prepkit_core import Recipe
from prepkit_core.cli.parameters import strategy_parameters
from prepkit_core.search.run import Run


@pytest.fixture
def runs(monkeypatch):
    seen, finish = [], Run.finish
    monkeypatch.setattr(Run, "finish", lambda run: seen.append(run) or finish(run))
    return seen


def test_reports_types_rows_left_out_pipelines_and_scores(fit, table):
    table.loc[:2, "label"] = ""
    lines = table.to_csv(index=False).splitlines()
    Path("data.csv").write_text("\n".join([*lines[:9], "", ",,,", *lines[9:]]))
    result = fit()
    text = " ".join(result.stdout.split())
    assert "Left out 2 blank rows" in text
    assert "label (classification, 2 classes: 'no', 'yes') number x category city" in text
    assert "left out 3 rows with no target" in text
    assert "x standardize" in text
    assert "1.0000, against 1.0000 for the default pipeline" in text
    assert result.stderr == ""  # No progress bar, as this is no terminal.


def test_roles_reach_the_run_and_only_time_stays_a_feature(fit, table, runs):
    days = pd.date_range("2024-01-01", periods=120)
    table["Shop Id"] = np.tile(["1", "1.0", "2", "closed"], 30)
    table["w"] = ["1,000"] + ["2"] * 119
    table["day"] = days.strftime("%d%m%Y")
    table.to_csv("data.csv", index=False)
    roles = "--group 'shop id' --weight W --time DAY --type w=number:. --type Day=date:%d%m%Y"
    fit(roles)
    fit(f"{roles} --drop day")
    assert [list(run.rows.table.columns) for run in runs] == [["x", "city", "day"], ["x", "city"]]
    for run in runs:
        assert run.rows.groups[:5].tolist() == [0, 0, 1, 2, 0]
        assert run.rows.weights[:2].tolist() == [1000, 2]
        assert run.rows.times.tolist() == [day.timestamp() for day in days]


def test_settings_reach_the_run(fit, runs):
    fit(
        "--strategy random --set random.trials=1 --set pin.normalization=min-max --cv 3 --seed 7"
        " --holdout 0.25 --metric roc_auc --jobs 1 --time-limit 600"
    )
    (run,) = runs
    assert list(run.chain) == ["default", "random"]
    assert run.chain["random"].trials == 1
    assert run.chain["default"].pin == {"normalization": "min-max"}
    assert (run.settings.cv, run.settings.seed, run.settings.n_jobs) == (3, 7, 1)
    assert run.clock.limited
    held = Recipe.load("r.prepkit").summary.holdout
    assert (held.metric, held.rows) == ("roc_auc", 30)


def test_set_reads_json_nested_keys_and_strategy_prefixes():
    assignments = ["steps=5", "knots=null", "fix.pin.outliers=iqr-2", "pin_columns.a.b=x=y"]
    assert strategy_parameters(assignments, ["fix"]) == {
        "steps": 5,
        "knots": None,
        "fix.pin": {"outliers": "iqr-2"},
        "pin_columns": {"a.b": "x=y"},
    }


def test_features_out_has_every_row_in_order_with_its_target(fit, table):
    table.loc[5, "label"] = ""
    table.to_csv("data.csv", index=False)
    fit("--features-out features.csv")
    written = pd.read_csv("features.csv", keep_default_na=False)
    x = table["x"].astype(float)
    np.testing.assert_allclose(written["x"], (x - x.drop(5).mean()) / x.drop(5).std(ddof=0))
    assert written["label"].tolist() == table["label"].tolist()


def test_a_wide_table_is_summarized_and_show_lists_it_all(fit, prepkit, table):
    wide = pd.DataFrame(np.random.default_rng(0).random((120, 100))).add_prefix("c").round(2)
    table.join(wide).to_csv("data.csv", index=False)
    output = fit("--holdout 0").stdout
    assert "and 71 more" in output
    assert "c99" not in output
    assert "c99" in prepkit("show r.prepkit").stdout


def test_text_from_a_file_is_never_markup_or_an_escape(fit, prepkit, table):
    table["city"] = table["city"].replace("Oslo", "\x1b[2JOslo")
    table.rename(columns={"x": "[/bold]\x1b]0;t\x07\u202e"}).to_csv("data.csv", index=False)
    for result in (fit(), prepkit("show r.prepkit --formulas"), fit("--drop nope", fails=True)):
        assert r"[/bold]\x1b]0;t\x07\u202e" in result.output
        assert "\x1b" not in result.output.replace("\x1b[1m", "").replace("\x1b[0m", "")


def test_ctrl_c_ends_the_search_and_still_saves(fit, monkeypatch):
    finish, before = Run.finish, signal.getsignal(signal.SIGINT)
    monkeypatch.setattr(
        Run, "finish", lambda run: signal.raise_signal(signal.SIGINT) or finish(run)
    )
    assert "Ctrl-C again" in fit("--strategy random").stderr
    summary = Recipe.load("r.prepkit").summary
    assert summary.history == []
    assert "The search was interrupted." in summary.notes
    assert signal.getsignal(signal.SIGINT) is before
