"""The terms of an additive model as one sparse regression, in the solver's terms."""

from collections.abc import Sequence

import attrs
import numpy as np
from scipy.sparse import csr_array

from prepkit_core.additive.terms import Term
from prepkit_core.arrays import Array
from prepkit_core.models.solver import INTERCEPT_PENALTY, Preconditioner


@attrs.define(eq=False)
class _Batch:
    """Terms of about one size, padded so that they multiply in one call."""

    terms: list[Term]
    cells: slice
    bases: Array
    """Terms by cells by functions, each function scaled to a prior variance of 1."""
    covariances: Array = attrs.Factory(lambda: np.empty(0))
    """Terms by outputs by functions by functions: each term's posterior, were it alone."""
    precisions: Array = attrs.Factory(lambda: np.empty(0))

    def part(self, by_cell: Array) -> Array:
        """Terms by cells by outputs."""
        return by_cell[self.cells].reshape(*self.bases.shape[:2], -1)


class AdditiveDesign:
    """The solver's coefficients are the weights divided by their prior deviations."""

    def __init__(self, terms: Sequence[Term], rows: Array) -> None:
        sizes = [1 << (len(term.basis) - 1).bit_length() for term in terms]
        self.batches: list[_Batch] = []
        self.starts: dict[Term, int] = {}
        self.width = 1
        for size in sorted(set(sizes)):
            alike = [term for term, own in zip(terms, sizes, strict=True) if own == size]
            cells = slice(self.width, self.width + size * len(alike))
            self.starts |= zip(alike, range(cells.start, cells.stop, size), strict=True)
            self.batches.append(_Batch(alike, cells, np.zeros((len(alike), size, size))))
            self.width = cells.stop
        shape = len(terms), len(rows)
        left = np.reshape([self.starts[term] + term.left[rows] for term in terms], shape).T.copy()
        share = np.reshape([term.share[rows] for term in terms], shape).T.copy()
        self._hats = self._sparse(np.hstack([left, left + 1]), np.hstack([1 - share, share]))
        self._overlaps = self._sparse(left, share * (1 - share))
        self.rescale()

    def _sparse(self, cells: Array, values: Array) -> csr_array:
        ends = np.arange(len(cells) + 1, dtype=np.int32) * cells.shape[1]
        parts = np.asarray(values, np.float32).ravel(), np.asarray(cells, np.int32).ravel(), ends
        matrix = csr_array(parts, shape=(len(cells), self.width))
        matrix.eliminate_zeros()
        return matrix

    def rescale(self) -> None:
        """Follow a change of the terms' variances."""
        for batch in self.batches:
            for basis, term in zip(batch.bases, batch.terms, strict=True):
                basis[: len(term.basis), : len(term.basis)] = term.basis * term.deviations

    def forward(self, coefficients: Array) -> Array:
        heights = np.zeros(coefficients.T.shape, np.float32)
        for batch in self.batches:
            batch.part(heights)[:] = batch.bases @ batch.part(coefficients.T)
        raw: Array = np.ascontiguousarray((self._hats @ heights).T)
        return raw + coefficients[:, :1].astype(np.float32)

    def backward(self, residuals: Array) -> Array:
        sums = (self._hats.T @ np.ascontiguousarray(residuals.T)).astype(float)
        sums[0] = residuals.sum(axis=1)
        for batch in self.batches:
            batch.part(sums)[:] = batch.bases.mT @ batch.part(sums)
        gradient: Array = sums.T
        return gradient

    def preconditioner(self, curvature: Array) -> Preconditioner:
        """Exact for one term and the intercept; terms are taken to be independent."""
        by_row = np.ascontiguousarray(curvature.T)
        masses = (self._hats.T @ by_row).astype(float)
        overlaps = (self._overlaps.T @ by_row).astype(float)
        total = curvature.sum(axis=1, dtype=float) + INTERCEPT_PENALTY
        means = np.zeros(masses.shape)
        for batch in self.batches:
            mass, overlap = batch.part(masses).mT, batch.part(overlaps).mT[:, :, :-1]
            mean = mass @ batch.bases / total[:, None]
            batch.part(means)[:] = mean.mT
            centered = batch.bases[:, None] - mean[:, :, None]
            rises = np.diff(batch.bases, axis=1)[:, None]
            hessian = centered.mT @ (mass[..., None] * centered)
            hessian -= rises.mT @ (0.9999 * overlap[..., None] * rises)
            batch.precisions = hessian + np.eye(hessian.shape[-1])
            batch.covariances = np.linalg.inv(batch.precisions)

        def precondition(gradient: Array) -> Array:
            step = np.ascontiguousarray(gradient.T - means * gradient[:, 0])
            for batch in self.batches:
                part = batch.part(step)
                part[:] = (batch.covariances @ part.mT[..., None])[..., 0].mT
            step[0] = gradient[:, 0] / total - (means * step).sum(axis=0)
            return step.T

        return precondition

    def evidence(self, coefficients: Array) -> dict[Term, float]:
        """Laplace's approximation, one term at a time."""
        found: dict[Term, float] = {}
        for batch in self.batches:
            weights = batch.part(coefficients.T).mT[..., None]
            fits = (weights * (batch.precisions @ weights)).sum(axis=(1, 2, 3))
            freedoms = np.linalg.slogdet(batch.precisions)[1].sum(axis=1)
            found |= zip(batch.terms, ((fits - freedoms) / 2).tolist(), strict=True)
        return found

    def decided(self) -> dict[Term, Array]:
        """For each weight, summed over outputs: 1 if the data decides it, 0 if the prior does."""
        return {
            term: np.maximum(1 - covariance.diagonal(0, 1, 2), 0).sum(axis=0)[: len(term.basis)]
            for batch in self.batches
            for term, covariance in zip(batch.terms, batch.covariances, strict=True)
        }
