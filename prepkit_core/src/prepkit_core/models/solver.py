"""Penalized logistic and least-squares regression by preconditioned L-BFGS.

A search refits such models many times on ill-conditioned columns, so it needs warm starts, a
deadline and a preconditioner. scikit-learn's solvers offer no preconditioner; the tests check
that both reach the same optimum.
"""

from collections import deque
from collections.abc import Callable
from typing import Protocol

import attrs
import numpy as np

from prepkit_core.arrays import Array
from prepkit_core.clock import Clock
from prepkit_core.models.losses import outcomes
from prepkit_core.table import Target

# Keeps the intercept of a class with no training rows finite.
INTERCEPT_PENALTY = 1e-6
Preconditioner = Callable[[Array], Array]


class Design(Protocol):
    """Columns of a regression. Coefficients are outputs by columns, the intercept first."""

    def forward(self, coefficients: Array) -> Array:
        """Outputs by rows."""

    def backward(self, residuals: Array) -> Array:
        """The transpose of `forward`."""

    def preconditioner(self, curvature: Array) -> Preconditioner:
        """Roughly the inverse Hessian, given each row's curvature."""


@attrs.frozen(eq=False)
class Likelihood:
    """The weighted loss of raw outputs, which are laid out as outputs by rows."""

    aims: Array
    weights: Array
    classifies: bool

    @classmethod
    def of(cls, target: Target, weights: Array | None, dtype: type) -> Likelihood:
        weights = np.ones(len(target.values)) if weights is None else weights
        return cls(outcomes(target).astype(dtype), weights.astype(dtype), target.n_classes > 0)

    def evaluate(self, raw: Array) -> tuple[Array, Array]:
        """Each row's unweighted loss, and the fitted means."""
        if not self.classifies:
            return 0.5 * (raw[0] - self.aims[0]) ** 2, raw
        top = raw.max(axis=0) if len(raw) > 1 else np.maximum(raw[0], 0)
        # The floor keeps float32 away from denormal numbers, which are very slow.
        powers = np.exp(np.maximum(raw - top, -40))
        total = powers.sum(axis=0)
        if len(raw) == 1:
            total += np.exp(np.maximum(-top, -40))
        powers /= total
        return np.log(total) + (top - np.einsum("kn,kn->n", raw, self.aims)), powers

    def residuals(self, means: Array) -> Array:
        residuals: Array = (means - self.aims) * self.weights
        return residuals

    def curvature(self, means: Array) -> Array:
        curvature: Array = means * (1 - means) if self.classifies else np.ones_like(means)
        return curvature * self.weights

    def start(self, columns: int) -> Array:
        """Coefficients that predict the mean."""
        coefficients = np.zeros((len(self.aims), columns))
        mean = np.average(self.aims, axis=1, weights=self.weights).astype(float)
        if self.classifies:
            mean = np.clip(mean, 1e-9, 1 - 1e-9)
            mean = np.log(mean) - (np.log1p(-mean) if len(mean) == 1 else np.log(mean).mean())
        coefficients[:, 0] = mean
        return coefficients


def minimize(
    design: Design,
    likelihood: Likelihood,
    start: Array,
    *,
    tolerance: float,
    max_steps: int,
    clock: Clock,
    refresh_at: tuple[int, ...] = (0, 3, 7, 14, 28, 60, 120),
) -> Array:
    """Minimize the loss plus half the squared coefficients, until a step gains < `tolerance`."""
    penalty = np.r_[INTERCEPT_PENALTY, np.ones(start.shape[1] - 1)]

    def objective(coefficients: Array, raw: Array) -> tuple[float, Array]:
        losses, means = likelihood.evaluate(raw)
        loss = (losses * likelihood.weights).sum(dtype=float)
        return float(loss + 0.5 * (penalty * coefficients**2).sum()), means

    point, raw = start, design.forward(start)
    value, means = objective(point, raw)
    gradient = design.backward(likelihood.residuals(means)) + penalty * point
    history: deque[tuple[Array, Array, float]] = deque(maxlen=12)
    for step in range(max_steps):
        if step in refresh_at and (step == 0 or likelihood.classifies):
            precondition = design.preconditioner(likelihood.curvature(means))
            history.clear()
        direction = -_inverse_hessian_times(gradient, history, precondition)
        slope = float(np.vdot(direction, gradient))
        if -slope < tolerance or (step > 2 and clock.expired()):
            break
        # Outputs are linear in the coefficients, so backtracking needs no more matrix products.
        raw_direction, length = design.forward(direction), 1.0
        for _ in range(20):
            new_point, new_raw = point + length * direction, raw + length * raw_direction
            new_value, means = objective(new_point, new_raw)
            if new_value <= value + 1e-4 * length * slope:
                break
            parabola = -slope * length / (2 * (new_value - value - slope * length))
            length *= min(max(parabola, 0.1), 0.7)
        else:
            break
        new_gradient = design.backward(likelihood.residuals(means)) + penalty * new_point
        moved, changed = new_point - point, new_gradient - gradient
        if (bend := float(np.vdot(moved, changed))) > 0:
            history.append((moved, changed, bend))
        point, raw, value, gradient = new_point, new_raw, new_value, new_gradient
    return point


def _inverse_hessian_times(
    gradient: Array, history: deque[tuple[Array, Array, float]], precondition: Preconditioner
) -> Array:
    vector, shares = gradient.copy(), []
    for moved, changed, bend in reversed(history):
        shares.append(np.vdot(moved, vector) / bend)
        vector -= shares[-1] * changed
    vector = precondition(vector)
    if history:
        _, changed, bend = history[-1]
        vector *= bend / np.vdot(changed, precondition(changed))
    for (moved, changed, bend), share in zip(history, reversed(shares), strict=True):
        vector += (share - np.vdot(changed, vector) / bend) * moved
    return vector
