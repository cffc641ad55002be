import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import OneHotEncoder, TargetEncoder

from prepkit_core import FitContext, Registry, Target, apply_operator, fit_operator

REGISTRY = Registry()
LEVELS = np.random.default_rng(0).choice(list("abcd"), 200, p=[0.1, 0.5, 0.3, 0.1])


def run(name, train, new, **context):
    operator = REGISTRY.operator(name)
    state = fit_operator(operator, [column(train)], FitContext(**context))
    return apply_operator(operator, state, [column(new)])


def column(values):
    return np.array(list(values), dtype=object)[:, None]


def test_the_frequent_level_matches_simple_imputer_in_a_tie():
    train = [*"ccbba", None, None, None]
    imputer = SimpleImputer(strategy="most_frequent", missing_values=None)
    assert_array_equal(run("fill-frequent", train, train), imputer.fit_transform(column(train)))


def test_gaps_get_a_level_of_their_own():
    assert run("fill-dummy", "ab", ["a", None]).tolist() == [["a"], ["(missing)"]]
    assert run("fill-frequent", [None], [None]).tolist() == [["(missing)"]]


def test_one_hot_matches_scikit_learn():
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False).fit(column(LEVELS))
    assert_array_equal(run("one-hot", LEVELS, "dcbaz"), encoder.transform(column("dcbaz")))


def test_pooled_one_hot_matches_scikit_learn():
    train = [*LEVELS, "x", "x", "y"]
    encoder = OneHotEncoder(
        handle_unknown="infrequent_if_exist", min_frequency=3, sparse_output=False
    ).fit(column(train))
    assert_array_equal(run("one-hot-pooled", train, "abxyz"), encoder.transform(column("abxyz")))


def test_two_levels_need_one_column():
    assert run("one-hot-pooled", "aaabb", "abz").tolist() == [[0], [1], [0]]


def test_log_count():
    assert_allclose(run("log-count", "aaabbc", "abcz")[:, 0], np.log([3, 2, 1, 1]))


@pytest.mark.parametrize(("kind", "classes"), [("continuous", 0), ("binary", 2), ("multiclass", 3)])
def test_target_mean_matches_target_encoder(kind, classes):
    rng = np.random.default_rng(1)
    y = rng.integers(classes, size=200) if classes else rng.normal(size=200)
    encoder = TargetEncoder(target_type=kind, smooth=10).fit(column(LEVELS), y)
    target = Target(y, np.arange(classes) if classes else None)
    assert_allclose(
        run("target-mean", LEVELS, "abcdz", target=target), encoder.transform(column("abcdz"))
    )


def test_target_mean_with_weights():
    target, weights = Target(np.array([4.0, 0.0]), None), np.array([3.0, 1.0])
    # The weights become 1.5 and 0.5, and the overall mean is 3.
    expected = [(1.5 * 4 + 30) / 11.5, 30 / 10.5, 3]
    assert_allclose(run("target-mean", "ab", "abz", target=target, weights=weights)[:, 0], expected)
