"""Ways of making features, each followed by the same scikit-learn end model."""

import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import attrs
import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Lasso, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder, StandardScaler

from benchmarks.comparison import FromOptions, Options
from benchmarks.features.peers import run_peer
from benchmarks.protocols import Split
from benchmarks.rivals.lfe import Adviser, train_advisers
from benchmarks.tables import is_regression, listed
from benchmarks.tools import Fitted, Tool, registry
from prepkit_core import Array, PrepkitError, PrepSearch, task_for

# Forests work in single precision.
LARGEST = 1e30


@attrs.frozen(eq=False)
class Featured:
    model: Any
    features: Array
    """Of the training rows."""
    transform: Callable[[pd.DataFrame], Any]

    def predict(self, X: pd.DataFrame) -> Any:
        return self.model.predict(_finite(self.transform(X)))


def end_model(model: str, split: Split) -> Any:
    numeric = is_regression(split.train)
    if model == "forest":
        return (RandomForestRegressor if numeric else RandomForestClassifier)(random_state=0)
    linear = Lasso(0.01) if numeric else LogisticRegression(max_iter=1000)
    return make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler(), linear)


def baseline(model: str) -> Tool:
    return partial(_baseline, model)


def searched(strategy: str | list[str], model: str, **strategy_params: Any) -> Tool:
    return partial(_searched, strategy, model, strategy_params)


def peer(name: str, model: str) -> FromOptions:
    def make(options: Options) -> Tool:
        if options.peers_python is None:
            raise PrepkitError(f"{name} needs --peers-python FILE. Or leave it out with --tools.")
        return partial(_with_peer, name, model, options.peers_python, options.peers_cache)

    return FromOptions(make)


def lfe(model: str, **strategy_params: Any) -> FromOptions:
    """Its networks are trained once, outside the time that is measured."""
    return FromOptions(
        lambda options: searched(
            "lfe", model, advisers=_advisers(options.folder), **strategy_params
        )
    )


@cache
def _advisers(folder: Path) -> dict[int, Adviser]:
    tables = listed(folder, "meta", "classification").values()
    return train_advisers(task_for(*load(), model="forest") for load in tables)


def _baseline(model: str, split: Split) -> Fitted:
    coded = _coded(split)
    return _fitted(model, split, coded(split.train[0]), coded)


def _searched(strategy: Any, model: str, parameters: dict[str, Any], split: Split) -> Fitted:
    search = PrepSearch(
        strategy,
        strategy_params=parameters,
        model=model,
        task="regression" if is_regression(split.train) else "classification",
        random_state=split.repeat,
        registry=registry(),
        **split.settings,
    )
    return _fitted(model, split, search.fit_transform(*split.train), search.transform)


def _with_peer(name: str, model: str, python: Path, saved: Path | None, split: Split) -> Fitted:
    run = run_peer(name, split, python, saved)
    wall, cpu = time.perf_counter(), time.process_time()
    added = pd.DataFrame(run.added, split.train[0].index.append(split.scored[0].index))
    coded = _coded(split)

    def transform(X: pd.DataFrame) -> Array:
        return np.hstack([coded(X), added.loc[X.index]])

    fitted = _fitted(model, split, transform(split.train[0]), transform)
    figures = {
        "cpu_s": run.cpu_s + time.process_time() - cpu,
        "wall_s": run.wall_s + time.perf_counter() - wall,
        "peak_mb": run.peak_mb,
        "gave_up": int(run.outcome != "finished"),
    }
    return attrs.evolve(fitted, figures=figures)


def _coded(split: Split) -> Callable[[pd.DataFrame], Array]:
    """The columns in their order, with each category as its levels' numbers."""
    X = split.train[0]
    codes = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    categories = make_column_selector(dtype_exclude="number")
    coder = make_column_transformer(
        (codes, categories), remainder="passthrough", verbose_feature_names_out=False
    )
    coder.set_output(transform="pandas").fit(X)
    return lambda rows: coder.transform(rows)[X.columns].to_numpy(float)


def _fitted(
    model: str, split: Split, features: Any, transform: Callable[[pd.DataFrame], Any]
) -> Fitted:
    features = _finite(features)
    trained = end_model(model, split).fit(features, split.train[1])
    return Fitted(Featured(trained, features, transform), features.shape[1], {"gave_up": 0})


def _finite(features: Any) -> Array:
    matrix = np.asarray(features, float)
    return np.where(np.isinf(matrix), np.nan, matrix.clip(-LARGEST, LARGEST))
