import numpy as np
import pandas as pd

from prepkit_core import PrepClassifier


def test_greedy_finds_a_product_when_it_screens_on_a_sample_of_the_rows():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(30_000, 30))).add_prefix("x")
    signal = X["x0"] + 2 * X["x1"] * X["x2"]
    y = signal + rng.logistic(size=len(X)) > 0
    model = PrepClassifier("greedy", strategy_params={"rounds": 1}).fit(X[:25_000], y[:25_000])
    best_possible = ((signal > 0) == y)[25_000:].mean()
    assert model.score(X[25_000:], y[25_000:]) > best_possible - 0.01
