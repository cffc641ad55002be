"""What a model still gets wrong, and how much of it a feature would explain."""

import functools
from collections.abc import Mapping

import attrs
import numpy as np
import scipy.fft

from prepkit_core import Array, Rows, outcomes

BINS = 16
RIDGE = 1.0
# Prior variances of an effect, as multiples of the variance that noise gives it.
STRENGTHS = np.array([0, 8, 60, 600, 8_000])
LEVEL_VARIANCES = np.array([0.02, 0.15, 1.0])
SCREEN_BINS = 8
# Slow waves across the bins count for more than fast ones.
_WAVES = scipy.fft.dct(np.eye(SCREEN_BINS), axis=0, norm="ortho")[1:].astype(np.float32)
_WAVES *= np.arange(1, SCREEN_BINS, dtype=np.float32)[:, None] ** -0.3


@attrs.frozen(eq=False)
class Residuals:
    """The loss's gradients and curvatures, as outputs by rows. Gains are in units of log loss."""

    gradients: Array
    curvatures: Array

    @classmethod
    def of(cls, predicted: Array, rows: Rows) -> Residuals:
        aims = outcomes(rows.target)
        weights = np.ones(len(rows)) if rows.weights is None else rows.weights / rows.weights.mean()
        if rows.target.n_classes:
            means = predicted.T[-len(aims) :]
            gradients, curvatures = means - aims, means * (1 - means)
            # On rows that a model has learned, it errs less than its own doubt would suggest.
            curvatures *= np.clip((gradients**2).sum() / max(curvatures.sum(), 1e-9), 0.3, 1)
            # The outputs of a softmax repeat one another in part.
            weights = weights * (1 - 1 / len(aims) if len(aims) > 1 else 1)
        else:
            errors = predicted - aims
            noise = max(np.mean(weights * errors**2), 1e-6 * aims.var(), 1e-300)
            gradients, curvatures = errors / np.sqrt(noise), np.ones_like(errors)
        gradients = gradients * weights
        # Half the observed spread: a confident mistake or a heavy row then proves little alone.
        curvatures = (curvatures * weights + gradients**2) / 2 + 1e-9
        return cls(gradients - _share(gradients, curvatures), curvatures)

    def evidence(self, values: Array) -> float:
        """The log of the odds that some shape of this feature explains residuals, against none."""
        sums, masses = self._by_bin(_bins(values, self._influence))
        scores = sums / np.sqrt(masses + RIDGE)
        waves = scipy.fft.dct(scores, norm="ortho")[:, 1:]
        smooth = log_odds(waves, np.arange(1, scores.shape[1]) ** -2.0)
        return max(smooth, log_odds(scores, np.full(scores.shape[1], 1 / scores.shape[1])))

    def level_evidence(self, levels: Array) -> float:
        """The same for a category, whose levels are numbered from 0."""
        sums, masses = self._by_bin(levels)
        variances = np.multiply.outer(LEVEL_VARIANCES, np.ones_like(masses))
        logs = sums**2 * variances / (1 + variances * masses) - np.log1p(variances * masses)
        return float(logs.sum(axis=(1, 2)).max() / 2)

    def after(self, values: Array) -> Residuals:
        """What is left once the feature has explained its part."""
        bins = _bins(values, self._influence)
        sums, masses = self._by_bin(bins)
        steps = (sums / (masses + RIDGE)).take(bins, axis=1)
        return attrs.evolve(self, gradients=self.gradients - self.curvatures * steps)

    def sampled(self, places: Array, chances: Array) -> Residuals:
        """On some rows, each weighted by the inverse of its chance of being drawn."""
        gradients = self.gradients[:, places] / chances
        curvatures = self.curvatures[:, places] / chances**2
        return Residuals(gradients - _share(gradients, curvatures), curvatures)

    def screen(self, values: Array) -> Array:
        """A rough `evidence` for many features at once, laid out as features by rows."""
        bins, outputs = SCREEN_BINS, len(self.gradients)
        ordered = np.sort(values[:, : 16 * bins], axis=1)
        edges = ordered[:, np.arange(1, bins) * ordered.shape[1] // bins]
        above = (values[:, None] > edges[:, :, None]).astype(np.float32)
        totals = (above.reshape(-1, values.shape[1]) @ self._stacked).reshape(*edges.shape, -1)
        whole = np.broadcast_to(self._stacked.sum(axis=0), totals[:, :1].shape)
        by_bin = np.diff(totals, axis=1, prepend=whole, append=np.float32(0))
        scores = by_bin[..., :outputs] / np.sqrt(np.abs(by_bin[..., outputs:]) + RIDGE)
        waves = _WAVES @ scores
        evidence: Array = (waves**2).sum(axis=(1, 2))
        return evidence

    def product_scores(self, waves: Array, output: int) -> Array:
        """For each two features, how clearly one output's residuals follow their product."""
        slopes = self.gradients[output].astype(np.float32)
        masses = self.curvatures[output].astype(np.float32)
        unit = waves - (waves @ masses / masses.sum())[:, None]
        unit /= np.sqrt(unit**2 @ masses / masses.sum() + 1e-9)[:, None]
        scores: Array = ((unit * slopes) @ unit.T) ** 2 / masses.sum()
        return scores

    def select[Key](
        self, values: Mapping[Key, Array], costs: Mapping[Key, float], most: int, least: float = 0
    ) -> list[Key]:
        """The features whose evidence passes their cost, each after those chosen before it.

        None has a margin below the share `least` of the first one's.
        """
        margins = {key: self.evidence(column) - costs[key] for key, column in values.items()}
        left, fresh, floor = self, set(margins), least * max([0, *margins.values()])
        chosen: list[Key] = []
        while margins and len(chosen) < most:
            best = max(margins, key=lambda key: margins[key])
            if margins[best] <= floor:
                break
            # A margin seldom grows as others are chosen, so only the leader needs a new one.
            if best in fresh:
                chosen.append(best)
                del margins[best]
                left, fresh = left.after(values[best]), set()
            else:
                margins[best] = left.evidence(values[best]) - costs[best]
                fresh.add(best)
        return chosen

    @functools.cached_property
    def _stacked(self) -> Array:
        stacked: Array = np.vstack([self.gradients, self.curvatures]).T.astype(np.float32, "C")
        return stacked

    @functools.cached_property
    def _influence(self) -> Array:
        """A few rows drawn where the model is unsure, so that bins are finest there."""
        running = np.cumsum(self.curvatures.sum(axis=0))
        rows: Array = np.searchsorted(running, (np.arange(256) + 0.5) / 256 * running[-1])
        return rows

    def _by_bin(self, bins: Array) -> tuple[Array, Array]:
        return (
            np.array([np.bincount(bins, row) for row in self.gradients]),
            np.array([np.bincount(bins, row) for row in self.curvatures]),
        )


def log_odds(scores: Array, pattern: Array) -> float:
    """A Bayes factor for standard normal scores, outputs by effects. On noise its mean is 1."""
    variances = np.outer(STRENGTHS, pattern)
    logs = (scores**2 @ (variances / (1 + variances)).T - np.log1p(variances).sum(axis=1)) / 2
    return float((np.logaddexp.reduce(logs, axis=1) - np.log(len(STRENGTHS))).sum())


def _share(gradients: Array, curvatures: Array) -> Array:
    """The part of the gradients that an intercept would remove."""
    share: Array = curvatures * (gradients.sum(axis=1) / curvatures.sum(axis=1))[:, None]
    return share


def _bins(values: Array, sample: Array) -> Array:
    ordered = np.sort(values[sample])
    step = len(ordered) // BINS
    edges = np.unique(np.r_[ordered[0], ordered[step::step]])
    # A value that many rows share gets a bin of its own, and the last bin starts just above it.
    if edges[-1] == ordered[-1]:
        edges = np.r_[edges[:-1], np.nextafter(edges[-1], -np.inf), edges[-1]]
    bins: Array = np.searchsorted(edges[int(ordered[0] < ordered[1]) :], values)
    return bins
