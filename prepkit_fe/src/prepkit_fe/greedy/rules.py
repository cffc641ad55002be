"""Candidates that are threshold rules, and numbers that count only where a rule holds."""

import math

import numpy as np

from prepkit_core import Array, Node
from prepkit_fe.greedy.numerals import shortest_between
from prepkit_fe.greedy.pool import Pool
from prepkit_fe.operators.logic import GATE, RULE

ROWS = 3_000
OPERANDS = 32
CUTS = 11
WALKERS = 48
MOST_CONDITIONS = 4
FINALISTS = 16
GATES = 12
RIDGE = 2.0

Condition = tuple[int, float, bool]
"""A node of the pool, a threshold, and whether the value must be above it."""


class RuleSearch:
    """Many rules improve at once, each by one condition per step, in one matrix product."""

    def __init__(self, pool: Pool) -> None:
        self.pool, rng = pool, pool.rng
        appeal = np.log(pool.appeal) + 2.0 * (np.arange(len(pool.nodes)) < pool.inputs)
        self.members = np.argsort(-(appeal + rng.gumbel(size=len(appeal))))[:OPERANDS]
        values = pool.values[self.members, :ROWS]
        shares = (np.arange(CUTS) + rng.random()) / CUTS
        self.cuts = np.sort(values[:, :500])[:, (shares * min(values.shape[1], 500)).astype(int)]
        self.above = (values[:, None] > self.cuts[:, :, None]).reshape(-1, values.shape[1])
        self.masks = self.above.astype(np.float32)
        self.outputs = pool.outputs(WALKERS)
        residuals = pool.first(ROWS)
        self.slopes = residuals.gradients[self.outputs].astype(np.float32)
        self.masses = residuals.curvatures[self.outputs].astype(np.float32)
        self.rules: dict[frozenset[int], tuple[float, int]] = {}
        self.gates: dict[tuple[frozenset[int], int], float] = {}

    def walk(self) -> None:
        """A condition is a row of `above` or, past their count, the opposite of one."""
        rng, count = self.pool.rng, len(self.above)
        most = min(MOST_CONDITIONS, self.pool.options.max_columns)
        walkers = [[int(first)] for first in rng.integers(2 * count, size=WALKERS)]
        # The first condition was random, so it is the first to be chosen again.
        for kept in [1, 1, 1, 2, 2, 2, 3, 3, 3]:
            walkers = [walker[len(walker) - min(kept, most - 1) :] for walker in walkers]
            inside = np.array([self._holds(walker) for walker in walkers])
            sums, whole = self._sums(self.slopes, inside)
            masses, mass = self._sums(self.masses, inside)
            self._note_gates(walkers, sums, whole, masses, mass)
            sums, masses = np.hstack([sums, whole - sums]), np.hstack([masses, mass - masses])
            rest = 1 - masses / self.masses.sum(axis=1, keepdims=True)
            scores = sums**2 / (np.maximum(masses * rest, 0) + RIDGE)
            for walker, output, row in zip(walkers, self.outputs, scores, strict=True):
                walker.append(int(row.argmax()))
                self.rules[frozenset(walker)] = row.max() / 2 - self.cost(len(walker)), output

    def cost(self, conditions: int) -> float:
        return conditions * math.log(4 * len(self.pool.nodes))

    def candidates(self) -> dict[Node, float]:
        found = {}
        for rule in sorted(self.rules, key=lambda rule: -self.rules[rule][0])[:FINALISTS]:
            if conditions := self._sharpened(self._conditions(rule), self.rules[rule][1]):
                found[self._node(conditions)] = self.cost(len(conditions))
        gates = sorted(self.gates, key=lambda gate: -self.gates[gate])
        for rule, member in gates[:GATES] if self.pool.allows(GATE) else ():
            least = self.pool.values[member].min() - self.pool.scales[member] / 2
            otherwise = shortest_between(least - self.pool.scales[member], least)
            gate = self._node([self._rounded(*each) for each in self._conditions(rule)])
            node = self.pool.nodes[member].then(GATE, gate, otherwise=otherwise)
            found[node] = self.cost(len(rule) + 1)
        return found

    def _holds(self, conditions: list[int]) -> Array:
        holds = np.ones(self.above.shape[1], bool)
        for condition in conditions:
            opposite, row = divmod(condition, len(self.above))
            holds &= ~self.above[row] if opposite else self.above[row]
        return holds

    def _sums(self, by_row: Array, inside: Array) -> tuple[Array, Array]:
        within = by_row * inside
        return within @ self.masks.T, within.sum(axis=1, keepdims=True)

    def _note_gates(
        self, walkers: list[list[int]], sums: Array, whole: Array, masses: Array, mass: Array
    ) -> None:
        def by_bin(above: Array, total: Array) -> Array:
            cut = above.reshape(WALKERS, -1, CUTS)[:, :, 1::2]
            first = np.broadcast_to(total[:, :, None], (*cut.shape[:2], 1))
            return -np.diff(cut, prepend=first, append=0)

        scores = (by_bin(sums, whole) ** 2 / (np.abs(by_bin(masses, mass)) + RIDGE)).sum(axis=2)
        for walker, row in zip(walkers, scores, strict=True):
            if 0 < len(walker) < 3:
                gate = frozenset(walker), int(self.members[row.argmax()])
                self.gates[gate] = row.max() / 2 - self.cost(len(walker))

    def _conditions(self, rule: frozenset[int]) -> list[Condition]:
        places = [divmod(condition, len(self.above)) for condition in sorted(rule)]
        return [
            (int(self.members[row // CUTS]), float(self.cuts.flat[row]), not opposite)
            for opposite, row in places
        ]

    def _sharpened(self, conditions: list[Condition], output: int) -> list[Condition]:
        """Each threshold moved to its best place on all the pool's rows, or dropped."""
        values, residuals = self.pool.values, self.pool.residuals
        slopes, masses = residuals.gradients[output], residuals.curvatures[output]
        done: list[Condition] = []
        for place, (member, _, above) in enumerate(conditions):
            inside = np.ones(len(slopes), bool)
            for other, cut, side in [*done, *conditions[place + 1 :]]:
                inside &= (values[other] > cut) == side
            rows = np.flatnonzero(inside)
            rows = rows[np.argsort(values[member, rows])][:: -1 if above else 1]
            ordered, mass = values[member, rows], np.cumsum(masses[rows])
            scores = np.cumsum(slopes[rows]) ** 2 / (mass * (1 - mass / masses.sum()) + RIDGE)
            scores[:-1] = np.where(ordered[1:] == ordered[:-1], 0, scores[:-1] - self.cost(1))
            if len(rows) and (best := int(scores.argmax())) < len(rows) - 1:
                done.append((member, shortest_between(*sorted(ordered[best : best + 2])), above))
        return done

    def _rounded(self, member: int, cut: float, above: bool) -> Condition:
        values = self.pool.values[member]
        following = values.min(where=values > cut, initial=values.max())
        return member, shortest_between(cut, following), above

    def _node(self, conditions: list[Condition]) -> Node:
        lows, highs = (
            {m: cut for m, cut, side in sorted(conditions, reverse=not above) if side == above}
            for above in (True, False)
        )
        members = sorted({*lows, *highs})
        first, *others = (self.pool.nodes[member] for member in members)
        low, high = [lows.get(m) for m in members], [highs.get(m) for m in members]
        return first.then(RULE, *others, low=low, high=high)


def rule_candidates(pool: Pool) -> dict[Node, float]:
    if not pool.allows(RULE):
        return {}
    search = RuleSearch(pool)
    search.walk()
    return search.candidates()
