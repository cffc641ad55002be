from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from benchmarks.protocols import PAPER
from benchmarks.rivals.boostclean import Committee, boost
from benchmarks.rivals.learn2clean import q_learning
from benchmarks.tools import boostclean, prep, rival
from prepkit_core import PrepkitError


@pytest.fixture(scope="module")
def skewed():
    """The class follows the rank of a column with long tails, so quantile bins reveal it."""
    rng = np.random.default_rng(0)
    hidden = rng.normal(size=(400, 2))
    X = pd.DataFrame(np.exp(5 * hidden), columns=["a", "b"])
    X["colour"] = rng.choice(["red", "blue"], len(X))
    return PAPER((X, pd.Series(np.where(hidden.sum(axis=1) > 0, "high", "low"))))


@pytest.mark.parametrize(
    "tool", [rival("bayesian"), rival("learn2clean"), boostclean], ids=["tpe", "q", "boost"]
)
def test_each_rival_finds_the_better_pipeline(skewed, tool):
    X, y = skewed.scored
    assert prep("default", space="paper")(skewed).estimator.score(X, y) < 0.8
    assert (tool(skewed).estimator.predict(X) == y).mean() > 0.9


def test_the_rivals_refuse_regression():
    table = pd.DataFrame({"a": np.arange(100.0)}), pd.Series(np.arange(100.0))
    with pytest.raises(PrepkitError, match="classification only"):
        rival("bayesian")(PAPER(table))


@pytest.mark.parametrize("seed", range(3))
def test_q_learning_ends_on_the_only_order_that_pays(seed):
    def unused(path):
        return [letter for letter in "abc" if letter not in path]

    paths = q_learning(unused, lambda path: path == tuple("cab"), 80, np.random.default_rng(seed))
    assert paths[-2:] == [tuple("cab")] * 2


def test_boosting_by_hand():
    # The first errs on 1 of 5. Its mistake then weighs 4/8, and the second errs on 2/8.
    right = np.array([[0, 1, 1, 1, 1], [1, 0, 0, 1, 1], [0, 0, 1, 1, 1]], bool)
    assert boost(right, rounds=2) == pytest.approx([np.log(4) / 2, np.log(3) / 2, 0])


def test_two_members_outvote_a_stronger_one():
    members = [
        SimpleNamespace(classes_=np.array(list("xyz")), predict=lambda X, s=said: np.array(list(s)))
        for said in ("xxx", "yxy", "yzz")
    ]
    assert list(Committee(members, [[3] * 3, [2] * 3, [2] * 3]).predict(None)) == list("yxx")
