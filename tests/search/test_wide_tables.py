"""Tables with more columns or levels than a search can give its full attention."""

import numpy as np
import pandas as pd
import pytest

from prepkit_core import PrepClassifier, PrepSearch, task_for
from prepkit_search.screening import strongest


def needles(seed, rows=600, columns=120):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("x")
    return X, (2 * X["x7"] ** 2 + 2 * X["x30"] + rng.normal(size=rows) > 1.5).astype(int)


def test_screening_finds_a_slope_and_a_dip_in_a_table_sorted_by_its_target():
    X, y = needles(0)
    X["x0"] = (X["x0"] > 2).astype(float)
    order = y.argsort()
    task = task_for(X.iloc[order], y.iloc[order])
    assert list(strongest(task, task.columns, 2)) == ["x7", "x30"]


def test_screening_never_sees_the_targets_of_validation_rows():
    X, y = needles(0)
    cv = [(np.arange(200), np.arange(200, 600))]
    X.loc[200:, "x0"] = 10.0 * y[200:] - 5
    task = task_for(X, y, cv=cv)
    assert "x0" not in strongest(task, task.columns, 3)


@pytest.mark.parametrize("strategy", ["fix", "flex"])
def test_noise_columns_stay_but_do_little_harm(strategy):
    parameters = {"searched_columns": 5, "steps": 24, "restarts": 1}
    model = PrepClassifier(strategy, strategy_params=parameters, cv=0.25).fit(*needles(0))
    searched = model.recipe_.summary.details["operators"][0]["columns"]
    assert len(searched) == 5
    assert {"x7", "x30"} <= set(searched)
    assert model.recipe_.summary.dropped == []
    assert model.score(*needles(1)) > 0.83


def test_a_summary_names_thirty_unused_columns_and_counts_the_rest():
    X, y = needles(0)
    summary = PrepClassifier().fit(X, y).recipe_.summary
    named = ", ".join(summary.dropped[:30])
    assert f"Not used: {named} and {len(summary.dropped) - 30} more." in summary.lines()
    assert len(summary.dropped) > 100


def test_random_search_leaves_a_thousand_levels_pooled():
    rng = np.random.default_rng(0)
    codes = rng.permutation(np.arange(4_400) % 1_100)
    X = pd.DataFrame({"code": [f"c{code}" for code in codes]})
    parameters = {"trials": 4, "forbid": "log-count,target-mean"}
    search = PrepSearch("random", strategy_params=parameters).fit(X, codes % 2)
    assert len(search.recipe_.feature_names) == 101


@pytest.mark.parametrize(
    ("model", "levels", "parameters", "width"),
    [
        ("boosting", 51, {}, 1),
        ("boosting", 50, {}, 50),
        ("linear", 51, {}, 51),
        ("boosting", 51, {"forbid": "level-number"}, 51),
        ("boosting", 51, {"pin": {"encoding": "one-hot"}}, 51),
    ],
)
def test_trees_get_many_levels_as_one_column(model, levels, parameters, width):
    X = pd.DataFrame({"code": [f"c{row % levels}" for row in range(5 * levels)]})
    search = PrepSearch("default", strategy_params=parameters, model=model)
    assert search.fit_transform(X, np.arange(len(X)) % 2).shape[1] == width


def test_levels_are_numbered_from_the_commonest_and_new_ones_count_as_rare():
    cells = [f"c{level}" for level in range(60) for _ in range(level + 1)]
    search = PrepSearch("default", model="forest")
    search.fit(pd.DataFrame({"code": cells}), np.arange(len(cells)) % 2)
    new = pd.DataFrame({"code": ["c59", "c58", "c1", "c0", "unseen"]})
    assert search.transform(new)["code"].tolist() == [0, 1, 58, 59, 59]
