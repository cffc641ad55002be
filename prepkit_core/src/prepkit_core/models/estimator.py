"""A scikit-learn estimator as an end model."""

from typing import Any

import attrs
import numpy as np

from prepkit_core.arrays import Array
from prepkit_core.errors import PrepkitError
from prepkit_core.models.protocol import EndModel, Family, Predictor, Training
from prepkit_core.table import Target

_FAMILIES: dict[str, Family] = {
    "sklearn.linear_model": "linear",
    "sklearn.svm._classes.Linear": "linear",
    "sklearn.discriminant_analysis.Linear": "linear",
    "sklearn.neural_network": "network",
    "sklearn.tree": "trees",
    "sklearn.ensemble._forest": "trees",
    "sklearn.ensemble._gb": "trees",
    "sklearn.ensemble._hist": "trees",
    "lightgbm": "trees",
    "xgboost": "trees",
    "catboost": "trees",
}


@attrs.frozen(eq=False)
class FittedEstimator:
    estimator: Any
    classes: Array | None

    def predict(self, features: Array) -> Array:
        if self.classes is None:
            return np.asarray(self.estimator.predict(features), dtype=float).ravel()
        shares = np.zeros((len(features), len(self.classes)))
        seen = np.searchsorted(self.classes, self.estimator.classes_)
        if hasattr(self.estimator, "predict_proba"):
            shares[:, seen] = self.estimator.predict_proba(features)
        elif len(seen) == 2 and hasattr(self.estimator, "decision_function"):
            # Keeps the ranking, for metrics such as ROC AUC. These are not probabilities.
            margin = self.estimator.decision_function(features)
            positive = 0.5 + 0.5 * margin / np.hypot(margin, 0.5)
            shares[:, seen] = np.column_stack([1 - positive, positive])
        else:
            chosen = np.searchsorted(self.classes, self.estimator.predict(features))
            shares[np.arange(len(features)), chosen] = 1
        return shares


@attrs.frozen(kw_only=True)
class EstimatorModel(EndModel):
    estimator: Any
    task: str | None = None

    def fit(self, features: Array, training: Training) -> Predictor:
        from sklearn import clone
        from sklearn.utils.validation import has_fit_parameter

        target = training.target
        if is_one_class(target):
            return _OneClass(target)
        estimator = clone(self.estimator)
        unseeded = [
            k for k, v in estimator.get_params().items() if k.endswith("random_state") and v is None
        ]
        estimator.set_params(**dict.fromkeys(unseeded, training.seed))
        labels = target.values if target.classes is None else target.classes[target.values]
        if training.weights is None:
            estimator.fit(features, labels)
        elif has_fit_parameter(estimator, "sample_weight"):
            estimator.fit(features, labels, sample_weight=training.weights)
        else:
            raise PrepkitError(f"{self.name} does not take sample weights.")
        return FittedEstimator(estimator, target.classes)


def is_one_class(target: Target) -> bool:
    return target.n_classes > 0 and bool((target.values == target.values[0]).all())


@attrs.frozen(eq=False)
class _OneClass:
    """Stands in where a training fold holds a single class, which most estimators refuse."""

    target: Target

    def predict(self, features: Array) -> Array:
        certain: Array = np.tile(
            np.eye(self.target.n_classes)[self.target.values[0]], (len(features), 1)
        )
        return certain


def from_estimator(estimator: Any) -> EstimatorModel:
    last = estimator.steps[-1][1] if hasattr(estimator, "steps") else estimator
    paths = [f"{base.__module__}.{base.__name__}" for base in type(last).__mro__]
    families = [f for prefix, f in _FAMILIES.items() if any(p.startswith(prefix) for p in paths)]
    family = families[0] if families else "other"
    tags = estimator.__sklearn_tags__() if hasattr(estimator, "__sklearn_tags__") else None
    tasks = {"classifier": "classification", "regressor": "regression"}
    return EstimatorModel(
        name=type(last).__name__,
        family=family,
        takes_gaps=family == "trees" and tags is not None and tags.input_tags.allow_nan,
        task=tasks.get(tags.estimator_type) if tags else None,
        estimator=estimator,
    )
