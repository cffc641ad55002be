"""What an end model is."""

from typing import Any, Literal, Protocol

import attrs

from prepkit_core.arrays import Array
from prepkit_core.clock import Clock
from prepkit_core.table import Target

Family = Literal["linear", "network", "trees", "other"]


class Predictor(Protocol):
    def predict(self, features: Array) -> Array:
        """Rows by all of the target's classes, or one value per row for regression."""


@attrs.frozen(kw_only=True)
class Training:
    """What an end model is fitted with, besides the features."""

    target: Target
    weights: Array | None = None
    seed: int = 0
    clock: Clock = attrs.Factory(Clock)
    rough: bool = False
    """The fit only compares candidates, so a model may cut it short."""


@attrs.frozen(kw_only=True)
class EndModel:
    name: str
    family: Family
    """Tells a strategy what helps this model."""
    takes_gaps: bool = False
    takes_sparse: bool = False
    """Whether `fit` also takes a SciPy CSR array, which it gets for large one-hot outputs."""

    def fit(self, features: Array, training: Training) -> Predictor:
        raise NotImplementedError

    def adopt(self, model: Any) -> EndModel | None:
        """An end model around the user's own object, if this one knows its kind."""
        return None
