"""Where rewards come from: a stand-in, or the end model's own cross-validation."""

import math
from collections.abc import Iterator, Sequence

from prepkit_core import Node
from prepkit_fe.confirming import Scores, shortlists
from prepkit_fe.learning.graph import TransformationGraph
from prepkit_fe.standins import stand_in_for
from prepkit_fe.workbench import Workbench

# A feature that adds nothing costs this much, so that dropping it is rewarded.
CLUTTER = 0.02
# A longer formula needs more evidence.
COST_PER_OPERATOR = 0.7
ADDED_PER_COMMIT = 3


class Judge:
    """Scores changes to the committed features, on a scale that is alike for all tables."""

    def __init__(self, bench: Workbench, max_features: int) -> None:
        self.bench, self.max_features = bench, max_features
        self.graph = TransformationGraph([*bench.originals, *bench.operands])
        self.stand_in = stand_in_for(bench)
        self.scores = Scores(bench)
        self.evaluations = 0
        self._evidence: dict[Node, float] = {}

    def with_added(self, path: Sequence[Node]) -> float:
        """Features on one path say much the same, so the best of them counts."""
        best = max(map(self._evidence_of, path), default=0.0)
        return _squashed(max(best, 0)) - CLUTTER * len(path)

    def without(self, feature: Node) -> float:
        return -_squashed(self.stand_in.worth.get(feature, 0.0))

    def commit(self) -> None:
        """Keep the best of what was tried since the last commit. Earlier scores then expire."""
        stand_in = self.stand_in
        made = [node for node in stand_in.constructed() if stand_in.worth[node] > 0]
        bar = 0.5 * math.log(self.evaluations + 1)
        field = sorted(self._evidence, key=lambda node: -self._evidence[node])[:12]
        values = {node: self.bench.values(node) for node in field if node not in stand_in.worth}
        room = min(ADDED_PER_COMMIT, self.max_features - len(made))
        costs = {node: bar + self._cost(node) for node in values}
        if added := stand_in.residuals.select(values, costs, room):
            stand_in.fit([*self.bench.originals, *made, *added])
            self._evidence.clear()
        self.bench.release(stand_in.features)

    def finalists(self) -> Iterator[list[Node]]:
        return shortlists(self.stand_in)

    def loss(self) -> float:
        return self.stand_in.loss()

    def _cost(self, node: Node) -> float:
        return COST_PER_OPERATOR * (self.graph.size(node) - 1)

    def _evidence_of(self, node: Node) -> float:
        if node not in self._evidence:
            self.evaluations += 1
            evidence = self.stand_in.residuals.evidence(self.bench.values(node))
            self._evidence[node] = evidence - self._cost(node)
        return self._evidence[node]


class ExactJudge(Judge):
    """The paper's: each set is cross-validated. The stand-in only describes states."""

    def __init__(self, bench: Workbench, max_features: int) -> None:
        super().__init__(bench, max_features)
        self.features = self.best = list(bench.originals)

    def with_added(self, path: Sequence[Node]) -> float:
        return self._gain([*self.features, *(node for node in path if node not in self.features)])

    def without(self, feature: Node) -> float:
        return self._gain([node for node in self.features if node != feature] or self.features)

    def commit(self) -> None:
        if self.best is not self.features:
            self.features = self.best
            self.stand_in.fit(self.features)
        self.bench.release(self.features)

    def finalists(self) -> Iterator[list[Node]]:
        yield self.best

    def loss(self) -> float:
        return self.scores(self.features).loss

    def _gain(self, features: list[Node]) -> float:
        """In tenths of the score, which suits the agent's learning rate."""
        task = self.bench.task
        score = task.score(self.scores(features))
        self.evaluations = len(self.scores.known)
        allowed = len(set(features) - set(self.bench.originals)) <= self.max_features
        if allowed and score > task.score(self.scores(self.best)):
            self.best = features
        return 10 * (score - task.score(self.scores(self.features)))


def _squashed(gain: float) -> float:
    return math.asinh(gain / 4) / 2
