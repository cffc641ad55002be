"""Fitting the terms together, each as smooth as its evidence allows."""

from collections.abc import Hashable, Iterable

import numpy as np

from prepkit_core.additive.design import AdditiveDesign
from prepkit_core.additive.terms import Term
from prepkit_core.arrays import Array
from prepkit_core.clock import Clock
from prepkit_core.models.losses import probabilities
from prepkit_core.models.solver import Likelihood, minimize
from prepkit_core.rows import Rows

# Limits of a prior variance, in squared logits or squared deviations of the target.
VARIANCES = (1e-12, 1e3)
LEAST_NOISE = 1e-5
TOLERANCE = 0.05


class AdditiveModel[Key: Hashable]:
    """Trains on the rows `train`. Terms may come and go between fits, which start warm."""

    def __init__(self, rows: Rows, train: Array) -> None:
        target, self.shift, self.unit = rows.target.standardized(train)
        weights = None if rows.weights is None else rows.weights / rows.weights[train].mean()
        self._everything = Likelihood.of(target, weights, np.float32)
        self.train = train
        self.terms: dict[Key, Term] = {}
        self.noise = 1.0
        """For a number, the variance that is left; each row counts by its inverse."""
        self.bias = self.likelihood(train).start(1)

    def likelihood(self, rows: Array) -> Likelihood:
        whole = self._everything
        weights = whole.weights[rows] / np.float32(self.noise)
        return Likelihood(whole.aims.take(rows, 1), weights, whole.classifies)

    def raw(self, rows: Array) -> Array:
        """Outputs by rows."""
        raw: Array = np.tile(self.bias.astype(np.float32), len(rows))
        for term in self.terms.values():
            if term.weights is not None:
                raw += term.contribution(rows)
        return raw

    def predict(self, rows: Array) -> Array:
        raw = self.raw(rows).T.astype(float)
        if self._everything.classifies:
            return probabilities(raw)
        values: Array = raw[:, 0] * self.unit + self.shift
        return values

    def fit(self, clock: Clock, rounds: int, steps: int) -> None:
        """Alternate between the weights and, after all but the last round, their variances."""
        design = AdditiveDesign(list(self.terms.values()), self.train)
        for left in reversed(range(rounds)):
            likelihood = self.likelihood(self.train)
            coefficients = minimize(
                design,
                likelihood,
                self._coefficients(design),
                tolerance=TOLERANCE,
                max_steps=steps if left else 2 * steps,
                clock=clock,
                refresh_at=(0,),
            )
            self.bias = coefficients[:, :1]
            last = not left or clock.expired()
            for term, decided in design.decided().items():
                start = design.starts[term]
                scaled = coefficients[:, start : start + len(decided)].T
                term.weights = scaled * term.deviations[:, None]
                term.freedom = float(decided.sum())
                if not last:
                    _update_variances(term, (scaled**2).sum(axis=1), decided)
            if last:
                for term, evidence in design.evidence(coefficients).items():
                    term.evidence = evidence
                return
            if not likelihood.classifies:
                self._update_noise(likelihood, design.forward(coefficients))
            design.rescale()

    def gains(self, keys: Iterable[Key], rows: Array) -> dict[Key, float]:
        """How much the loss on some rows rises without each term, the others unchanged."""
        likelihood, raw = self.likelihood(rows), self.raw(rows)
        losses = likelihood.evaluate(raw)[0]

        def without(term: Term) -> float:
            changed = likelihood.evaluate(raw - term.contribution(rows))[0]
            return float((changed - losses) @ likelihood.weights)

        return {key: without(self.terms[key]) for key in keys}

    def _coefficients(self, design: AdditiveDesign) -> Array:
        coefficients = np.zeros((len(self.bias), design.width))
        coefficients[:, :1] = self.bias
        for term, start in design.starts.items():
            if term.weights is not None:
                scaled = term.weights.T / np.maximum(term.deviations, 1e-30)
                coefficients[:, start : start + len(term.weights)] = scaled
        return coefficients

    def _update_noise(self, likelihood: Likelihood, raw: Array) -> None:
        squares = 2 * self.noise * float(likelihood.evaluate(raw)[0] @ likelihood.weights)
        spare = len(self.train) - sum(term.freedom for term in self.terms.values())
        self.noise = max(squares / max(spare, 0.2 * len(self.train)), LEAST_NOISE)


def _update_variances(term: Term, squares: Array, decided: Array) -> None:
    """MacKay's rule: a variance fits when its weights' squares equal what the data decided."""
    shares = term.patterns / np.maximum(term.deviations**2, 1e-300)
    ratios = (shares @ squares + 1e-30) / (shares @ decided + 1e-30)
    ratios /= 1 + 2 * term.luck / max(term.freedom, 1)
    term.variances = np.clip(term.variances * np.clip(ratios, 0.03, 30), *VARIANCES)
