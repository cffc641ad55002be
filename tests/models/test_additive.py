"""The additive model, against dense linear algebra and planted shapes."""

import numpy as np
import pytest

from prepkit_core import Clock, Rows
from prepkit_core.additive.design import AdditiveDesign
from prepkit_core.additive.model import AdditiveModel
from prepkit_core.additive.terms import choose_knots, curve_term, level_term
from prepkit_core.table import Table, Target

ROWS = np.arange(2000)


def model_of(y, columns, classes=None):
    model = AdditiveModel(Rows(Table({}, {}, len(y)), Target(y, classes)), ROWS)
    model.terms = {name: curve_term(values, ROWS, 24) for name, values in columns.items()}
    model.fit(Clock(), rounds=8, steps=8)
    return model


def test_design_is_the_dense_matrix_of_interpolated_bases():
    rng = np.random.default_rng(0)
    x, levels = rng.lognormal(size=2000), np.eye(4)[rng.integers(4, size=2000)][:, :3]
    curve, table = curve_term(x, ROWS, 11), level_term(levels, ROWS)
    design = AdditiveDesign([curve, table], ROWS)
    dense = np.zeros((2000, design.width))
    dense[:, 0] = 1
    for place, function in enumerate((curve.basis * curve.deviations).T):
        dense[:, design.starts[curve] + place] = np.interp(x, curve.knots, function)
    start = design.starts[table]
    dense[:, start : start + 3] = (levels - levels.mean(axis=0)) * table.deviations[:3]
    coefficients, residuals = rng.normal(size=(2, design.width)), rng.normal(size=(2, 2000))
    np.testing.assert_allclose(design.forward(coefficients), coefficients @ dense.T, atol=1e-4)
    np.testing.assert_allclose(design.backward(residuals), residuals @ dense, atol=1e-3)


def test_a_wave_is_recovered_and_noise_is_flattened():
    rng = np.random.default_rng(1)
    x, noise = rng.uniform(-3, 3, (2, 2000))
    model = model_of(5 * np.sin(2 * x) + rng.normal(size=2000), {"x": x, "noise": noise})
    assert np.std(model.predict(ROWS) - 5 * np.sin(2 * x)) < 0.25
    assert model.terms["noise"].contribution(ROWS).std() * model.unit < 0.08
    assert model.noise * model.unit**2 == pytest.approx(1, rel=0.15)


def test_three_classes_get_their_true_probabilities():
    rng = np.random.default_rng(2)
    x = rng.uniform(-2, 2, 2000)
    odds = np.exp(np.column_stack([x**2, 2 * x, np.ones(2000)]))
    truth = odds / odds.sum(axis=1, keepdims=True)
    y = (rng.random(2000)[:, None] > truth.cumsum(axis=1)).sum(axis=1)
    assert np.abs(model_of(y, {"x": x}, np.arange(3)).predict(ROWS) - truth).mean() < 0.03


def test_a_mostly_zero_column_spends_its_knots_on_the_rest():
    values = np.r_[np.zeros(9000), np.linspace(1, 2, 1000)]
    knots = choose_knots(values, 16)
    assert (knots[0], knots[-1]) == (0, 2)
    assert (knots >= 1).sum() >= 8
