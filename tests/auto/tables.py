"""Generated tables for `auto`, each with the log odds that made its classes."""

import numpy as np
import pandas as pd

from prepkit_core import PrepClassifier

LEVELS = np.arange(5)
SHOP_LEVELS = np.random.default_rng(0).uniform(-8, 8, 60)


def table(rows, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 6)), columns=["n1", "a", "n2", "b", "c", "n3"])
    return X, rng


def product(X, rng):
    return X, 8 * X["a"] * X["b"]


def ratio(X, rng):
    X = X.assign(a=np.exp(X["a"]), b=np.exp(X["b"]))
    return X, 8 * (0.7 - np.abs(np.log(X["a"] / X["b"])))


def minimum(X, rng):
    # With a slow wave, `a * b` explains more of what the columns' own curves leave, and is chosen.
    X = X.assign(a=rng.random(len(X)), b=rng.random(len(X)))
    return X, 6 * np.sin(24 * np.minimum(X["a"], X["b"]))


def conjunction(X, rng):
    corners = X.eval("(a > -0.3 and b <= 0.4 and c > -0.6) or (a <= -0.6 and b > 0.5)")
    return X, np.where(corners, 4, -4)


def weighted_sum(X, rng):
    return X, 5 * (1.5 - np.abs(X["a"] - 2 * X["b"] + 0.7 * X["c"]))


def cross(X, rng):
    shop, item = rng.choice(LEVELS, (2, len(X)))
    X = X[["n1", "n2"]].assign(shop=[f"s{n}" for n in shop], item=[f"i{n}" for n in item])
    return X, np.where((shop + 2 * item) % 5 < 2, 4, -4)


def group_deviation(X, rng):
    shop = rng.integers(len(SHOP_LEVELS), size=len(X))
    priced = X[["n1", "n2"]].assign(price=SHOP_LEVELS[shop] + X["a"], shop=[f"s{n}" for n in shop])
    return priced, 8 * (0.7 - X["a"].abs())


def date_difference(X, rng):
    ordered = pd.Timestamp("2015-01-01") + pd.to_timedelta(rng.integers(3_000, size=len(X)), "D")
    wait = rng.integers(30, size=len(X))
    X = X[["n1", "n2"]].assign(ordered=ordered, sent=ordered + pd.to_timedelta(wait, "D"))
    return X, wait - 14.5


def many_products(X, rng):
    return X, 4 * (X["a"] * X["b"] + X["c"] * X["n1"] + X["n2"] * X["n3"] + X["a"])


def generated(formula, rows=600, seed=0):
    """The table, its classes, and the best that any model could predict."""
    X, rng = table(rows, seed)
    X, odds = formula(X, rng)
    return X, np.asarray(odds + rng.logistic(size=rows) > 0), np.asarray(odds > 0)


def fitted(X, y, strategy="auto", rounds=3, parameters=(), fit=(), **settings):
    parameters = {"rounds": rounds, **dict(parameters)}
    return PrepClassifier(strategy, strategy_params=parameters, **settings).fit(X, y, **dict(fit))


def operators(recipe):
    return {step.operator.name for step in recipe.graph.steps}
