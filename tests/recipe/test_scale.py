"""The shortcuts for one row and for large tables give what the general way does."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression

from export.test_operators import every_operator, recipe_of, table
from prepkit_core import Node, PrepClassifier, PrepSearch, as_operator
from prepkit_core.recipe import graph, one_row, refitting


def test_a_row_alone_has_the_same_bits_as_in_a_batch(monkeypatch):
    recipe = every_operator(forests=False)
    X = table(80, seed=5)[0]
    X.loc[:3, "a"], X.loc[::7, "p"] = [0, 1e200, np.inf, -1e-9], "never seen"
    batch = recipe.matrix(X)
    monkeypatch.setattr(graph.Graph, "matrix", None)
    for place, row in enumerate(X.to_dict("records")):
        assert_array_equal(list(recipe.transform(row).values()), batch[place])
    assert_array_equal(recipe.transform(X[:1]), batch[:1])


@pytest.mark.parametrize("function", [np.sin, lambda x: np.where(x > 0, np.log(x), 0.0)])
def test_a_row_takes_the_general_way_where_the_shortcut_cannot(function):
    recipe = recipe_of({"x": Node("number", "b").then(as_operator(function, "mine"))})
    assert one_row.row_features(recipe, [0.0]) is None
    assert recipe.transform({"b": 0}) == {"x": 0.0}


def test_a_recipe_that_has_served_a_row_still_pickles(shoppers):
    search = PrepSearch("default").fit(*shoppers)
    row = shoppers[0].iloc[0].to_dict()
    served = search.transform(row)
    assert pickle.loads(pickle.dumps(search)).transform(row) == served


def test_a_sparse_fit_matches_scikit_learn(monkeypatch):
    rng = np.random.default_rng(0)
    codes = rng.integers(30, size=(2, 900))
    X = pd.DataFrame({"p": codes[0], "q": codes[1]}).map("level {}".format)
    X["year"] = rng.normal(2_000, 10, len(X))
    y = (codes[0] % 3 + (X["year"] > 2_000) + rng.integers(2, size=len(X))) % 3
    weights = rng.uniform(0.5, 2, len(X))
    monkeypatch.setattr(refitting, "SPARSE_CELLS", 0)
    monkeypatch.setattr(graph.by_chunk, "__defaults__", (None, 250))
    built = []
    original = graph.Graph.sparse_matrix
    monkeypatch.setattr(graph.Graph, "sparse_matrix", lambda *a: built.append(1) or original(*a))
    model = PrepClassifier("default", n_jobs=2).fit(X, y, weights)
    assert built
    features = model.recipe_.matrix(X, n_jobs=2)
    assert_array_equal(model.recipe_.sparse_matrix(X).toarray(), features)
    reference = LogisticRegression(tol=1e-8, max_iter=1_000).fit(features, y, weights)
    assert_allclose(model.predict_proba(X), reference.predict_proba(features), atol=2e-3)
    assert_array_equal(PrepSearch("default").fit_transform(X, y, weights), features)
