import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from features.planted import planted, process_for
from prepkit_fe.learning.describing import BINS, Describer, exqsa
from prepkit_fe.learning.process import STEPS
from prepkit_fe.learning.walking import any_allowed

X, Y = planted(rows=200)
EXACT = {"evaluator": "exact"}


def column(process, name):
    return {name: node for node, name in process.bench.originals.items()}[name]


def product(process, left, right):
    operator = process.bench.task.registry.operator("product")
    return process.graph.grow(column(process, left).then(operator, column(process, right)))


def test_exqsa_is_one_histogram_per_class_over_a_shared_range():
    values, upper = np.array([0, 0.5, 1.5, 1.5, 2.5, BINS]), np.array([0, 0, 0, 1, 0, 1], bool)
    expected = np.zeros((2, BINS))
    expected[0, :3], expected[1, [1, -1]] = [0.5, 0.25, 0.25], 0.5
    np.testing.assert_array_equal(exqsa(7 + 2 * values, upper), expected.ravel())


def test_exqsa_of_a_constant_and_of_an_empty_class():
    assert exqsa(np.full(3, 5.0), np.zeros(3, bool)).tolist() == [1] + [0] * (2 * BINS - 1)


def test_exqsa_splits_a_number_target_at_its_median():
    process = process_for(X, np.exp(X["a"]))
    own = Describer(process.judge.stand_in, process.roots).own(column(process, "a"))
    upper, span = X["a"] > X["a"].median(), (X["a"].min(), X["a"].max())
    counts = [np.histogram(X["a"][rows], BINS, span)[0] for rows in (~upper, upper)]
    np.testing.assert_allclose(own[: 2 * BINS], np.concatenate(counts) / 100)


def test_dropping_goes_back_and_returns_the_reward():
    process = process_for(X, X["a"] ** 2 + X["b"])
    root, square = column(process, "a"), process.actions.index("square")
    assert process.start(root).allowed[0, square]
    gained, _ = process.step(0, square)
    lost, state = process.step(0, 0)
    assert gained == -lost > 0
    assert process.path == [root]
    assert not state.allowed[0, square]


def test_dropping_an_input_column_ends_the_episode_and_costs_what_it_was_worth():
    process, rewards = process_for(X, X["a"] + 0.1 * Y), {}
    for name in ("a", "n1"):
        process.start(column(process, name))
        rewards[name], following = process.step(0, 0)
        assert following is None
    assert rewards["a"] < min(rewards["n1"], 0)


@pytest.mark.parametrize(("order", "max_columns"), [(1, 6), (2, 2), (2, 3)])
def test_episodes_keep_their_limits(order, max_columns):
    process, rng = process_for(X, Y, {"max_columns": max_columns}), np.random.default_rng(0)
    process.order = order
    for root in process.roots * 3:
        state, steps = process.start(root), 0
        while state is not None:
            assert np.isfinite(state.rows).all()
            state, steps = process.step(*any_allowed(state, rng))[1], steps + 1
        assert steps <= STEPS
    widest = max(len(node.sources) for node in process.graph.network)
    assert widest == (1 if order == 1 else max_columns)


@pytest.mark.parametrize("model", ["linear", "forest"])
def test_the_stand_in_rewards_the_planted_feature_above_its_rivals(model):
    process = process_for(X, Y, model=model)
    true, *rivals = (
        process.judge.with_added([product(process, *pair)])
        for pair in [("a", "b"), ("a", "n1"), ("n2", "b"), ("n3", "n4")]
    )
    assert true > 5 * np.abs(rivals).max()


def test_the_exact_evaluator_is_scikit_learns_cross_validation():
    model, folds = KNeighborsClassifier(), StratifiedKFold(5, shuffle=True, random_state=0)
    y = (Y > 0).to_numpy()
    process = process_for(X, y, EXACT, model=model, scoring="f1", cv=folds)
    features = [*process.bench.originals, product(process, "a", "b")]
    pipeline = make_pipeline(StandardScaler(), model)
    expected = cross_val_predict(
        pipeline, X.assign(ab=X["a"] * X["b"]), y, cv=folds, method="predict_proba"
    )
    order = np.concatenate([scored for _, scored in folds.split(X, y)])
    np.testing.assert_allclose(process.judge.scores(features).predicted, expected[order])


def test_an_exact_reward_is_proportional_to_the_change_in_score():
    folds = KFold(5)
    process = process_for(X, Y, EXACT, model=LinearRegression(), scoring="r2", cv=folds)

    def error(table):
        return ((cross_val_predict(LinearRegression(), table, Y, cv=folds) - Y) ** 2).mean()

    judge, tables = process.judge, [X.assign(ab=X["a"] * X["b"]), X.drop(columns="n1")]
    rewards = judge.with_added([product(process, "a", "b")]), judge.without(column(process, "n1"))
    gains = [error(X) - error(table) for table in tables]
    assert rewards[0] > 0
    assert rewards[1] / rewards[0] == pytest.approx(gains[1] / gains[0])


def test_scores_are_remembered_by_the_set_of_features():
    process = process_for(X, Y)
    scores, a, b = process.judge.scores, column(process, "a"), column(process, "b")
    first = scores([a, b, product(process, "a", "b")])
    assert scores([product(process, "b", "a"), b, a]) is first
    assert scores([a, b]).loss > first.loss
