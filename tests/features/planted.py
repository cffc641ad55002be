"""Tables whose target depends on a known formula, and ways to tell that a search found it."""

import numpy as np
import pandas as pd

from prepkit_core import PrepSearch
from prepkit_core.search.problem import Problem
from prepkit_core.search.run import Run
from prepkit_core.search.settings import Settings
from prepkit_fe.learning.strategies import GraphSearch

COLUMNS = ["n1", "a", "n2", "n3", "b", "n4"]
FEW = ["n1", "a", "n2", "b"]
PAIRS = {"evaluations": 400, "max_columns": 2, "space": "paper"}
FORMULAS = {
    "product": lambda X: X["a"] * X["b"],
    "ratio": lambda X: X["a"] / X["b"],
    "distance": lambda X: np.hypot(X["a"], X["b"]),
}


def planted(formula="product", rows=400, seed=0):
    """Six columns, and a number that follows two of them with a little noise."""
    rng = np.random.default_rng(seed)
    shape = rows, len(COLUMNS)
    X = pd.DataFrame(rng.uniform(0.5, 3, shape) * rng.choice([-1, 1], shape), columns=COLUMNS)
    signal = FORMULAS[formula](X)
    return X, signal + rng.normal(0, 0.05 * signal.std(), rows)


def searched(X, y, strategy, parameters, **settings):
    return PrepSearch(strategy, strategy_params=parameters, **settings).fit(X, y).recipe_


def constructed(recipe):
    return {name: text for name, text in recipe.formulas().items() if name.startswith("feature_")}


def finds(formula, strategy, space="paper", **settings):
    """Whether an output follows the formula on new rows. A short search gets three seeds."""
    X, y = planted(formula)
    new, _ = planted(formula, seed=1)
    recipes = (
        searched(
            X[FEW], y, strategy, PAIRS | {"space": space}, cv=0.25, random_state=seed, **settings
        )
        for seed in range(3)
    )
    truth = FORMULAS[formula](new)
    return any(recipe.transform(new).corrwith(truth).abs().max() > 0.95 for recipe in recipes)


def process_for(X, y, parameters=(), cv=None, **settings):
    task = Run(Problem.of(X, y, cv=cv), Settings(**settings)).task()
    return GraphSearch(**dict(parameters)).process(task)
