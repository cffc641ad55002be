"""One round's raw material: some features, on the rows where the model is most wrong."""

import functools
from collections.abc import Sequence

import numpy as np

from prepkit_core import CURVE, Array, Node, Operator, spread, standardized
from prepkit_fe.options import FeatureOptions
from prepkit_fe.standins import StandIn
from prepkit_fe.standins.residuals import Residuals

MAX_ROWS = 8_000
MAX_INPUTS = 300
SURE_INPUTS = SUSPECTED_INPUTS = 100
PAIRED_INPUTS, PAIRED_ROWS = 2_500, 1_500
MAX_MADE = 60
MAX_SHAPED = 12
MAX_LENGTH = 90
MAX_PROMISING, PROMISING_ROWS = 16, 2_400


class Pool:
    """Rows are in the order of a priority sample, so that any first few are a fair sample too."""

    def __init__(self, stand_in: StandIn, options: FeatureOptions, rng: np.random.Generator):
        self.stand_in, self.bench, self.options, self.rng = stand_in, stand_in.bench, options, rng
        mass = stand_in.residuals.curvatures.sum(axis=0)
        self._sizes = np.sqrt(mass) + 0.1 * np.sqrt(mass).mean()
        keys = rng.random(len(mass)) / self._sizes
        order = np.argsort(keys)[: MAX_ROWS + 1]
        self._keys, self.places = np.r_[keys[order], np.inf], order[:MAX_ROWS]
        self.rows = self.bench.train[self.places]
        self._samples: dict[int, Residuals] = {}
        self.residuals = self.first(MAX_ROWS)

        inputs = sorted(self.bench.operands, key=lambda node: -self.worth(node))
        if len(inputs) > MAX_INPUTS:
            inputs = self._likeliest(inputs)
        made = [node for node in stand_in.constructed() if node not in self.bench.operands]
        made = [node for node in made if self.bench.length(node) < MAX_LENGTH - 10][:MAX_MADE]
        shaped = stand_in.shaped(MAX_SHAPED) if self.allows(CURVE) else {}
        self.inputs = len(inputs)
        """The first so many nodes are input columns."""
        self.nodes = [*inputs, *made, *shaped]
        self.values = np.array([self.column(node) for node in self.nodes])
        """Nodes by rows."""
        self.lengths = np.array([self.bench.length(node) for node in self.nodes])
        self.sources = [frozenset(node.sources) for node in self.nodes]
        worths = [self.worth(shaped.get(node, node)) for node in self.nodes]
        self.appeal = (np.argsort(np.argsort(np.negative(worths), kind="stable")) + 5.0) ** -0.8
        self.appeal[self.inputs :] *= 0.5
        self.appeal /= self.appeal.sum()
        """The chance of being drawn."""
        self.one_signed = (self.values.min(axis=1) >= 0) | (self.values.max(axis=1) <= 0)
        self.one_signed[len(inputs) + len(made) :] = False
        head = self.values[:, :1000]
        low, self.centers, high = np.quantile(head, [0.1, 0.5, 0.9], axis=1)
        self.scales = spread(np.where(high > low, (high - low) / 2.5, head.std(1)), self.centers)

    def _likeliest(self, inputs: list[Node]) -> list[Node]:
        """Of a wide table: the useful ones, those that seem to act in pairs, and some at random."""
        sure = [node for node in inputs[:SURE_INPUTS] if self.worth(node) > 0]
        rest = [inputs[len(sure) + at] for at in self.rng.permutation(len(inputs) - len(sure))]
        tested, rows = [*sure, *rest][:PAIRED_INPUTS], self.rows[:PAIRED_ROWS]
        values = np.array([self.bench.fitter.column(node)[rows] for node in tested])
        line = np.tanh(standardized(values, axis=1).astype(np.float32))
        suspicion = self.first(PAIRED_ROWS).product_scores(line, int(self.outputs(1)[0]))
        np.fill_diagonal(suspicion, 0)
        paired = [tested[at] for at in np.argsort(-suspicion.max(axis=1))[:SUSPECTED_INPUTS]]
        return list(dict.fromkeys([*sure, *paired, *rest]))[:MAX_INPUTS]

    def allows(self, *support: Operator) -> bool:
        return all(self.options.allows_support(self.bench.task, op) for op in support)

    def worth(self, node: Node) -> float:
        return self.stand_in.worth.get(self.bench.operands.get(node, node), 0.0)

    def column(self, node: Node) -> Array:
        values: Array = self.bench.fitter.column(node)[self.rows]
        return values

    def chances(self, size: int) -> Array:
        """For each of the first rows, its chance of being among them."""
        places = self.places[:size]
        chances: Array = np.minimum(self._sizes[places] * self._keys[len(places)], 1)
        return chances

    def first(self, size: int) -> Residuals:
        if (size := min(size, len(self.places))) not in self._samples:
            self._samples[size] = self.stand_in.residuals.sampled(
                self.places[:size], self.chances(size)
            )
        return self._samples[size]

    @functools.cached_property
    def scaled(self) -> Array:
        """Centred and scaled, with outliers pulled in."""
        scaled: Array = ((self.values - self.centers[:, None]) / self.scales[:, None]).clip(-5, 5)
        return scaled.astype(np.float32)

    def promising(self, nodes: Sequence[Node]) -> list[Node]:
        """The few that the model lacks and might gain most from."""
        lacking = [node for node in nodes if node not in self.stand_in.worth]
        if len(lacking) <= MAX_PROMISING:
            return lacking
        values = np.array([self.column(node)[:PROMISING_ROWS] for node in lacking])
        scores = self.first(PROMISING_ROWS).screen(values)
        return [lacking[place] for place in np.argsort(-scores)[:MAX_PROMISING]]

    def outputs(self, count: int) -> Array:
        """Some of the model's outputs, more often those with more left to explain."""
        mass = self.residuals.curvatures.sum(axis=1) ** 0.7
        return self.rng.choice(len(mass), count, p=mass / mass.sum())

    def fit_together(self, members: Sequence[int], extra_length: int) -> bool:
        """Whether one readable formula can hold these nodes."""
        sources = frozenset().union(*(self.sources[member] for member in members))
        length = sum(self.lengths[member] for member in members) + extra_length
        return len(sources) <= self.options.max_columns and bool(length <= MAX_LENGTH)
