"""Logistic regression with C = 1 and ridge regression with alpha = 1."""

from typing import Any

import attrs
import numpy as np
import scipy.linalg
import scipy.sparse

from prepkit_core.arrays import Array, dense, spread
from prepkit_core.models.network import Network
from prepkit_core.models.protocol import Training
from prepkit_core.models.solver import INTERCEPT_PENALTY, Likelihood, Preconditioner, minimize

# Below this many cells, double precision and a tight tolerance cost nothing.
SMALL_CELLS = 20_000
# Multiplications allowed for one preconditioner.
HESSIAN_BUDGET = 3e9
MAX_HESSIAN_COLUMNS = 1_500


class DenseDesign:
    def __init__(self, features: Array, dtype: type, weights: Array | None = None) -> None:
        self.center = np.average(features, axis=0, weights=weights)
        self.scale = np.ones(features.shape[1] + 1)
        # Held centred and scaled, so that float32 loses nothing on raw amounts or years.
        self.columns: Array = np.ones((features.shape[1] + 1, len(features)), dtype)
        for position, column in enumerate(features.T, start=1):
            centered = column - self.center[position - 1]
            self.scale[position] = spread(np.abs(centered).max(), self.center[position - 1])
            self.columns[position] = centered / self.scale[position]

    def forward(self, coefficients: Array) -> Array:
        raw: Array = (coefficients * self.scale).astype(self.columns.dtype) @ self.columns
        return raw

    def backward(self, residuals: Array) -> Array:
        gradient: Array = (self.columns @ residuals.T).T * self.scale
        return gradient

    def preconditioner(self, curvature: Array) -> Preconditioner:
        width, rows = self.columns.shape
        ridge = np.r_[INTERCEPT_PENALTY, self.scale[1:] ** -2.0]
        exact = self._squares(curvature)
        if width > MAX_HESSIAN_COLUMNS:
            return lambda gradient: gradient / ((exact + ridge) * self.scale**2)
        size = min(rows, max(2000, 8 * width))
        if len(curvature) * size * width**2 > HESSIAN_BUDGET:
            curvature, exact = curvature.mean(axis=0)[None], exact.mean(axis=0)[None]
        inverses = []
        for weights, diagonal in zip(curvature, exact, strict=True):
            chosen, mass = systematic_sample(weights, size)
            scaled = dense(self.columns[:, chosen]) * np.sqrt(mass).astype(self.columns.dtype)
            hessian = (scaled @ scaled.T).astype(float)
            # Columns that the sample missed get their true curvature; the rest, room for rounding.
            sampled = hessian.diagonal()
            slack = 100 * np.finfo(self.columns.dtype).eps * sampled
            hessian += np.diag(np.maximum(diagonal - 2 * sampled, 0) + slack + ridge)
            inverses.append(_inverse(hessian))
        stacked = np.array(inverses) / np.outer(self.scale, self.scale)
        return lambda gradient: (stacked @ gradient[:, :, None])[:, :, 0]

    def _squares(self, curvature: Array) -> Array:
        return np.array([curvature @ column**2 for column in self.columns]).T


class SparseDesign(DenseDesign):
    def __init__(self, features: Any, dtype: type, weights: Array | None = None) -> None:
        columns = features.tocsc()
        self.center, self.scale = np.zeros(features.shape[1]), np.ones(features.shape[1] + 1)
        for position, values in enumerate(np.split(columns.data, columns.indptr[1:-1])):
            # Only a column without zeros can be centred, and only such a one needs it.
            if len(values) == features.shape[0]:
                self.center[position] = np.average(values, weights=weights)
                values -= self.center[position]
            self.scale[position + 1] = spread(np.abs(values).max(initial=0), self.center[position])
            values /= self.scale[position + 1]
        ones = scipy.sparse.csc_array(np.ones((features.shape[0], 1), dtype))
        self.columns = scipy.sparse.hstack([ones, columns.astype(dtype)], "csc").T.tocsc()

    def _squares(self, curvature: Array) -> Array:
        squares: Array = (self.columns**2 @ curvature.T).T
        return squares


def _inverse(hessian: Array) -> Array:
    unit = np.outer(hessian.diagonal() ** -0.5, hessian.diagonal() ** -0.5)
    factor, failed = scipy.linalg.lapack.dpotrf(hessian * unit, lower=True)
    if failed:
        return np.diag(unit.diagonal())
    lower = scipy.linalg.lapack.dpotri(factor, lower=True)[0]
    inverse: Array = (lower + np.tril(lower, -1).T) * unit
    return inverse


def systematic_sample(mass: Array, size: int) -> tuple[Array, Array]:
    """At most `size` rows drawn in proportion to `mass`, and the mass that each stands for."""
    if len(mass) <= size:
        return np.arange(len(mass)), mass
    running = np.cumsum(mass, dtype=float)
    marks = (np.arange(size) + 0.5) * running[-1] / size
    chosen, hits = np.unique(np.searchsorted(running, marks), return_counts=True)
    return chosen, hits * running[-1] / size


def fit_linear(features: Array, training: Training) -> Network:
    target, shift, unit = training.target, 0.0, 1.0
    if not target.n_classes:
        shift = float(np.average(target.values, weights=training.weights))
        unit = float(spread(target.values.std(), np.array(shift)))
        target = attrs.evolve(target, values=(target.values - shift) / unit)
    small = features.shape[0] * features.shape[1] <= SMALL_CELLS
    dtype = np.float64 if small else np.float32
    kind = DenseDesign if isinstance(features, np.ndarray) else SparseDesign
    design = kind(features, dtype, training.weights)
    likelihood = Likelihood.of(target, training.weights, dtype)
    # Without a Hessian, a step's gain says little about the distance left.
    tight = small or features.shape[1] >= MAX_HESSIAN_COLUMNS
    tolerance = 1e-6 if training.rough else 1e-13 if tight else 1e-7
    coefficients = minimize(
        design,
        likelihood,
        likelihood.start(features.shape[1] + 1),
        tolerance=tolerance * float(likelihood.weights.sum()),
        max_steps=60 if training.rough else 200,
        clock=training.clock,
    )
    weights = coefficients[:, 1:].T * unit
    bias = coefficients[:, 0] * unit + shift - design.center @ weights
    return Network([np.ascontiguousarray(weights)], [bias], target.n_classes > 0)
