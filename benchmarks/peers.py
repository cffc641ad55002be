"""Other tools to compare with. The scikit-learn recipes take classes or numbers."""

from typing import Any

import numpy as np
from sklearn import clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    OneHotEncoder,
    OrdinalEncoder,
    QuantileTransformer,
    SplineTransformer,
    StandardScaler,
)

from benchmarks.protocols import Split
from benchmarks.tables import is_regression
from benchmarks.tools import Fitted, Tool


def standard(split: Split, model: Any = None) -> Fitted:
    return _imputed(split, [StandardScaler()], model)


def spline(split: Split) -> Fitted:
    quantiles = QuantileTransformer(n_quantiles=min(200, len(split.train[1])), random_state=0)
    return _imputed(split, [quantiles, SplineTransformer(n_knots=8), StandardScaler()])


def boosting(split: Split) -> Fitted:
    numeric = is_regression(split.train)
    model = HistGradientBoostingRegressor if numeric else HistGradientBoostingClassifier
    return _coded(split, model(random_state=0))


def lightgbm(split: Split) -> Fitted:
    from lightgbm import LGBMClassifier

    return _coded(split, LGBMClassifier(n_jobs=1, random_state=0, verbose=-1))


def explainable_boosting(split: Split) -> Fitted:
    from interpret.glassbox import ExplainableBoostingClassifier

    model = ExplainableBoostingClassifier(outer_bags=2, n_jobs=1, random_state=0)
    model.fit(split.train[0], np.asarray(split.train[1]))
    return Fitted(model, len(model.term_features_))


def _coded(split: Split, model: Any) -> Fitted:
    codes = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    return _fit(split, "passthrough", codes, model)


def _imputed(split: Split, number_steps: list[Any], model: Any = None) -> Fitted:
    linear = Ridge() if is_regression(split.train) else LogisticRegression(max_iter=1000)
    return _fit(
        split,
        make_pipeline(SimpleImputer(), *number_steps),
        OneHotEncoder(handle_unknown="ignore"),
        linear if model is None else clone(model),
    )


def _fit(split: Split, numbers: Any, categories: Any, model: Any) -> Fitted:
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        (categories, make_column_selector(dtype_exclude="number")),
    )
    return Fitted(make_pipeline(columns, model).fit(*split.train), model.n_features_in_)


PEERS: dict[str, Tool] = {"standard": standard, "spline": spline, "boosting": boosting}
