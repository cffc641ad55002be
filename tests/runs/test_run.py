import attrs
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from prepkit_core import (
    Found,
    PrepClassifier,
    PrepRegressor,
    PrepSearch,
    Registry,
    TFType,
    as_operator,
    hookimpl,
)
from prepkit_core.search.problem import Problem
from prepkit_core.search.scoring import Metric, mean_and_error

RNG = np.random.default_rng(0)
X = pd.DataFrame({"row": np.arange(100.0), "x": RNG.normal(size=100)})
Y = X["x"].to_numpy() ** 2 + RNG.normal(size=100)


class Spy:
    """A strategy that keeps its task, and answers with the square of x."""

    @hookimpl
    def prepkit_strategies(self):
        return {"spy": lambda: self}

    def search(self, task):
        self.task = task
        self.seen = task.rows.table.columns["row"].astype(int)
        self.unseen = np.setdiff1d(np.arange(100), self.seen)
        return Found({"square": task.columns["x"].then(as_operator(np.square, "square"))})


def spied(parameters, y=Y, kind=PrepRegressor, **arguments):
    spy = Spy()
    return spy, kind("spy", registry=Registry(spy), **parameters).fit(X, y, **arguments).recipe_


@pytest.mark.parametrize("cv", [None, [(np.arange(50), np.arange(50, 100))]])
def test_held_out_rows_never_reach_the_search_but_are_refitted(cv):
    spy, recipe = spied({"holdout": 0.2, "cv": cv})
    assert (len(spy.seen), len(spy.unseen), recipe.summary.holdout.rows) == (80, 20, 20)
    square = X[["x"]] ** 2
    assert recipe.predict(X) == pytest.approx(Ridge().fit(square, Y).predict(square), abs=1e-5)


def test_held_out_rows_are_whole_groups_or_the_latest():
    groups = np.arange(100) % 20
    spy, _ = spied({"holdout": 0.2}, groups=groups)
    assert len(set(groups[spy.unseen]) - set(groups[spy.seen])) == 4
    spy, _ = spied({"holdout": 0.2}, times=-np.arange(100))
    assert spy.unseen.tolist() == list(range(20))


def test_the_interval_by_hand():
    # With as many jackknife parts as rows, the interval is that of a paired t-test.
    spy, recipe = spied({"holdout": 0.2, "scoring": "neg_mean_absolute_error"})

    def scores(model, features):
        model.fit(features[spy.seen], Y[spy.seen])
        return -np.abs(model.predict(features[spy.unseen]) - Y[spy.unseen])

    old = scores(make_pipeline(StandardScaler(), Ridge()), X.to_numpy())
    new = scores(Ridge(), X[["x"]].to_numpy() ** 2)
    expected = (old.mean(), new.mean(), *stats.ttest_rel(new, old).confidence_interval())
    held = recipe.summary.holdout
    assert (held.default, held.score, held.low, held.high) == pytest.approx(expected, abs=1e-5)


def test_too_few_rows_to_hold_out():
    _, recipe = spied({"holdout": 0.05})
    assert recipe.summary.holdout is None
    assert "Too few rows or groups to hold any out." in recipe.summary.notes


def test_own_validation_rows_score_the_search_and_train_nothing():
    spy, recipe = spied({}, X_val=X[:30] + 1_000, y_val=Y[:30])
    ((train, scored),) = spy.task.splits
    assert spy.seen[train].tolist() == list(range(100))
    assert spy.seen[scored].tolist() == list(range(1_000, 1_030))
    assert recipe.predict(X).tolist() == spied({})[1].predict(X).tolist()


SEARCHES = pytest.mark.parametrize(
    "search", [{"strategy": "fix", "strategy_params": {"steps": 4}}, {}], ids=["fix", "auto"]
)


@SEARCHES
def test_a_class_of_one_row_survives_every_split(search):
    y = np.r_[["rare"], np.where(Y[1:] > 1, "high", "low")]
    fitted = PrepClassifier(**search, holdout=0.3, scoring="neg_log_loss")
    assert fitted.fit(X, y).classes_.tolist() == ["high", "low", "rare"]
    assert np.isfinite(fitted.recipe_.summary.holdout.gain)


@SEARCHES
def test_a_failing_operator_is_set_aside_by_name(search):
    class Broken:
        @hookimpl
        def prepkit_tf_types(self):
            return [TFType(name="roots", operators=[as_operator(np.sqrt, "naive-root")])]

    fitted = PrepSearch(**search, registry=Registry(Broken())).fit(X, Y)
    assert "'naive-root' returned NaN" in fitted.recipe_.summary.notes[0]


def test_a_spent_time_limit_still_gives_a_working_recipe():
    fitted = PrepRegressor(time_limit=1e-6, holdout=0.2).fit(X, Y)
    assert fitted.score(X, Y) >= PrepRegressor("default").fit(X, Y).score(X, Y) - 1e-3


@pytest.mark.parametrize(
    ("scoring", "by_hand"),
    [
        ("accuracy", lambda y, p, w: np.average(y == (p > 0.5), weights=w)),
        ("f1", lambda y, p, w: metrics.f1_score(y, p > 0.5, sample_weight=w)),
        ("roc_auc", lambda y, p, w: metrics.roc_auc_score(y, p, sample_weight=w)),
        ("neg_log_loss", lambda y, p, w: -metrics.log_loss(y, p, sample_weight=w)),
        ("neg_brier_score", lambda y, p, w: -np.average((y - p) ** 2, weights=w)),
        (
            metrics.make_scorer(metrics.recall_score, pos_label="no"),
            lambda y, p, w: np.average(p[~y] <= 0.5, weights=w[~y]),
        ),
    ],
)
def test_metrics_match_scikit_learn(scoring, by_hand):
    shares, weights = np.random.default_rng(1).random((2, 100))
    rows = Problem.of(X, np.where(Y > 1, "yes", "no"), weights=weights).rows
    score = Metric.of(scoring, True).score(np.column_stack([1 - shares, shares]), rows)
    assert score == pytest.approx(by_hand(Y > 1, shares, weights))


def test_copies_within_a_group_do_not_shrink_the_error():
    rows = attrs.evolve(Problem.of(X, Y).rows, groups=np.arange(100) // 4)
    expected = Y[:25].mean(), stats.sem(Y[:25], ddof=0)
    assert mean_and_error(Y[:25].repeat(4), rows) == pytest.approx(expected)
