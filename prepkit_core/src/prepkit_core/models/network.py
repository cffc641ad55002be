"""A linear model or a ReLU network, as arrays."""

import attrs
import numpy as np

from prepkit_core.arrays import Array
from prepkit_core.models.losses import probabilities


@attrs.frozen(eq=False)
class Network:
    weights: list[Array]
    """One matrix of inputs by outputs per layer. A linear model has one layer."""
    biases: list[Array]
    classifies: bool

    def predict(self, features: Array) -> Array:
        values = features @ self.weights[0] + self.biases[0]
        for weights, bias in zip(self.weights[1:], self.biases[1:], strict=True):
            values = np.maximum(values, 0) @ weights + bias
        return probabilities(values) if self.classifies else values[:, 0]
