"""The stand-in for linear models: the real thing, and a Newton step for each candidate."""

from collections.abc import Sequence

import attrs
import numpy as np

from prepkit_core import Array, Network, Node, standardized
from prepkit_fe.standins.base import StandIn
from prepkit_fe.standins.residuals import Residuals, log_odds

# Beyond this many columns, only the strongest are set against a candidate.
MAX_BASIS = 300


@attrs.frozen(eq=False)
class StraightResiduals(Residuals):
    """A feature helps only by a straight line, and only by its part that the others lack."""

    basis: Array
    """Rows by directions that the model can already follow."""

    def evidence(self, values: Array) -> float:
        return log_odds(self._scores(values[:, None])[0], np.ones(1))

    def sampled(self, places: Array, chances: Array) -> StraightResiduals:
        plain, basis = super().sampled(places, chances), self.basis[places]
        mean = plain.curvatures.mean(axis=0)
        overlaps = basis.T @ (mean[:, None] * basis)
        root = np.linalg.inv(np.linalg.cholesky(overlaps + 1e-3 * np.eye(len(overlaps)))).T
        basis = basis @ root
        # On a sample the model is not at its optimum, and its own columns would look like finds.
        gradients = plain.gradients - (plain.gradients @ basis) @ basis.T * mean
        return StraightResiduals(gradients, plain.curvatures, basis)

    def screen(self, values: Array) -> Array:
        scores: Array = (self._scores(values.T)[0] ** 2).sum(axis=0)
        return scores

    def after(self, values: Array) -> StraightResiduals:
        scores, direction = self._scores(values[:, None])
        along = np.sqrt(self.curvatures * self.curvatures.mean(axis=0)) * direction[:, 0]
        return attrs.evolve(
            self,
            gradients=self.gradients - scores * along,
            basis=np.column_stack([self.basis, direction]),
        )

    def _scores(self, values: Array) -> tuple[Array, Array]:
        """Outputs by features, and the part of each feature that is new."""
        column, mean = standardized(values), self.curvatures.mean(axis=0)
        known = self.basis.T @ (mean[:, None] * column)
        total = mean @ column**2 + 1
        new = np.maximum(total - (known**2).sum(axis=0), 1.0)
        masses = (self.curvatures @ column**2 + 1) * new / total
        return self.gradients @ column / np.sqrt(masses), (column - self.basis @ known) / new**0.5


class LinearStandIn(StandIn):
    def fit(self, features: Sequence[Node]) -> None:
        self.features = list(features)
        matrix = standardized(self.bench.fitter.matrix(self.features, self.bench.train))
        training = self.task.training(self.bench.train)
        model = self.task.registry.models["linear"].fit(matrix, training)
        assert isinstance(model, Network)
        self.predicted = model.predict(matrix)
        plain = Residuals.of(self.predicted, self.rows)
        weights = model.weights[0] / (1 if model.classifies else max(self.loss(), 1e-300) ** 0.5)
        strongest = np.argsort(-(weights**2).sum(axis=1))[:MAX_BASIS]
        design = np.column_stack([matrix[:, strongest], np.ones(len(matrix))])
        hessian = design.T @ (plain.curvatures.mean(axis=0)[:, None] * design)
        root = np.linalg.inv(np.linalg.cholesky(hessian + np.diag(1 + 1e-9 * hessian.diagonal()))).T
        self.residuals = StraightResiduals(plain.gradients, plain.curvatures, design @ root)
        gains = np.zeros(len(weights))
        gains[strongest] = _stepwise_gains(weights[strongest], root[:-1] @ root[:-1].T)
        from_noise = len(plain.gradients) / 2
        self.worth = self.totals(gains - from_noise)


def _stepwise_gains(weights: Array, covariance: Array) -> Array:
    """Wald's estimate of what the loss would rise by without each column.

    Beside one another, columns that say the same all look useless. So each is judged once the
    weaker ones are gone.
    """
    gains, left = np.zeros(len(weights)), np.arange(len(weights))
    while len(left):
        own = (weights**2).sum(axis=1) / (2 * covariance.diagonal())
        weakest = own.argmin()
        # Columns that help only together all keep the gain of the first to go.
        gains[left] = np.maximum(gains[left], own[weakest])
        others = np.arange(len(left)) != weakest
        shares = covariance[others, weakest] / covariance[weakest, weakest]
        weights = weights[others] - np.outer(shares, weights[weakest])
        covariance = (covariance[others] - np.outer(shares, covariance[weakest]))[:, others]
        left = left[others]
    return gains
