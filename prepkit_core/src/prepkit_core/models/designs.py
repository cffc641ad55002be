"""A matrix of features as the solver's design: dense, borrowed or sparse."""

from typing import Any

import numpy as np
import scipy.linalg
import scipy.sparse

from prepkit_core.arrays import Array, dense, spread
from prepkit_core.models.solver import INTERCEPT_PENALTY, Preconditioner

# Multiplications allowed for one preconditioner.
HESSIAN_BUDGET = 3e9
MAX_HESSIAN_COLUMNS = 1_500


class DenseDesign:
    def __init__(self, features: Array, dtype: type, weights: Array | None = None) -> None:
        self.center = _means(features, weights)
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
        width, rows = len(self.scale), curvature.shape[1]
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
            scaled = self._sample(chosen)
            scaled *= np.sqrt(mass).astype(scaled.dtype)
            hessian = (scaled @ scaled.T).astype(float)
            # Columns that the sample missed get their true curvature; the rest, room for rounding.
            sampled = hessian.diagonal()
            slack = 100 * np.finfo(scaled.dtype).eps * sampled
            hessian += np.diag(np.maximum(diagonal - 2 * sampled, 0) + slack + ridge)
            inverses.append(_inverse(hessian))
        stacked = np.array(inverses) / np.outer(self.scale, self.scale)
        return lambda gradient: (stacked @ gradient[:, :, None])[:, :, 0]

    def _sample(self, rows: Array) -> Array:
        return dense(self.columns[:, rows])

    def _squares(self, curvature: Array) -> Array:
        return np.array([curvature @ column**2 for column in self.columns]).T


class BorrowedDesign(DenseDesign):
    """Slower, but makes no copy. In double precision, centring can wait until after a product."""

    def __init__(self, features: Array, dtype: type, weights: Array | None = None) -> None:
        self.features, self.dtype = features, dtype
        self.center = _means(features, weights)
        reach = np.maximum(features.max(axis=0) - self.center, self.center - features.min(axis=0))
        self.scale = np.r_[1, spread(reach, self.center)]

    def forward(self, coefficients: Array) -> Array:
        raw: Array = coefficients[:, 1:] @ self.features.T
        raw += (coefficients[:, 0] - coefficients[:, 1:] @ self.center)[:, None]
        return raw.astype(self.dtype)

    def backward(self, residuals: Array) -> Array:
        totals = residuals.sum(axis=1, keepdims=True, dtype=float)
        return np.hstack([totals, residuals @ self.features - totals * self.center])

    def _sample(self, rows: Array) -> Array:
        scaled = (self.features[rows] - self.center) / self.scale[1:]
        return np.vstack([np.ones(len(rows)), scaled.T])

    def _squares(self, curvature: Array) -> Array:
        curvature, pairs = curvature.astype(float), zip(self.features.T, self.center, strict=True)
        squares = [curvature @ (column - center) ** 2 for column, center in pairs]
        relative: Array = np.array([curvature.sum(axis=1), *squares]).T / self.scale**2
        return relative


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


def _means(features: Array, weights: Array | None) -> Array:
    """`numpy.average` would make a weighted copy."""
    means: Array = features.mean(axis=0) if weights is None else weights @ features / weights.sum()
    return means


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
