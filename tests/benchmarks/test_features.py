import os
import sys
from pathlib import Path

import attrs
import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import Lasso
from sklearn.metrics import f1_score
from sklearn.model_selection import StratifiedKFold, cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.comparison import Options
from benchmarks.features import curves, peers
from benchmarks.features.gains import Gains
from benchmarks.features.protocols import HeldOut, SameFolds
from benchmarks.features.tools import baseline, peer, searched
from benchmarks.measuring import measure
from benchmarks.rivals.graph_random import GraphRandom
from benchmarks.rivals.lfe import train_advisers
from prepkit_core import PrepkitError, task_for

# Measurements fork on purpose, while the libraries' thread pools are idle.
pytestmark = pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")

FAKE_OPENFE = """
import os
class OpenFE:
    def fit(self, X, y, **_):
        assert len(X) == len(y) == 150
        while os.environ["FAKE"] == "slow":
            pass
        return [1] if os.environ["FAKE"] == "works" else exit()
def transform(train, scored, found, n_jobs):
    return [part.assign(new=part["x0"] * part["x1"]) for part in (train, scored)]
"""
# The peers' environment has psutil, and this one need not.
FAKE_PSUTIL = """
class Process:
    def children(self, recursive=False):
        return []
"""


def planted(seed=0):
    X = pd.DataFrame(np.random.default_rng(seed).normal(size=(200, 3)), columns=list("abc"))
    return X, pd.Series(np.where(X["a"] * X["b"] > 0, "yes", "no"), dtype="category")


def held_out_score(tool):
    split = HeldOut()(planted())
    return HeldOut().judge(tool(split).estimator, split)


def test_held_out_regression_against_scikit_learn():
    X, _ = planted()
    y = X["a"] + X["b"] ** 2
    X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.25, random_state=2)
    predicted = make_pipeline(StandardScaler(), Lasso(0.01)).fit(X_train, y_train).predict(X_test)
    expected = 1 - abs(y_test - predicted).sum() / abs(y_test - y_test.mean()).sum()
    split = HeldOut()((X, y), 2)
    assert HeldOut().judge(baseline("linear")(split).estimator, split) == pytest.approx(expected)


def test_held_out_classes_are_stratified_and_development_sees_no_test_row():
    X, y = planted()
    train, test = train_test_split(X, test_size=0.25, random_state=1, stratify=y)
    assert HeldOut()((X, y), 1).scored[0].equals(test)
    inner = HeldOut(development=True)((X, y), 1)
    assert {*inner.train[0].index, *inner.scored[0].index} == set(train.index)
    half_right = HeldOut().score.of(pd.Series(list("aaab")), np.array(list("aaaa")))
    assert half_right == pytest.approx((6 / 7 + 0) / 2)


def test_the_papers_protocol_against_scikit_learn():
    X, y = planted()
    folds = StratifiedKFold(5, shuffle=True, random_state=1)
    forest = RandomForestClassifier(5, random_state=0)
    expected = cross_val_score(forest, X, y == "yes", cv=folds, scoring="f1").mean()
    split = SameFolds()((X, y), 1)
    featured = attrs.evolve(baseline("linear")(split).estimator, model=forest)
    assert SameFolds().judge(featured, split) == pytest.approx(expected)
    assert f1_score(y == "yes", split.train[1]) == 1


def test_gains_by_hand():
    results = pd.DataFrame(
        {
            "tool": ["baseline"] * 4 + ["ours"] * 4 + ["once"] * 2,
            "table": ["fri_a", "b"] * 5,
            "repeat": [0, 0, 1, 1] * 2 + [0, 0],
            "score": [0.5, 0.5, 0.6, 0.6, 0.6, 0.48, 0.8, 0.6, 0.5, 0.54],
            "gave_up": [0] * 8 + [1, 0],
            "cpu_s": [1, 1, 1, 1, 1, 2, 4, 9, 3, 3],
            "peak_mb": range(10),
        }
    )
    published = pd.DataFrame({"baseline": [0.1, 0.2], "once": [0.15, np.nan]})
    _, ours, once = Gains(protocol=HeldOut(), tools={}).summary(results, published).to_numpy()
    assert list(ours) == [
        *["ours", "0.6200", "+7.00 ± 4.24", "+15.00 ± 7.07", "-1.00 ± 1.41", "+4.00"],
        *["+7.00", "1 / 1", "", "", "3.0", "8.0", "7"],
    ]
    assert list(once[2:7]) == ["+2.00", "+0.00", "+4.00", "+2.00", "+2.00"]
    assert list(once[7:10]) == ["1 / 0", "+5.00 on 1", "1 of 2"]


