"""Features as the agent sees them: alone, and as partners of the current one."""

from collections.abc import Sequence

import numpy as np

from prepkit_core import Array, Node, spread
from prepkit_fe.standins import StandIn

BINS = 32
SAMPLE_ROWS = 1_000
OWN_SIZE = 2 * BINS + 5
PARTNER_SIZE = OWN_SIZE + 6


def exqsa(values: Array, upper: Array) -> Array:
    """Two equal-width histograms over one range: of the rows in `upper`, and of the others."""
    width = np.ptp(values) or 1.0
    bins = np.minimum((values - values.min()) / width * BINS, BINS - 1).astype(int)
    counts = np.bincount(bins + BINS * upper, minlength=2 * BINS).reshape(2, BINS)
    shares: Array = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    return shares.ravel()


class Describer:
    """Holds for as long as the stand-in stays as it is."""

    def __init__(self, stand_in: StandIn, partners: Sequence[Node]) -> None:
        self.stand_in, self.bench = stand_in, stand_in.bench
        sample = stand_in.rows.sample(SAMPLE_ROWS, self.bench.task.seed)
        self.rows, target = self.bench.train[sample], stand_in.rows.target.take(sample)
        if target.n_classes:
            self.upper = target.values != np.bincount(target.values).argmax()
        else:
            self.upper = target.values > np.median(target.values)
        self.gradients = stand_in.residuals.gradients[:, sample]
        self.curvatures = stand_in.residuals.curvatures[:, sample]
        self._known: dict[Node, tuple[Array, Array]] = {}
        self._partners, self._columns = map(np.array, zip(*map(self._of, partners), strict=True))
        self._squares = self._columns**2

    def own(self, node: Node) -> Array:
        return self._of(node)[0]

    def beside(self, node: Node, chosen: Array) -> Array:
        """A row for each chosen partner, with what the pair has in common."""
        own, column = self._of(node)
        columns, squares, partners = (
            each[chosen] for each in (self._columns, self._squares, self._partners)
        )
        correlation = columns @ column / len(column)
        # Whether the model's errors follow the product of the two, and so hint at an interaction.
        sums, masses = (
            (self.gradients * column) @ columns.T,
            (self.curvatures * column**2) @ squares.T,
        )
        interaction = np.arcsinh((sums**2 / (masses + 1)).mean(axis=0) / 4)
        alike = -np.log10(1.001 - np.minimum(np.abs(correlation), 1))
        scale_gap = np.abs(partners[:, -1] - own[-1])
        pair = [correlation, alike, interaction, np.sign(sums[0]) * interaction, scale_gap]
        return np.column_stack([partners, *pair, np.ones(len(chosen))])

    def _of(self, node: Node) -> tuple[Array, Array]:
        if node not in self._known:
            values = self.bench.fitter.column(node)[self.rows]
            mean = values.mean()
            unit = spread(values.std(), mean)
            column = ((values - mean) / unit).clip(-4, 4)
            worth = self.stand_in.worth.get(self.bench.operands.get(node, node), 0.0)
            summary = [
                np.arcsinh(worth / 4) / 2,
                np.tanh(column**2 @ column / len(column)),
                values.min() > 0,
                np.tanh(mean / unit / 3),
                np.clip(np.log10(unit) / 3, -2, 2),
            ]
            self._known[node] = np.r_[exqsa(values, self.upper), summary], column
        return self._known[node]
