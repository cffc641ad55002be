"""What is measured: prepkit's estimators, and other ways of giving them their rows."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import Any

import attrs
import numpy as np
import pandas as pd

from benchmarks import rivals
from benchmarks.protocols import Split
from benchmarks.rivals.boostclean import Committee
from benchmarks.tables import is_regression, rows_of
from prepkit_core import PrepClassifier, PrepRegressor, Registry
from prepkit_search.options import PAPER


@attrs.frozen
class Fitted:
    estimator: Any
    columns: int
    """How many columns reach the end model."""
    figures: Mapping[str, float] = attrs.Factory(dict)
    """More to record, or figures that only the tool can know, such as another program's time."""


# A tool is sent to another process, so it is a module-level function or a partial of one.
Tool = Callable[[Split], Fitted]


def prep(strategy: str | list[str], *, model: Any = "linear", **strategy_params: Any) -> Tool:
    return partial(_fit_prep, strategy=strategy, model=model, strategy_params=strategy_params)


@cache
def registry() -> Registry:
    return Registry(rivals)


def _fit_prep(split: Split, **parameters: Any) -> Fitted:
    kind = PrepRegressor if is_regression(split.train) else PrepClassifier
    X_val, y_val = split.validation or (None, None)
    estimator = kind(registry=registry(), **parameters).fit(*split.train, X_val=X_val, y_val=y_val)
    return Fitted(estimator, len(estimator.recipe_.feature_names))


def rival(strategy: str, model: Any = "linear") -> Tool:
    return prep(strategy, model=model, allowed=PAPER)


def boostclean(split: Split, model: Any = "linear") -> Fitted:
    """The whole ensemble that the strategy chose."""
    chosen = rival("boostclean", model)(split).estimator.recipe_.summary.details
    members = [prep("default", model=model, space="paper", pin=p)(split) for p in chosen["members"]]
    committee = Committee([member.estimator for member in members], chosen["votes"])
    return Fitted(committee, sum(member.columns for member in members))


def worst_of(tools: Sequence[Tool], split: Split) -> Fitted:
    """Looks at the scored rows, so it gives a lower bound and is no method."""
    fitted = (tool(split) for tool in tools)
    return min(fitted, key=lambda each: each.estimator.score(*split.scored))


def with_all_rows(tool: Tool, split: Split) -> Fitted:
    """The tool gets the validation rows too, to use as it likes."""
    assert split.validation is not None
    X, y = map(pd.concat, zip(split.validation, split.train, strict=True))
    return tool(attrs.evolve(split, train=(X, y), validation=None))


def validating_on(share: float, tool: Tool, split: Split) -> Fitted:
    """A random share of the training rows validates instead, drawn anew for each repeat."""
    order = np.random.default_rng(split.repeat).permutation(len(split.train[1]))
    parts = np.split(order, [round(share * len(order))])
    validation, train = (rows_of(split.train, part) for part in parts)
    return tool(attrs.evolve(split, train=train, validation=validation))
