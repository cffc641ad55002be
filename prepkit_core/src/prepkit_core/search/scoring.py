"""Scores, and whether the difference between two of them is more than noise."""

import warnings
from collections.abc import Callable
from typing import Any

import attrs
import numpy as np
import scipy.special
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer, get_scorer_names

from prepkit_core.arrays import Array
from prepkit_core.errors import PrepkitError, choose
from prepkit_core.recipe.summary import Holdout
from prepkit_core.rows import Rows

JACKKNIFE_PARTS = 20


class _Answers(BaseEstimator):  # type: ignore[misc]
    """Shows predictions to a scorer as an estimator would. Its input is row numbers."""

    def __init__(self, predicted: Array, classes: Array | None) -> None:
        self.predicted = predicted
        self.classes = classes

    def answers(self, row_numbers: Array) -> Array:
        chosen: Array = self.predicted[row_numbers[:, 0]]
        return chosen


class _Values(RegressorMixin, _Answers):  # type: ignore[misc]
    predict = _Answers.answers


class _Labels(ClassifierMixin, _Answers):  # type: ignore[misc]
    def predict_proba(self, row_numbers: Array) -> Array:
        return self.answers(row_numbers)

    def predict(self, row_numbers: Array) -> Array:
        labels: Array = self.classes_[self.answers(row_numbers).argmax(axis=1)]
        return labels

    @property
    def classes_(self) -> Array:
        return np.asarray(self.classes)


@attrs.frozen
class Metric:
    """A scikit-learn scorer. Higher is better."""

    name: str
    scorer: Any
    named: bool

    @classmethod
    def of(cls, scoring: Any, classifies: bool) -> Metric:
        scoring = ("accuracy" if classifies else "r2") if scoring is None else scoring
        if callable(scoring):
            return cls(getattr(scoring, "__name__", "score"), scoring, named=False)
        choose("metric", scoring, dict.fromkeys(get_scorer_names()))
        return cls(scoring, get_scorer(scoring), named=True)

    def score(self, predicted: Array, rows: Rows) -> float:
        target, classes = rows.target.values, rows.target.classes
        if classes is None:
            answers: _Answers = _Values(predicted, None)
        else:
            # Named scorers such as "f1" take 1 as the positive class, so they see codes.
            classes = np.arange(len(classes)) if self.named else classes
            target, weights = classes[target], rows.weights
            if self.name in ("neg_log_loss", "d2_log_loss_score", "neg_brier_score"):
                return self._with_every_class(predicted, target, weights)
            answers = _Labels(predicted, classes)
        return self._call(answers, target, rows.weights)

    def _with_every_class(self, predicted: Array, codes: Array, weights: Array | None) -> float:
        # These refuse rows that lack a class; one weightless row of each class satisfies them.
        classes = np.arange(predicted.shape[1])
        answers = _Labels(np.vstack([predicted, np.eye(len(classes))]), classes)
        weights = np.ones(len(codes)) if weights is None else weights
        return self._call(answers, np.r_[codes, classes], np.r_[weights, 0.0 * classes])

    def _call(self, answers: _Answers, target: Array, weights: Array | None) -> float:
        extra = {} if weights is None else {"sample_weight": weights}
        try:
            with warnings.catch_warnings():
                # Such as a class that is never predicted: normal for a candidate on few rows.
                warnings.simplefilter("ignore")
                return float(self.scorer(answers, np.arange(len(target))[:, None], target, **extra))
        except (ValueError, TypeError, AttributeError) as error:
            raise PrepkitError(
                f"The metric {self.name!r} cannot score this target: {error}"
            ) from error

    def gain(self, new: Array, old: Array, rows: Rows) -> tuple[float, float, int]:
        """The gain, its standard error and degrees of freedom, leaving out one part at a time."""

        def gain_on(index: Array) -> float:
            part = rows.take(index)
            return self.score(new[index], part) - self.score(old[index], part)

        return jackknife(gain_on, rows)

    def holdout(self, new: Array, old: Array, rows: Rows) -> Holdout | None:
        """None if the rows have too few classes or groups for a score with an interval."""
        try:
            gain, error, freedom = self.gain(new, old, rows)
        except PrepkitError:
            return None
        if not np.isfinite(gain + error):
            return None
        before, reach = self.score(old, rows), margin(error, freedom)
        return Holdout(self.name, len(rows), before, before + gain, gain - reach, gain + reach)


def jackknife(statistic: Callable[[Array], float], rows: Rows) -> tuple[float, float, int]:
    """A statistic of row positions, its standard error and its degrees of freedom."""
    parts = attrs.evolve(rows, times=None).folds(JACKKNIFE_PARTS, seed=0)
    values = [v for kept, _ in parts if len(kept) and np.isfinite(v := statistic(kept))]
    error = np.sqrt((len(values) - 1) * np.var(values)) if len(values) > 1 else np.inf
    return statistic(np.arange(len(rows))), float(error), max(len(values) - 1, 1)


def margin(error: float, freedom: int) -> float:
    """Half the width of a 95% interval."""
    return float(scipy.special.stdtrit(freedom, 0.975)) * error


def mean_and_error(values: Array, rows: Rows) -> tuple[float, float]:
    """The weighted mean of per-row values and its standard error, a group counting once."""
    weights = np.ones(len(values)) if rows.weights is None else rows.weights
    mean = float(np.average(values, weights=weights))
    deviations: Array = weights * (values - mean)
    if rows.groups is not None:
        deviations = np.bincount(rows.groups, deviations)
    return mean, float(np.hypot.reduce(deviations, initial=0) / weights.sum())
