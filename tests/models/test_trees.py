import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import ensemble

from prepkit_core import Target, Training
from prepkit_core.models import builtin
from prepkit_core.models.trees import Trees

REFERENCES = {
    (builtin.Forest, True): ensemble.RandomForestClassifier(10),
    (builtin.Forest, False): ensemble.RandomForestRegressor(10),
    (builtin.Boosting, True): ensemble.HistGradientBoostingClassifier(max_iter=10),
    (builtin.Boosting, False): ensemble.HistGradientBoostingRegressor(max_iter=10),
}
MODELS = pytest.mark.parametrize("model", [builtin.Forest, builtin.Boosting])


@pytest.fixture(autouse=True)
def few_trees(monkeypatch):
    monkeypatch.setattr(builtin, "TREES", 10)


@MODELS
@pytest.mark.parametrize("classes", [0, 2, 3])
def test_arrays_predict_as_scikit_learn_does(model, classes):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500, 4)).round(1)
    gaps = rng.random(X.shape) < 0.2
    y = (X[:, 0] + X[:, 1] * X[:, 3] + 2 * gaps[:, 2])[:300]
    y = np.digitize(y, [0, 1][: classes - 1]) if classes else y
    # The last column has gaps in new rows only; half steps put new values on thresholds.
    gaps[:300, 3] = False
    X[gaps] = np.nan
    X[400:] += 0.05
    weights = rng.uniform(0.5, 2, 300)
    target = Target(y, np.arange(classes) if classes else None)
    stored = model().fit(X[:300], Training(target=target, weights=weights, seed=3))
    reference = REFERENCES[model, classes > 0].set_params(random_state=3)
    reference.fit(X[:300], y, sample_weight=weights)
    assert isinstance(stored, Trees)
    expected = reference.predict_proba(X) if classes else reference.predict(X)
    assert_allclose(stored.predict(X), expected, atol=1e-12)


@MODELS
@pytest.mark.parametrize("present", [[1], [0, 2]])
def test_absent_classes_and_an_empty_column(model, present):
    y = np.resize(present, 100)
    X = np.column_stack([y, np.full(100, np.nan)])
    shares = model().fit(X, Training(target=Target(y, np.arange(3)))).predict(X)
    assert shares.argmax(axis=1).tolist() == y.tolist()
    assert not np.delete(shares, present, axis=1).any()
