"""The end models that users ask for by name. Each is saved as arrays."""

import time
from typing import Any

import attrs
import numpy as np

from prepkit_core.arrays import Array
from prepkit_core.models.estimator import FittedEstimator, from_estimator, is_one_class
from prepkit_core.models.linear import fit_linear
from prepkit_core.models.protocol import EndModel, Family, Predictor, Training
from prepkit_core.models.trees import (
    Trees,
    from_sklearn_boosting,
    from_sklearn_trees,
    in_usual_units,
)

TREES = 100
ROUGH_TREES = 40
# A tree grows with its rows, and a forest on a million would be too large to save.
ROWS_PER_TREE = 100_000


@attrs.frozen(kw_only=True)
class Linear(EndModel):
    name: str = "linear"
    family: Family = "linear"
    takes_sparse: bool = True

    def fit(self, features: Array, training: Training) -> Predictor:
        return fit_linear(features, training)


@attrs.frozen(kw_only=True)
class Forest(EndModel):
    """scikit-learn's random forest with its defaults, but for a limit on each tree's rows."""

    name: str = "forest"
    family: Family = "trees"
    takes_gaps: bool = True

    def fit(self, features: Array, training: Training) -> Predictor:
        from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

        classes = training.target.n_classes
        forest = (RandomForestClassifier if classes else RandomForestRegressor)(
            max_samples=ROWS_PER_TREE if len(features) > ROWS_PER_TREE else None,
            random_state=training.seed,
        )
        size = ROUGH_TREES if training.rough else TREES

        def grown(features: Array, aims: Array) -> Trees:
            _grow(forest, "n_estimators", size, features, aims, training)
            return from_sklearn_trees(
                forest.estimators_, classes, getattr(forest, "classes_", None)
            )

        return in_usual_units(grown, features, training.target)


@attrs.frozen(kw_only=True)
class Boosting(EndModel):
    """scikit-learn's histogram gradient boosting with its defaults."""

    name: str = "boosting"
    family: Family = "trees"
    takes_gaps: bool = True

    def fit(self, features: Array, training: Training) -> Predictor:
        from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

        target = training.target
        kind = HistGradientBoostingClassifier if target.n_classes else HistGradientBoostingRegressor
        model = kind(random_state=training.seed)
        if target.n_classes:
            counts = np.bincount(target.values, minlength=target.n_classes)
            if is_one_class(target):
                return from_estimator(model).fit(features, training)
            if counts[counts > 0].min() < 2:
                # Its own stratified validation split refuses a class of one row.
                model.set_params(early_stopping=False)
        # Its binning fails on a column with no values at all.
        features = (
            np.where(empty, 0.0, features)
            if (empty := np.isnan(features).all(axis=0)).any()
            else features
        )
        if target.n_classes and counts.min() == 0:
            _grow(model, "max_iter", TREES, features, target.values, training)
            return FittedEstimator(model, np.arange(target.n_classes))

        def grown(features: Array, aims: Array) -> Trees:
            _grow(model, "max_iter", TREES, features, aims, training)
            return from_sklearn_boosting(model, target.n_classes > 0)

        return in_usual_units(grown, features, target)


def _grow(
    model: Any, size_parameter: str, size: int, features: Array, aims: Array, training: Training
) -> None:
    """Fit at once or, under a time limit, in instalments while there is time."""
    grown, wanted = 0, 5 if training.clock.limited else size
    while wanted > grown:
        started = time.monotonic()
        model.set_params(**{size_parameter: wanted, "warm_start": True})
        model.fit(features, aims, sample_weight=training.weights)
        if getattr(model, "n_iter_", wanted) < wanted:
            return
        each = (time.monotonic() - started) / (wanted - grown)
        grown = wanted
        wanted = int(min(size, grown + 0.8 * training.clock.remaining() / max(each, 1e-9)))
    training.clock.cuts.count += grown < size
