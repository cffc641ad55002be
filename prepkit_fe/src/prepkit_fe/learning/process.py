"""CAFEM's decision process: from one feature, generate another, or drop it and go back."""

from collections import Counter
from collections.abc import Sequence

import attrs
import numpy as np

from prepkit_core import Array, Node, Operator
from prepkit_fe.learning.describing import OWN_SIZE, PARTNER_SIZE, Describer
from prepkit_fe.learning.judges import Judge

DROP = "(drop)"
HISTORY = 5
MAX_DEPTH = 5
MAX_OPERATORS = 7
MAX_PARTNERS = 100
STEPS = 15
SHARED_SIZE = OWN_SIZE + 3 + PARTNER_SIZE
SIZE_PER_ACTION = HISTORY + 4


@attrs.frozen(eq=False)
class State:
    """Row 0 describes the feature alone; each other row adds one partner."""

    rows: Array
    allowed: Array
    """Rows by actions."""


class Process:
    """Action 0 drops. Action k applies operator k - 1."""

    def __init__(
        self, judge: Judge, operators: Sequence[Operator], max_columns: int, seed: int
    ) -> None:
        self.judge, self.bench, self.graph = judge, judge.bench, judge.graph
        self.operators, self.max_columns = list(operators), max_columns
        self.actions = [DROP, *(operator.name for operator in operators)]
        self.arities = np.array([0, *(len(operator.accepts) for operator in operators)])
        self.order = 2
        """The most inputs that an operator may take for now."""
        self.rng = np.random.default_rng(seed)
        self._rewards, self._taken = np.zeros((2, len(self.actions)))
        self._refresh()

    def commit(self) -> None:
        before = self.judge.stand_in.features
        self.judge.commit()
        if self.judge.stand_in.features is not before:
            self._refresh()

    def start(self, root: Node) -> State:
        self.path, self._score = [root], 0.0
        self._history: list[int] = []
        return self._state()

    def step(self, row: int, action: int) -> tuple[float, State | None]:
        """The reward, and the next state unless the episode is over."""
        current = self.path[-1]
        if action:
            partner = int(self._offered[row - 1]) if row else -1
            others = [self.roots[partner]] if row else []
            self.path.append(self.graph.grow(current.then(self.operators[action - 1], *others)))
            self._tried.setdefault(current, []).append((partner, action))
        else:
            self.path.pop()
        if self.path:
            score = self.judge.with_added(self.path[1:])
        else:
            score = self.judge.without(self.bench.operands.get(current, current))
        reward, self._score = score - self._score, score
        self._history.append(action)
        self._rewards[action] += reward
        self._taken[action] += 1
        return reward, self._state() if self.path and len(self._history) < STEPS else None

    def _refresh(self) -> None:
        stand_in, operands = self.judge.stand_in, self.bench.operands
        self.roots = sorted(
            [*operands, *(node for node in stand_in.constructed() if node not in operands)],
            key=lambda node: -stand_in.worth.get(operands.get(node) or node, 0.0),
        )
        """Where episodes start, the most useful first. They are also the partners."""
        self._describer = Describer(stand_in, self.roots)
        self._sources = [set(node.sources) for node in self.roots]
        self._sizes = np.array([self.graph.size(node) for node in self.roots])
        self._depths = np.array([self.graph.depth(node) for node in self.roots])
        self._tried: dict[Node, list[tuple[int, int]]] = {}

    def _state(self) -> State:
        node, graph = self.path[-1], self.graph
        self._offered = self._partners(node)
        history = np.zeros((HISTORY, len(self.actions)))
        recent = self._history[::-1][:HISTORY]
        history[np.arange(len(recent)), recent] = 1
        by_action = [
            *history,
            self._by_action(graph.uses) / len(graph),
            np.log1p(self._by_action(graph.offspring(node))) / 3,
            self._by_action(graph.lineage(node)),
            self._rewards / (self._taken + 1),
        ]
        straight = self.bench.task.model.family == "linear"
        rows = np.zeros(
            (len(self._offered) + 1, SHARED_SIZE + SIZE_PER_ACTION * len(self.actions)), np.float32
        )
        rows[:, :OWN_SIZE] = self._describer.own(node)
        rows[:, OWN_SIZE : OWN_SIZE + 3] = (len(self.path) - 1) / MAX_DEPTH, self._score, straight
        rows[1:, OWN_SIZE + 3 : SHARED_SIZE] = self._describer.beside(node, self._offered)
        rows[:, SHARED_SIZE:] = np.transpose(by_action).ravel()
        return State(rows, self._allowed(node))

    def _partners(self, node: Node) -> Array:
        drawn = self.rng.permutation(len(self.roots))[: MAX_PARTNERS * (self.order > 1)]
        short = self._sizes[drawn] + self.graph.size(node) < MAX_OPERATORS
        drawn, own = drawn[short & (self._depths[drawn] < MAX_DEPTH)], set(node.sources)
        fitting = [
            place
            for place in drawn.tolist()
            if len(own | self._sources[place]) <= self.max_columns and self.roots[place] is not node
        ]
        return np.array(fitting, int)

    def _allowed(self, node: Node) -> Array:
        """No action that was tried from this feature already, and none on a long formula."""
        allowed = np.zeros((len(self._offered) + 1, len(self.actions)), bool)
        if self.graph.depth(node) < MAX_DEPTH and self.graph.size(node) < MAX_OPERATORS:
            allowed[0], allowed[1:] = self.arities == 1, self.arities == 2
            rows = {partner: row for row, partner in enumerate([-1, *self._offered.tolist()])}
            for partner, action in self._tried.get(node, ()):
                allowed[rows.get(partner, 0), action] = False
        allowed[0, 0] = True
        return allowed

    def _by_action(self, counts: Counter[str]) -> Array:
        return np.array([counts.get(name, 0) for name in self.actions])
