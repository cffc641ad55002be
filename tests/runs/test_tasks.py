"""Whole searches on the tasks that people have."""

import time

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss, make_scorer, recall_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from prepkit_core import NO_GAIN, PrepClassifier, PrepRegressor, PrepSearch
from prepkit_core.search.problem import Problem

QUICK = {"steps": 24, "restarts": 1}
SEARCHES = pytest.mark.parametrize(
    "search", [{"strategy": "fix", "strategy_params": QUICK}, {}], ids=["fix", "auto"]
)


def skewed(rows, seed=0):
    """A target that is straight in the log of `size`."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"size": np.exp(rng.uniform(-4, 4, rows)), "noise": rng.normal(size=rows)})
    return X, np.log(X["size"]) + rng.normal(scale=0.3, size=rows)


@pytest.mark.parametrize("scoring", [None, "neg_median_absolute_error"])
@SEARCHES
def test_regression_gains_on_held_out_rows(search, scoring):
    fitted = PrepRegressor(**search, scoring=scoring, holdout=0.25).fit(*skewed(600))
    assert fitted.recipe_.summary.holdout.low > 0
    assert fitted.score(*skewed(300, seed=1)) > 0.9


@pytest.mark.parametrize(
    "scoring",
    ["balanced_accuracy", "average_precision", make_scorer(recall_score, pos_label="rare")],
)
@SEARCHES
def test_a_rare_class_is_found_under_any_scorer(search, scoring):
    def table(seed):
        X, y = skewed(800, seed)
        return X, np.where(y < -3.5, "rare", "plain")

    fitted = PrepClassifier(**search, scoring=scoring, cv=2).fit(*table(0))
    X, y = table(1)
    searched, default = (
        recall_score(y, model.predict(X), pos_label="rare")
        for model in (fitted, PrepClassifier("default").fit(*table(0)))
    )
    assert searched > default + 0.3


@SEARCHES
def test_weights_decide_which_shape_is_learned(search):
    x = np.random.default_rng(0).normal(size=800)
    bent = np.arange(800) % 4 == 0
    X, y = pd.DataFrame({"x": x}), np.where(bent, np.abs(x), x)
    for heavy in (bent, ~bent):
        fitted = PrepRegressor(**search, cv=0.25)
        fitted.fit(X, y, sample_weight=np.where(heavy, 1, 1e-3))
        assert fitted.score(X[heavy], y[heavy]) > 0.9


@SEARCHES
def test_own_validation_rows_can_refuse_what_the_training_rows_like(search):
    X, y = skewed(400)
    X_val, y_val = skewed(200, seed=1)
    straight = PrepRegressor("default").fit(X, y).predict(X_val)
    for answers, refused in ((y_val, False), (straight, True)):
        fitted = PrepRegressor(**search).fit(X, y, X_val=X_val, y_val=answers)
        assert (NO_GAIN in fitted.recipe_.summary.notes) == refused


@SEARCHES
def test_searching_small_tables_of_noise_costs_nothing_on_new_rows(search):
    costs = []
    for seed in range(5):
        rng = np.random.default_rng(seed)
        X, y = rng.lognormal(size=(2_080, 6)), rng.integers(2, size=2_080)
        searched, default = (
            log_loss(y[80:], model.fit(X[:80], y[:80]).predict_proba(X[80:]))
            for model in (PrepClassifier(**search), PrepClassifier("default"))
        )
        costs.append(searched - default)
    assert np.mean(costs) < 0.005


@pytest.mark.parametrize(
    ("strategy", "more"), [("fix", {}), (["forest-features", "fix"], {"trees": 3})]
)
def test_shuffled_labels_gain_nothing(strategy, more):
    X, y = skewed(400)
    shuffled = np.random.default_rng(0).permutation(y > 0)
    fitted = PrepClassifier(strategy, strategy_params=QUICK | more, holdout=0.3, cv=0.25)
    held = fitted.fit(X, shuffled).recipe_.summary.holdout
    assert held.low <= 0 <= held.high


@pytest.mark.parametrize("encoder", ["one-hot-pooled", "log-count", "target-mean"])
def test_an_id_column_leaks_nothing(encoder):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"id": [f"row{n}" for n in range(400)], "x": rng.normal(size=400)})
    y = rng.integers(2, size=400)
    search = PrepSearch("fix", strategy_params=QUICK | {"pin": {"encoding": encoder}}, cv=0.25)
    features = search.fit_transform(X, y).to_numpy()
    assert PrepClassifier("default").fit(features, y).score(features, y) < 0.6


@SEARCHES
def test_groups_that_last_throughout_still_leave_rows_to_train_on(search):
    X, y = skewed(900)
    groups, times = np.arange(900) % 30, np.arange(900) // 30
    folds = Problem.of(X, y, groups=groups, times=times).rows.folds(5, seed=0)
    assert sorted(np.concatenate([scored for _, scored in folds])) == list(range(900))
    for train, scored in folds[1:]:
        assert len(train) == (times < times[scored].min()).sum() / 2
        assert times[train].max() < times[scored].min()
        assert not set(groups[train]) & set(groups[scored])
    fitted = PrepRegressor(**search, holdout=0.2)
    held = fitted.fit(X, y, groups=groups, times=times).recipe_.summary.holdout
    assert held.rows == 90
    assert held.low > 0


@pytest.mark.parametrize(
    ("strategy", "endless"),
    [
        ("fix", {"steps": 10**6}),
        ("random", {"trials": 10**6}),
        (["forest-features", "flex"], {"steps": 10**6, "trees": 2}),
    ],
)
def test_the_time_limit_ends_a_search_with_its_best_so_far(strategy, endless, monkeypatch):
    now = 0.0

    def tick():
        nonlocal now
        now += 0.02
        return now

    monkeypatch.setattr(time, "monotonic", tick)
    X, y = skewed(300)
    fitted = PrepRegressor(strategy, strategy_params=endless, time_limit=10, cv=0.25).fit(X, y)
    assert 2 < now < 11
    assert fitted.score(X, y) > PrepRegressor("default").fit(X, y).score(X, y) + 0.2


@pytest.mark.parametrize("wrap", [np.asarray, pd.DataFrame])
def test_input_features_name_the_outputs_of_unnamed_columns(wrap):
    X = np.array([[n, ["x0", "0", "x1"][n % 3]] for n in range(30)], dtype=object)
    search = PrepSearch("default").fit(wrap(X), np.arange(30) % 2)
    names = search.get_feature_names_out(["x1", "shop"])
    assert names.tolist() == ["x1", "shop=0", "shop=x0", "shop=x1"]


def test_a_pipeline_hands_its_names_on():
    X, y = skewed(40)
    pipeline = make_pipeline(StandardScaler(), PrepSearch("default")).fit(X, y)
    assert pipeline.get_feature_names_out().tolist() == ["size", "noise"]
