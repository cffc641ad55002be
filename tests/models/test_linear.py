import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp
from sklearn.linear_model import LogisticRegression, Ridge

from prepkit_core import Target, Training
from prepkit_core.models.linear import fit_linear


def problem(rows, classes, weighted=False, awkward=False):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 8))
    signal = X @ rng.normal(size=(8, max(classes, 1))) + rng.gumbel(size=(rows, max(classes, 1)))
    y = signal.argmax(axis=1) if classes else 100 * signal[:, 0] + 5_000
    if awkward:
        X[:, 1] = X[:, 0] + 1e-3 * X[:, 1]
        X[:, 7] = X[:, 6]
        X = X * [1e3, 1e3, 1e-3, 1, 10, 0, 1, 1] + [0, 0, 0, 2_000, 0, 0.1, 0, 0]
    weights = rng.uniform(0.1, 3, rows) if weighted else None
    target = Target(y, np.arange(classes) if classes else None)
    return X, y, Training(target=target, weights=weights)


@pytest.fixture(params=["copied", "borrowed"])
def design(request, monkeypatch):
    if request.param == "borrowed":
        monkeypatch.setattr("prepkit_core.models.linear.LARGE_CELLS", 0)


pytestmark = pytest.mark.usefixtures("design")

# Large inputs are solved in single precision, to a looser tolerance.
SIZES = pytest.mark.parametrize(("rows", "tolerance"), [(300, 1e-5), (3_000, 5e-3)])


@SIZES
@pytest.mark.parametrize("awkward", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("classes", [2, 4])
def test_classes_match_logistic_regression(classes, weighted, awkward, rows, tolerance):
    X, y, training = problem(rows, classes, weighted, awkward)
    # The intercept is free, so centring changes no prediction; it lets the reference converge.
    centered = X - X.mean(axis=0)
    reference = LogisticRegression(alpha=1, solver="newton-cholesky", tol=1e-10)
    expected = reference.fit(centered, y, training.weights).predict_proba(centered)
    assert_allclose(fit_linear(X, training).predict(X), expected, atol=tolerance)


@SIZES
@pytest.mark.parametrize("awkward", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
def test_numbers_match_ridge(weighted, awkward, rows, tolerance):
    X, y, training = problem(rows, 0, weighted, awkward)
    expected = Ridge(alpha=1, solver="svd").fit(X, y, training.weights).predict(X)
    assert_allclose(fit_linear(X, training).predict(X), expected, atol=tolerance * y.std())


@pytest.mark.parametrize("columns", [800, 1_600])
def test_more_columns_than_rows(columns):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(30, columns)), rng.normal(size=30)
    fitted = fit_linear(X, Training(target=Target(y, None)))
    assert_allclose(fitted.weights[0][:, 0], Ridge().fit(X, y).coef_, atol=1e-4)


@pytest.mark.parametrize("size", [1e-200, 1e30])
def test_a_column_of_extreme_size_does_no_harm(size):
    X, y, training = problem(300, 3)

    def loss(features):
        fitted = fit_linear(features, training)
        logits = features @ fitted.weights[0] + fitted.biases[0]
        return np.mean(logsumexp(logits, axis=1) - logits[np.arange(300), y])

    assert loss(X * [size, 1, 1, 1, 1, 1, 1, 1]) <= loss(X[:, 1:]) + 1e-6


def test_a_class_without_rows_keeps_its_column():
    X, y, _ = problem(300, 3)
    shares = fit_linear(X, Training(target=Target(y + 1, np.arange(4)))).predict(X)
    assert shares[:, 0].max() < 1e-3
    expected = LogisticRegression(tol=1e-8).fit(X, y).predict_proba(X)
    assert_allclose(shares[:, 1:], expected, atol=1e-3)
