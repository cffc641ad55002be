"""A few knots stand in for all rows."""

import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from prepkit_core import FitContext, Registry, Space, standardized
from prepkit_search.engine.features import LaneFeatures
from prepkit_search.engine.relaxation import Relaxation
from prepkit_search.sketch import Sketch

ROWS = 6_000


@pytest.fixture(scope="module")
def columns():
    rng = np.random.default_rng(0)
    mostly_zero = rng.exponential(size=ROWS) * (rng.random(ROWS) < 0.08)
    skewed = rng.lognormal(0, 1.5, ROWS)
    return np.array([rng.normal(size=ROWS), skewed, mostly_zero, rng.poisson(3, ROWS)])


def test_weighted_points_keep_the_mean_and_range(columns):
    sketch = Sketch.of(columns, 128)
    points = np.take_along_axis(sketch.knots, sketch.weighted_points, 1)
    error = np.average(points, axis=1, weights=sketch.weights) - columns.mean(axis=1)
    assert (np.abs(error) < 0.01 * columns.std(axis=1)).all()
    np.testing.assert_array_equal(points.min(axis=1), columns.min(axis=1))
    np.testing.assert_array_equal(points.max(axis=1), columns.max(axis=1))


def on_rows(column, mixtures):
    for mixture in mixtures:
        block = column[:, None]
        column = sum(
            w * op.transform(op.fit(block, FitContext()), block)[:, 0] for w, op in mixture
        )
    return standardized(column)


@pytest.mark.parametrize("seed", range(4))
def test_sketch_loss_is_within_one_percent_of_the_exact_rows(columns, seed):
    rng = np.random.default_rng(seed)
    signal = columns[0] + np.log(columns[1]) + 2 * (columns[2] > 0) - 0.3 * columns[3]
    y = signal + rng.logistic(size=ROWS) > 0
    sketch = Sketch.of(columns, 128)
    relaxation = Relaxation(Space(Registry().types.values()).free, sketch, flexible=False)
    for logits in relaxation.parameters():
        logits.data = torch.tensor(rng.normal(size=logits.shape))
    relaxation.table("fit")
    relaxation.prune(2)
    lanes = LaneFeatures([column[None] for column in columns], sketch, "cpu")
    sketched = lanes(relaxation.table("fit").float(), torch.arange(ROWS)).detach().numpy()
    exact = np.column_stack(list(map(on_rows, columns, relaxation.mixtures(), strict=True)))

    def validation_loss(features):
        model = LogisticRegression().fit(features[:4000], y[:4000])
        return log_loss(y[4000:], model.predict_proba(features[4000:]))

    assert validation_loss(sketched) == pytest.approx(validation_loss(exact), rel=0.01)
