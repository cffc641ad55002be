"""Logistic and ridge regression, both with alpha = 1."""

import numpy as np

from prepkit_core.arrays import Array
from prepkit_core.models.designs import (
    MAX_HESSIAN_COLUMNS,
    BorrowedDesign,
    DenseDesign,
    SparseDesign,
)
from prepkit_core.models.network import Network
from prepkit_core.models.protocol import Training
from prepkit_core.models.solver import Likelihood, minimize

# Below this many cells, double precision and a tight tolerance cost nothing.
SMALL_CELLS = 20_000
# From this many, a copy in single precision would decide the peak memory.
LARGE_CELLS = 30_000_000


def fit_linear(features: Array, training: Training) -> Network:
    target, shift, unit = training.target.standardized(weights=training.weights)
    cells = features.shape[0] * features.shape[1]
    small = cells <= SMALL_CELLS
    dtype = np.float64 if small else np.float32
    kind = BorrowedDesign if cells >= LARGE_CELLS else DenseDesign
    kind = kind if isinstance(features, np.ndarray) else SparseDesign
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
