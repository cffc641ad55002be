"""What each feature adds: how much the loss rises when its outputs are shuffled together."""

from collections.abc import Sequence

import attrs
import numpy as np

from prepkit_core.arrays import Array
from prepkit_core.models.estimator import from_estimator
from prepkit_core.models.linear import fit_linear
from prepkit_core.models.losses import log_loss, squared_loss
from prepkit_core.models.network import Network
from prepkit_core.models.protocol import Predictor, Training
from prepkit_core.report.features import Feature
from prepkit_core.report.sample import Sample
from prepkit_core.rows import Rows

# Rows predicted for all features together. A matrix product is far cheaper than a forest.
PREDICTIONS = 30_000
NETWORK_PREDICTIONS = 300_000
LEAST_ROWS, MOST_ROWS = 30, 2_000
STAND_IN_SHARE = 0.6


@attrs.frozen(eq=False)
class Importance:
    rises: dict[Feature, float]
    """In log loss or, for regression, in squared error as a share of the target's variance."""
    rows: int
    stand_in: str | None
    """The rough model that was fitted on other rows, if the recipe has no end model."""


def importance(
    features: Sequence[Feature], sample: Sample, predictor: Predictor | None
) -> Importance | None:
    """None if there is no end model, and too few rows or groups to fit one."""
    rows, matrix, stand_in = sample.rows.only(), sample.features, None
    if predictor is None:
        train, scored = rows.splits(rows.positions(seed=0), STAND_IN_SHARE, 1)[0]
        if min(len(train), len(scored)) < LEAST_ROWS:
            return None
        fit, stand_in = (
            (fit_linear, "linear model") if sample.family == "linear" else (_fit_forest, "forest")
        )
        known = rows.take(train)
        predictor = fit(matrix[train], Training(target=known.target, weights=known.weights))
        rows, matrix = rows.take(scored), matrix[scored]

    budget = NETWORK_PREDICTIONS if isinstance(predictor, Network) else PREDICTIONS
    count = int(np.clip(budget // max(len(features), 1), LEAST_ROWS, MOST_ROWS))
    rng = np.random.default_rng(0)
    # A small table's rows come round several times, each time with another donor.
    chosen = np.resize(rng.permutation(len(rows)), count)
    donors = rng.integers(len(rows), size=count)
    unit = 1.0 if rows.target.n_classes else float(rows.target.values.var()) or 1.0
    measured, shuffled = rows.take(chosen), matrix[chosen]
    intact = _loss(predictor.predict(shuffled), measured)
    rises = {}
    for feature in features:
        shuffled[:, feature.places] = matrix[donors[:, None], feature.places]
        rises[feature] = (_loss(predictor.predict(shuffled), measured) - intact) / unit
        shuffled[:, feature.places] = matrix[chosen[:, None], feature.places]
    return Importance(rises, min(count, len(rows)), stand_in)


def _loss(predicted: Array, rows: Rows) -> float:
    loss = log_loss if rows.target.n_classes else squared_loss
    return float(np.average(loss(predicted, rows.target), weights=rows.weights))


def _fit_forest(features: Array, training: Training) -> Predictor:
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    kind = RandomForestClassifier if training.target.n_classes else RandomForestRegressor
    forest = kind(n_estimators=30, max_features="sqrt", min_samples_leaf=3)
    return from_estimator(forest).fit(features, training)
