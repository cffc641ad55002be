"""The stand-in of `auto`: each feature has a learned shape, and the shapes add up."""

from collections.abc import Sequence

import numpy as np

from prepkit_core import CURVE, Node, Operator, Part, Shaping, Term, knots_for
from prepkit_fe.standins.base import StandIn
from prepkit_fe.standins.residuals import Residuals
from prepkit_fe.workbench import Workbench

# A term's evidence is too low if it leaves almost no doubt about its rows, so then it is measured.
DOUBTFUL_EVIDENCE, STEEP_LOGITS = 20, 3
# A curve that may be noise would look like a find when tested on the same rows.
SURE_EVIDENCE = 15
SHORT_FORMULA = 40


class AdditiveStandIn(StandIn):
    def __init__(self, bench: Workbench) -> None:
        self.shaping, self.knots = Shaping(bench.task), knots_for(len(bench.train))
        self.model = self.shaping.model
        self.model.train = bench.train
        self.parts: dict[Node, Part] = {}
        # Without a marker, the effect of a gap would be a spike in the curve, at the fill value.
        markers = [node for node in bench.variants if node.operator.name == "is-missing"]
        super().__init__(bench, [*bench.originals, *markers])
        self.checks = len(bench.check) > 0

    def fit(self, features: Sequence[Node]) -> None:
        self.features = list(features)
        rounds = 3 if self.parts else 4
        self.shaping.remove(*(self.parts.pop(node) for node in set(self.parts) - set(features)))
        for node in features:
            if node not in self.parts:
                self.parts[node] = Part("", node, self.knots)
                self.shaping.add(self.parts[node])
                self.term(node).luck = self.luck.get(node, 0.0)
        self.shaping.fit(rounds, steps=4)
        self.predicted = self.model.predict(self.bench.train)
        self.residuals = Residuals.of(self.predicted, self.rows)
        self.worth = {node: self.term(node).evidence for node in self.parts}
        steep = [
            part
            for node, part in self.parts.items()
            if self.worth[node] < DOUBTFUL_EVIDENCE
            and np.ptp(self.term(node).heights) > STEEP_LOGITS
        ]
        for part, gain in self.model.gains(steep, self.bench.train).items():
            surplus = gain - 2 * self.term(part.node).freedom
            self.worth[part.node] = max(self.worth[part.node], surplus)

    def checked_loss(self) -> float:
        if not self.checks:
            return self.loss()
        rows = self.task.rows.only().take(self.bench.check)
        return self.mean_loss(self.model.predict(self.bench.check), rows)

    def term(self, node: Node) -> Term:
        return self.model.terms[self.parts[node]]

    def curve(self, node: Node, output: int) -> Node:
        """What a feature adds to one of the model's outputs."""
        term = self.term(node)
        assert term.knots is not None
        return node.then(CURVE, x=term.knots.tolist(), y=term.heights[:, output].tolist())

    def shaped(self, most: int) -> dict[Node, Node]:
        shaped: dict[Node, Node] = {}
        for node in self.ranked():
            term = self.term(node)
            if len(shaped) < most and term.knots is not None and self.worth[node] > SURE_EVIDENCE:
                output = int((term.mass @ term.heights**2).argmax())
                heights, line = term.heights[:, output], term.basis[:, 0]
                bent = (heights @ line) ** 2 < 0.94 * (heights @ heights) * (line @ line)
                if bent and len(term.knots) > 2 and self.bench.length(node) < SHORT_FORMULA:
                    shaped[self.curve(node, output)] = node
        return shaped

    def worth_trying(self, operators: Sequence[Operator]) -> list[Operator]:
        """A learned shape does all that a built-in function of one number can."""
        return [
            op for op in operators if len(op.accepts) > 1 or not self.task.registry.is_built_in(op)
        ]
