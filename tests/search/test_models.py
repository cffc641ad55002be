"""Networks, the user's torch module, and models without gradients."""

import copy
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from torch import nn

from prepkit_core import (
    NO_GAIN,
    Clock,
    PrepClassifier,
    PrepkitError,
    PrepRegressor,
    Recipe,
    Target,
    Training,
)
from prepkit_search.networks.models import TwoLayerNetwork
from prepkit_search.networks.training import Trainer

QUICK = {"steps": 24, "restarts": 1}


def quadrants(rows=500, noise=0, seed=0):
    """The class is whether a and b have the same sign, which no linear model can tell."""
    values = np.random.default_rng(seed).normal(size=(rows, 2 + noise))
    X = pd.DataFrame(values, columns=["a", "b", *[f"noise{i}" for i in range(noise)]])
    return X, X["a"] * X["b"] > 0


def module(first, outputs=1):
    torch.manual_seed(0)
    return nn.Sequential(
        first, nn.BatchNorm1d(16), nn.ReLU(), nn.Dropout(0.1), nn.Linear(16, outputs)
    )


@pytest.fixture(scope="module")
def network():
    return PrepClassifier("default", model="mlp").fit(*quadrants())


def test_the_network_has_the_papers_size_and_learns_an_interaction(network):
    assert [w.shape for w in network.recipe_.predictor.weights] == [(2, 100), (100, 1)]
    assert network.score(*quadrants(seed=1)) > 0.95


def test_the_seed_alone_decides_the_network(network):
    X, y = quadrants()
    torch.manual_seed(123)
    state = torch.get_rng_state()
    same, other = (
        PrepClassifier("default", model="mlp", random_state=seed).fit(X, y).predict_proba(X)
        for seed in (network.random_state, 7)
    )
    np.testing.assert_array_equal(same, network.predict_proba(X))
    assert not np.array_equal(same, other)
    assert torch.equal(state, torch.get_rng_state())


def test_a_saved_network_predicts_without_torch(network, tmp_path):
    network.recipe_.save(tmp_path / "net.prep")
    script = (
        "import sys; from prepkit_core import Recipe;"
        "labels = Recipe.load(sys.argv[1]).predict({'a': [1, 1], 'b': [1, -1]});"
        "print(*labels, 'torch' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, tmp_path / "net.prep"])
    assert printed.split() == [b"True", b"False", b"False"]


def test_the_network_predicts_the_weighted_mean_in_the_targets_unit():
    X, _ = quadrants(600)
    high = np.arange(600) % 2
    y = 1e6 + 1000 * (np.abs(X["a"]) + high)
    model = PrepRegressor("default", model="mlp").fit(X, y, sample_weight=1 + 8 * high)
    assert np.abs(model.predict(X) - 1e6 - 1000 * (np.abs(X["a"]) + 0.9)).mean() < 120


def test_an_expired_clock_ends_training(monkeypatch):
    steps = []
    monkeypatch.setattr(Trainer, "_step", lambda *arguments: steps.append(1))
    X = quadrants()[0].to_numpy()
    TwoLayerNetwork().fit(X, Training(target=Target(X[:, 0], None), clock=Clock.after(0)))
    assert len(steps) == 1


def striped(rows, seed):
    rng = np.random.default_rng(seed)
    size = rng.lognormal(0, 3, rows)
    classes = np.digitize(np.log(size), [-3, -1.5, 0, 1.5, 3]) % 3
    return pd.DataFrame({"size": size, "noise": rng.normal(size=rows)}), classes


@pytest.mark.parametrize("branches", [1, 4])
def test_fix_stretches_a_skewed_column_for_the_network(branches):
    table, new = striped(1000, 0), striped(1000, 1)
    search = PrepClassifier("fix", model="mlp", strategy_params={"branches": branches}).fit(*table)
    assert search.score(*new) > 0.96
    assert sum(name.startswith("size") for name in search.recipe_.feature_names) <= branches


def test_curves_keep_their_place_when_the_recipe_is_refitted():
    rng = np.random.default_rng(0)
    code = rng.integers(0, 5, 900)
    # A few huge values move the column's mean and deviation from one set of rows to the next.
    X = pd.DataFrame({"code": np.where(rng.random(900) < 0.01, rng.normal(0, 1e6, 900), code)})
    assert PrepClassifier("fix", model="mlp").fit(X, code % 2).score(X, code % 2) > 0.97


@pytest.mark.parametrize(
    ("strategy", "first", "outputs"),
    [("fix", nn.Linear(5, 16), 2), ("flex", nn.Linear(4, 16), 1), ("flex", nn.LazyLinear(16), 1)],
)
def test_a_module_is_trained_as_a_copy_and_left_out_of_the_file(strategy, first, outputs, tmp_path):
    X, y = quadrants(400)
    X["shop"] = np.where(X.index % 9 == 0, None, np.where(X.index % 2, "north", "south"))
    X.loc[::40, "a"] = np.nan
    own = module(first, outputs)
    before = copy.deepcopy(own[1:].state_dict())
    search = PrepClassifier(strategy, model=own, strategy_params=QUICK, cv=0.3).fit(X, y)
    assert search.score(X, y) > 0.88
    torch.testing.assert_close(own[1:].state_dict(), before, rtol=0, atol=0)
    assert own.training
    search.recipe_.save(tmp_path / "own.prep")
    loaded = Recipe.load(tmp_path / "own.prep")
    np.testing.assert_array_equal(loaded.matrix(X), search.recipe_.matrix(X))
    with pytest.raises(PrepkitError, match="no end model"):
        loaded.predict(X)


@pytest.mark.parametrize(
    ("own", "message"),
    [
        (nn.Linear(1, 1), "batch of 2 prepared columns"),
        (nn.Linear(2, 3), "must return 1 number"),
        (nn.Linear(2, 1).requires_grad_(False), "no parameters to train"),
    ],
)
def test_a_module_that_does_not_fit_is_refused(own, message):
    with pytest.raises(PrepkitError, match=message):
        PrepClassifier("default", model=own).fit(*quadrants(100))


@pytest.mark.parametrize("model", [KNeighborsClassifier(), SVC()])
def test_distance_models_are_rid_of_noise_columns(model):
    table, new = quadrants(noise=14), quadrants(noise=14, seed=1)
    standard = make_pipeline(StandardScaler(), model).fit(*table).score(*new)
    search = PrepClassifier("fix", model=model, strategy_params=QUICK, cv=0.3).fit(*table)
    assert search.score(*new) > max(standard + 0.1, 0.9)


def test_neighbours_regress_on_the_columns_that_matter():
    (X, _), (new, _) = quadrants(noise=10), quadrants(noise=10, seed=1)
    search = PrepRegressor("fix", model=KNeighborsRegressor(), strategy_params=QUICK, cv=0.3)
    assert search.fit(X, X["a"] + X["b"]).score(new, new["a"] + new["b"]) > 0.95


@pytest.mark.parametrize("model", ["mlp", KNeighborsClassifier(), DecisionTreeClassifier()])
def test_shuffled_labels_keep_the_default(model):
    X, y = quadrants(300, noise=3)
    shuffled = np.random.default_rng(0).permutation(y)
    search = PrepClassifier("fix", model=model, strategy_params=QUICK).fit(X, shuffled)
    assert NO_GAIN in search.recipe_.summary.notes
