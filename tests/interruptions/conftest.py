import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def planted():
    """A target that needs a product, a ratio and a logarithm."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(500, 3)), columns=["a", "b", "c"])
    X["size"] = rng.lognormal(0, 2, 500)
    X["city"] = rng.choice(["Oslo", "Lima", "Pune"], 500)
    y = X["a"] * X["b"] + X["c"] / (1 + X["size"]) + np.log(X["size"])
    return X, (y + rng.normal(scale=0.2, size=500)).rename("y")
