"""What is measured: prepkit's estimator, and its peers."""

from collections.abc import Callable
from functools import partial
from typing import Any

import attrs
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    OneHotEncoder,
    OrdinalEncoder,
    QuantileTransformer,
    SplineTransformer,
    StandardScaler,
)

from benchmarks.protocols import Split
from prepkit_core import PrepClassifier


@attrs.frozen
class Fitted:
    estimator: Any
    columns: int
    """How many columns reach the end model."""


# A tool is sent to another process, so it is a module-level function or a partial of one.
Tool = Callable[[Split], Fitted]


def prep(strategy: str | list[str], *, model: Any = "linear", **strategy_params: Any) -> Tool:
    estimator = PrepClassifier(strategy, model=model, strategy_params=strategy_params)
    return partial(_fit_prep, estimator)


def _fit_prep(estimator: PrepClassifier, split: Split) -> Fitted:
    X_val, y_val = split.validation or (None, None)
    estimator.fit(*split.train, X_val=X_val, y_val=y_val)
    return Fitted(estimator, len(estimator.recipe_.feature_names))


def standard(split: Split) -> Fitted:
    return _logistic(split, StandardScaler())


def spline(split: Split) -> Fitted:
    quantiles = QuantileTransformer(n_quantiles=min(200, len(split.train[1])), random_state=0)
    return _logistic(split, quantiles, SplineTransformer(n_knots=8), StandardScaler())


def boosting(split: Split) -> Fitted:
    codes = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    return _fit_peer(split, "passthrough", codes, HistGradientBoostingClassifier(random_state=0))


def _logistic(split: Split, *number_steps: Any) -> Fitted:
    return _fit_peer(
        split,
        make_pipeline(SimpleImputer(), *number_steps),
        OneHotEncoder(handle_unknown="ignore"),
        LogisticRegression(max_iter=1000),
    )


def _fit_peer(split: Split, numbers: Any, categories: Any, model: Any) -> Fitted:
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        (categories, make_column_selector(dtype_exclude="number")),
    )
    return Fitted(make_pipeline(columns, model).fit(*split.train), model.n_features_in_)


YARDSTICK = "boosting"
PEERS: dict[str, Tool] = {"standard": standard, "spline": spline, YARDSTICK: boosting}
