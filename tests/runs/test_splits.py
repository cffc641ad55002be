import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import KFold
from sklearn.preprocessing import TargetEncoder

from prepkit_core import PrepSearch
from prepkit_core.search.problem import Problem
from prepkit_core.search.splits import automatic_splits

X = pd.DataFrame({"row": np.arange(200.0)})
Y = np.repeat([0, 1, 2], [160, 32, 8])
TARGET_MEAN = {"strategy": "default", "strategy_params": {"pin": {"encoding": "target-mean"}}}


def splits(cv, **extras):
    return automatic_splits(Problem.of(X, Y, **extras).rows, cv, seed=0)


def test_folds_keep_the_shares_of_classes_and_score_each_row_once():
    folds = splits(4)
    assert [np.bincount(Y[scored]).tolist() for _, scored in folds] == [[40, 8, 2]] * 4
    assert sorted(np.concatenate([scored for _, scored in folds])) == list(range(200))
    assert all(sorted([*train, *scored]) == list(range(200)) for train, scored in folds)


@pytest.mark.parametrize(("cv", "count"), [(3, 3), (0.25, 1)])
@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("timed", [None, "numbers", "dates"])
def test_groups_stay_whole_and_validation_comes_later(cv, count, grouped, timed):
    order = np.random.default_rng(0).permutation(200)
    groups = (order // 7).astype(str) if grouped else None
    days = order // 5
    dates = np.datetime64("2020-01-01") + days.astype("timedelta64[D]")
    times = {None: None, "numbers": days, "dates": dates}[timed]
    found = splits(cv, groups=groups, times=times)
    assert len(found) == count
    for train, scored in found:
        assert not set(train) & set(scored)
        assert not grouped or not set(groups[train]) & set(groups[scored])
        assert not timed or days[train].max() < days[scored].min()


def test_a_sample_keeps_rare_classes():
    sample = Problem.of(X, Y).rows.sample(20, seed=0)
    assert np.bincount(Y[sample]).tolist() == [16, 10, 8]


def test_own_splits_follow_their_rows_when_some_have_no_target():
    problem = Problem.of(X, np.where(X["row"] < 10, np.nan, Y), cv=KFold(2), groups=Y)
    rows = problem.rows.table.columns["row"]
    assert [rows[part].tolist() for part in problem.splits[0]] == [
        list(range(100, 200)),
        list(range(10, 100)),
    ]


def test_a_plain_splitter_gets_the_groups():
    class FirstGroupScores:
        def split(self, X, y, groups):
            yield groups != groups[0], groups == groups[0]

    ((_, scored),) = Problem.of(X, Y, cv=FirstGroupScores(), groups=Y).splits
    assert scored.tolist() == list(range(160))


def test_cross_fitting_matches_target_encoder_on_the_same_folds():
    rng = np.random.default_rng(0)
    frame, y = pd.DataFrame({"shop": rng.choice(list("abcdefghij"), 200)}), rng.normal(size=200)
    folds = Problem.of(frame, y).rows.folds(5, seed=0)
    reference = TargetEncoder(target_type="continuous", smooth=10, cv=folds)
    search = PrepSearch(**TARGET_MEAN)
    expected = reference.fit_transform(frame, y)
    crossed = search.fit_transform(frame, y)
    assert_allclose(crossed, expected)
    assert_allclose(search.transform(frame), reference.transform(frame))


@pytest.mark.parametrize("extra", [None, "groups", "times"])
def test_no_feature_learns_from_rows_that_its_split_hides(extra):
    rng = np.random.default_rng(0)
    frame, y = pd.DataFrame({"shop": rng.choice(list("abcdefghij"), 200)}), rng.normal(size=200)
    rows = np.arange(200)
    arguments = {"groups": {"groups": rows // 10}, "times": {"times": rows}, None: {}}[extra]
    hidden = {"groups": rows // 10 == 10, "times": rows >= 100, None: rows == 100}[extra]
    before, after = (
        PrepSearch(**TARGET_MEAN).fit_transform(frame, target, **arguments)["shop"]
        for target in (y, y + 50 * hidden)
    )
    assert before[100] == after[100]
    assert not before.equals(after)
