"""What the user asks of one run."""

import numbers
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from prepkit_core.errors import PrepkitError, choose
from prepkit_core.models.estimator import from_estimator
from prepkit_core.models.protocol import EndModel
from prepkit_core.plugins.registry import Registry, default_registry
from prepkit_core.search.task import Progress, no_progress
from prepkit_core.table import Target

DEFAULT_STRATEGY = "auto"


@attrs.frozen(kw_only=True)
class Settings:
    strategy: str | Sequence[str] = DEFAULT_STRATEGY
    strategy_params: Mapping[str, Any] = attrs.Factory(dict)
    model: Any = "linear"
    scoring: Any = None
    cv: Any = None
    holdout: float | None = None
    time_limit: float | None = None
    seed: int = 0
    n_jobs: int | None = None
    checkpoint: Path | None = None
    fit_model: bool = True
    progress: Progress = no_progress
    registry: Registry = attrs.Factory(default_registry)

    def __attrs_post_init__(self) -> None:
        if self.holdout and not 0 < self.holdout < 1:
            raise PrepkitError(f"holdout must be a share between 0 and 1, not {self.holdout}.")
        if self.time_limit is not None and not self.time_limit > 0:
            raise PrepkitError(f"The time limit must be above 0 seconds, not {self.time_limit}.")

    def end_model(self, target: Target) -> EndModel:
        if isinstance(self.model, str):
            return choose("model", self.model, self.registry.models)
        for known in self.registry.models.values():
            if adopted := known.adopt(self.model):
                return adopted
        if not (hasattr(self.model, "fit") and hasattr(self.model, "predict")):
            raise PrepkitError(
                f"model must be one of {', '.join(self.registry.models)}, a scikit-learn estimator "
                f"or a torch module, not {self.model!r}."
            )
        model = from_estimator(self.model)
        if model.task not in (None, target.task):
            raise PrepkitError(f"{model.name} is for {model.task}, but the task is {target.task}.")
        return model


def seed_of(random_state: Any) -> int:
    if isinstance(random_state, numbers.Integral):
        return int(random_state)
    if random_state is None:
        return int(np.random.default_rng().integers(2**31))
    return int(random_state.randint(2**31))
