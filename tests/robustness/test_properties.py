"""What holds for any table. `PREPKIT_TABLES=2000 pytest` on this file is the long run."""

import os

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from prepkit_core import PrepClassifier, PrepRegressor, Recipe
from prepkit_core.models import builtin
from robustness.budgets import STRATEGIES, quick
from robustness.generating import tables

TABLES, BATCH = int(os.environ.get("PREPKIT_TABLES", 20)), 40
SEARCHES = st.sampled_from(["auto"] * 9 + ["default"] * 3 + STRATEGIES)
MODELS = st.sampled_from(["linear"] * 8 + ["forest", "boosting"])


def check_properties(X, y, task, strategy, model, path):
    def fitted(data):
        estimator = PrepRegressor if task == "regression" else PrepClassifier
        return estimator(**quick(strategy), model=model).fit(data, y).recipe_

    def answers(recipe, data):
        return recipe.predict(data) if task == "regression" else recipe.predict_proba(data)

    # The last rows are new to the recipe.
    before, known = X.copy(), len(X) - len(X) // 10
    y = np.r_[y[:known].astype(object), [None] * (len(X) - known)] if _varies(y[:known]) else y
    recipe = fitted(X)
    features, predicted = recipe.matrix(X), answers(recipe, X)
    assert X.equals(before)
    assert not [note for note in recipe.summary.notes if "set aside" in note]

    gaps_allowed = np.isnan(features) & (model != "linear")
    assert (np.isfinite(features.astype(np.float32)) | gaps_allowed).all()
    assert np.isfinite(predicted).all()

    order = np.random.default_rng(0).permutation(len(X))
    assert_array_equal(recipe.matrix(X.iloc[order]), features[order])
    for row in 0, -1:
        assert_array_equal(recipe.matrix(X.iloc[[row]])[0], features[row])
        assert_array_equal(recipe.matrix(X.iloc[[row]].to_dict("records")[0])[0], features[row])

    recipe.save(path)
    loaded = Recipe.load(path)
    assert_array_equal(loaded.matrix(X), features)
    assert_array_equal(answers(loaded, X), predicted)
    assert (loaded.formulas(), str(loaded)) == (recipe.formulas(), str(recipe))

    renamed = X.set_axis([f"column number {9 - n}" for n in range(X.shape[1])], axis=1)
    assert_array_equal(fitted(renamed).matrix(renamed), features)


def _varies(values):
    return len(set(values)) > 1


@pytest.mark.parametrize("batch", range(-(-TABLES // BATCH)))
def test_properties(batch, tmp_path, monkeypatch):
    monkeypatch.setattr(builtin, "TREES", 3)
    monkeypatch.setattr(builtin, "ROUGH_TREES", 3)

    # Each step of shrinking would be two more searches.
    @settings(
        max_examples=min(TABLES, BATCH),
        phases=[Phase.generate],
        deadline=None,
        database=None,
        suppress_health_check=[HealthCheck.too_slow],
    )
    @seed(batch)
    @given(tables(), SEARCHES, MODELS)
    def check(table, strategy, model):
        check_properties(*table, strategy, model, tmp_path / "saved")

    check()
