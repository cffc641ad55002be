import json

import attrs
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from prepkit_core import Found, Registry, compare, hookimpl

RNG = np.random.default_rng(0)
X = pd.DataFrame({"row": np.arange(200.0), "a": RNG.normal(size=200), "b": RNG.normal(size=200)})
Y = (X["a"] * X["b"] + X["a"]).to_numpy() + RNG.normal(scale=0.2, size=200)


class Plugin:
    """`product` notes the rows that it sees, and `broken` fails."""

    def __init__(self):
        self.seen = []

    @hookimpl
    def prepkit_strategies(self):
        return {"product": lambda: self, "broken": lambda: None}

    def search(self, task):
        self.seen.append(task.rows.table.columns["row"].astype(int))
        product = task.columns["a"].then(task.registry.operator("product"), task.columns["b"])
        scaled = task.prepared(product)
        return Found({"a": task.columns["a"], "product": product, "scaled": scaled})


def compared(strategies="product", **options):
    plugin = Plugin()
    result = compare(X, Y, strategies, registry=Registry(plugin), **options)
    return result, {entry.name: entry for entry in result.entries}, plugin.seen


def test_scores_are_those_of_scikit_learn_on_the_rows_that_no_search_saw():
    result, entries, seen = compared(scoring="neg_mean_squared_error", splits=2)
    held = [np.setdiff1d(np.arange(200), train) for train in seen]
    assert sorted(np.concatenate(held)) == list(range(200))
    assert (result.rows, result.splits) == (200, 2)

    def scores(model):
        errors = [
            model.fit(X.iloc[train], Y[train]).predict(X.iloc[test]) - Y[test]
            for train, test in zip(seen, held, strict=True)
        ]
        return -(np.concatenate(errors) ** 2)

    linear = scores(make_pipeline(StandardScaler(), Ridge()))
    boosted = scores(HistGradientBoostingRegressor())
    assert entries["default"].score.value == pytest.approx(linear.mean(), rel=1e-4)
    boosting = entries["plain boosting"]
    for estimate, by_row in ((boosting.score, boosted), (boosting.gain, boosted - linear)):
        assert estimate.value == pytest.approx(by_row.mean(), rel=1e-3)
        assert estimate.high - estimate.value == pytest.approx(2.09 * stats.sem(by_row), rel=0.4)
    assert entries["product"].gain.low > 0
    sizes = [(entry.outputs, entry.constructed) for entry in result.entries]
    assert sizes == [(3, 0), (3, 1), (3, 0)]


def test_groups_stay_whole_and_the_latest_rows_are_scored():
    groups = np.arange(200) % 20
    _, _, (seen,) = compared(groups=groups, splits=0.25)
    assert (len(seen), len(set(groups[seen]))) == (150, 15)
    _, _, (seen,) = compared(times=-np.arange(200))
    assert seen.tolist() == list(range(50, 200))


def test_a_failing_strategy_loses_only_its_own_entry():
    result, entries, _ = compared(["broken", "product"], splits=0.25)
    assert [name for name, entry in entries.items() if entry.score is None] == ["broken"]
    assert "broken failed: AttributeError" in str(result)


def test_other_processes_give_the_same_result():
    one, two = (
        compare(X, Y, "random", strategy_params={"trials": 2}, splits=0.25, n_jobs=jobs).entries
        for jobs in (1, 2)
    )
    assert [attrs.evolve(e, seconds=0) for e in one] == [attrs.evolve(e, seconds=0) for e in two]


def test_the_command_scores_the_rows_that_fit_holds_out(prepkit, fit):
    options = "--drop id --metric neg_log_loss --splits 0.2 --set fix.steps=12 --set rounds=1"
    facts = json.loads(prepkit(f"compare data.csv --target label {options} --json").stdout)
    assert [e["name"] for e in facts["entries"]] == ["default", "fix", "auto", "plain boosting"]
    assert [e["error"] for e in facts["entries"]] == [None] * 4
    held = json.loads(fit("--metric neg_log_loss --json").stdout)["holdout"]
    assert (facts["rows"], facts["entries"][0]["score"]["value"]) == (24, held["default"])


def test_the_command_prints_a_line_for_each_entry(prepkit):
    options = "--drop id --splits 0.25 --strategy default+random --set trials=1"
    header, *lines = prepkit(f"compare data.csv --target label {options}").stdout.splitlines()[-4:]
    assert " ".join(header.split()) == "accuracy gain over default outputs constructed seconds"
    assert [line[:14].strip() for line in lines] == ["default", "default+random", "plain boosting"]
    assert lines[0].split()[1:7] == ["1.0000", "(1.0000", "to", "1.0000)", "4", "0"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--strategy fxi", "Unknown strategy 'fxi'"),
        ("--set stesp=3", "Unknown strategy parameter 'stesp'"),
        ("--splits 1", "splits must be"),
        ("--splits 0.9", "Too few rows"),
        ("--metric neg_mean_poisson_deviance_", "Unknown metric"),
    ],
)
def test_bad_options_are_refused(prepkit, options, message):
    assert message in prepkit(f"compare data.csv --target label {options}", fails=True).output