def test_a_tool_can_run_in_the_first_repeat_only():
    tools = dict.fromkeys(["always", "once"], baseline("linear"))
    results = measure({"planted": planted}, tools, HeldOut(repeats=2), once=["once"])
    assert list(results["tool"]) == ["always", "always", "once"]
    assert list(results["gave_up"]) == [0, 0, 0]


@pytest.fixture
def openfe(tmp_path, monkeypatch):
    (tmp_path / "openfe.py").write_text(FAKE_OPENFE)
    (tmp_path / "psutil.py").write_text(FAKE_PSUTIL)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    options = Options(peers_python=Path(sys.executable), peers_cache=tmp_path / "cache")
    return peer("openfe", "linear").make(options)


def test_a_peers_features_are_added_and_then_come_from_the_cache(openfe, monkeypatch):
    for behaviour in ("works", "fails"):
        monkeypatch.setenv("FAKE", behaviour)
        assert held_out_score(openfe) > 0.9


@pytest.mark.parametrize("behaviour", ["fails", "slow"])
def test_a_peer_that_gives_up_gains_nothing(openfe, monkeypatch, behaviour):
    monkeypatch.setenv("FAKE", behaviour)
    if behaviour == "slow":
        monkeypatch.setitem(peers.CPU_LIMITS, "openfe", 0.1)
    assert held_out_score(openfe) == held_out_score(baseline("linear"))
    assert openfe(HeldOut()(planted())).figures["gave_up"] == 1


def test_a_broken_environment_is_an_error_and_not_a_result(openfe, tmp_path):
    (tmp_path / "openfe.py").write_text("import no_such_library")
    with pytest.raises(PrepkitError, match="no_such_library"):
        held_out_score(openfe)
    assert not (tmp_path / "cache").exists()


@pytest.mark.parametrize(
    ("strategy", "parameters"),
    [("graph-random", {"evaluations": 200}), ("brute-force", {}), ("ferl", {"steps": 25})],
)
def test_a_rival_finds_a_planted_product(strategy, parameters):
    few = {"space": "paper", "forbid": ["log", "round", "sigmoid", "tanh", "sqrt", "division"]}
    assert held_out_score(baseline("linear")) < 0.7
    assert held_out_score(searched(strategy, "linear", **few, **parameters)) > 0.8


def test_lfe_recommends_what_helped_on_other_tables():
    def lesson(seed):
        X, y = planted(seed)
        return task_for(X[["a", "b"]][:60], y[:60], model="forest")

    adviser = train_advisers([lesson(1)])
    split = HeldOut()(planted())
    assert adviser[2].rates[[op.name for op in adviser[2].operators].index("product")] > 0.5
    adviser[2].rates[:] = [0.5 * (op.name == "product") for op in adviser[2].operators]
    tool = searched("lfe", "linear", advisers=adviser | {1: silent(adviser[1])})
    assert HeldOut().judge(tool(split).estimator, split) > 0.9


def silent(adviser):
    return attrs.evolve(adviser, rates=0 * adviser.rates)


def test_a_curve_starts_at_the_baseline_and_rises(monkeypatch):
    forest = RandomForestClassifier(3, random_state=0)
    monkeypatch.setattr(curves, "end_model", lambda *_: forest)
    split = SameFolds()(planted())
    points = curves.curve(GraphRandom(space="paper", evaluations=120), split)
    start = cross_val_score(forest, *split.train, cv=split.settings["cv"], scoring="f1").mean()
    assert list(points) == [0, 10, 20, 40, 60, 80, 120]
    assert points[0] == pytest.approx(start)
    assert points[120] > start + 0.1


def test_evaluations_to_reach_the_final_score_by_hand():
    scores = {"fel": [0.5, 0.6, 0.7], "cafem": [0.5, 0.7, 0.8], "random": [0.5, 0.5, 0.6]}
    results = pd.DataFrame(
        [("t", tool, 0, 10 * k, s) for tool, own in scores.items() for k, s in enumerate(own)],
        columns=["table", "tool", "repeat", "evaluations", "score"],
    )
    assert curves.summary(results, "fel").to_numpy().tolist() == [
        ["fel", "+10.00", "+20.00", "20"],
        ["cafem", "+20.00", "+30.00", "10"],
        ["random", "+0.00", "+10.00", "not reached"],
    ]
    assert ">cafem</text>" in curves.plot(results)
