"""FERL (Khurana et al., 2018): Q-learning on a graph whose nodes are whole sets of features."""

import attrs
import numpy as np

from benchmarks.rivals.expanding import Expanding, applied
from prepkit_core import Array, Found, Node, Operator, Task
from prepkit_fe.confirming import Scores
from prepkit_fe.options import POSITIVE
from prepkit_fe.standins import stand_in_for
from prepkit_fe.workbench import Workbench

LEARNING_RATE = 0.05
DISCOUNT = 0.99
EXPLORATION = 0.15
MAX_DEPTH = 5
MAX_NEW = 50

# None stands for the transformation that selects features.
Transformation = Operator | None


@attrs.frozen(eq=False)
class FeatureSet:
    features: list[Node]
    """The most useful first."""
    score: float
    path: tuple[Transformation, ...] = ()
    gains: tuple[float, float] = (0.0, 0.0)
    """Its own over its parent, and its parent's over the one before."""


Action = tuple[FeatureSet, Transformation]


class Exploration:
    def __init__(self, bench: Workbench, operators: list[Operator], steps: int) -> None:
        self.bench, self.steps, self.rng = bench, steps, np.random.default_rng(bench.task.seed)
        self.stand_in = stand_in_for(bench)
        self.unit = self.stand_in.loss() or 1.0
        self.sets = [FeatureSet(self.stand_in.ranked(), 0.0)]
        self.gains: dict[Transformation, list[float]] = {each: [] for each in [*operators, None]}
        self.open: list[Action] = [(self.sets[0], each) for each in self.gains]

    def describe(self, action: Action) -> Array:
        node, transformation = action
        return np.array(
            [
                1.0,
                node.score,
                np.mean(self.gains[transformation] or [0.0]),
                node.path.count(transformation),
                *node.gains,
                len(node.path) / MAX_DEPTH,
                len(self.sets) / self.steps,
                np.log(len(node.features) / len(self.bench.originals)),
                transformation is None,
            ]
        )

    def take(self, place: int) -> float:
        """The reward: how far the best score of the graph rose."""
        parent, transformation = self.open.pop(place)
        self.stand_in.fit(self._transformed(parent.features, transformation))
        self.bench.release([])
        score, best = 1 - self.stand_in.loss() / self.unit, self.ranked()[0].score
        gain, path = score - parent.score, (*parent.path, transformation)
        self.gains[transformation].append(gain)
        self.sets.append(FeatureSet(self.stand_in.ranked(), score, path, (gain, parent.gains[0])))
        if len(path) < MAX_DEPTH:
            self.open += [(self.sets[-1], each) for each in self.gains]
        return max(score - best, 0.0)

    def ranked(self) -> list[FeatureSet]:
        return sorted(self.sets, key=lambda node: -node.score)

    def _transformed(self, features: list[Node], transformation: Transformation) -> list[Node]:
        if transformation is None:
            return features[: (len(features) + 1) // 2]
        numbers = [n for n in features if n in self.bench.operands or n not in self.bench.originals]
        new = [node for node in applied(transformation, numbers) if node not in features]
        return [*features, *(new[place] for place in self.rng.permutation(len(new))[:MAX_NEW])]


@attrs.frozen(kw_only=True)
class Ferl(Expanding):
    """Each step applies one transformation to all features of a node. Q is linear."""

    steps: int = attrs.field(default=20, validator=POSITIVE)

    def search(self, task: Task) -> Found:
        graph = Exploration(Workbench(task), self.operators(task), self.steps)
        described = np.array([graph.describe(action) for action in graph.open])
        weights = np.zeros(described.shape[1])
        while graph.open and len(graph.sets) <= self.steps:
            values = described @ weights
            eligible = (values == values.max()) | (graph.rng.random() < EXPLORATION)
            place = int(graph.rng.choice(np.flatnonzero(eligible)))
            taken, reward = described[place], graph.take(place)
            described = np.array([graph.describe(action) for action in graph.open])
            future = (described @ weights).max() if graph.open else 0.0
            weights += LEARNING_RATE * (reward + DISCOUNT * future - values[place]) * taken
        return Scores(graph.bench).confirmed([graph.ranked()[0].features], [], task.clock)
