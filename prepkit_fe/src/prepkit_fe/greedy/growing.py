"""Rounds of proposing, choosing, refitting and dropping."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from prepkit_core import Clock, Node, Trial, in_order
from prepkit_fe.greedy.mixed import mixed_candidates
from prepkit_fe.greedy.pairs import pair_candidates
from prepkit_fe.greedy.pool import MAX_LENGTH, Pool
from prepkit_fe.greedy.rules import rule_candidates
from prepkit_fe.greedy.sums import sum_candidates
from prepkit_fe.options import FeatureOptions, combines_numbers
from prepkit_fe.standins import StandIn

MOST_PER_ROUND = 12
# A round leaves a candidate that is this much weaker than its best for the next to judge.
LEAST_SHARE = 0.1
COST_PER_CHARACTER = 0.05
VARIANT_COST = 3.0
# A cost keeps noise out. The more real finds a table has given, the likelier the next is real,
# so the share of its cost that a feature pays to enter, and to stay, falls between these.
ENTRY_SHARES, STAYING_SHARES, FINDS = (0.55, 0.3), (0.35, 0.12), (0, 4)
SIGNAL, SURE_MARGIN, NOISE_SHARE = 25.0, 4.0, 1.25
LUCK_SHARE = 0.3
LEAST_WORTH = 0.5
FEW_COLUMNS = 50


class Growth:
    def __init__(self, stand_in: StandIn, options: FeatureOptions) -> None:
        self.stand_in, self.options, self.bench = stand_in, options, stand_in.bench
        self.task = self.bench.task
        self.rng = np.random.default_rng(self.task.seed)
        self.operators = options.operators(self.task)
        self.costs: dict[Node, float] = {}
        self.history: list[Trial] = []

    def run(self, rounds: int, patience: int, clock: Clock) -> None:
        """With rows to check on, it ends on the features that did best there."""
        stand_in, idle = self.stand_in, 0
        best_loss, best_features = math.inf, stand_in.features
        for done in range(rounds + 1):
            self.history.append(Trial("construction", done, stand_in.checked_loss()))
            if self.history[-1].loss < best_loss or not stand_in.checks:
                best_loss, best_features = self.history[-1].loss, stand_in.features
            elif stand_in.features is not best_features:
                idle = max(idle, (done - int(np.argmin([t.loss for t in self.history]))) // 2)
            if done == rounds or idle >= patience or clock.expired():
                break
            self.task.progress("constructing features", done / rounds)
            idle = 0 if self._round(min(MOST_PER_ROUND, 3 + 3 * done)) else idle + 1
        if stand_in.features is best_features:
            staying = self._staying()
        else:
            stand_in.fit(best_features)
            staying = self._capped(stand_in.ranked())
        if len(staying) < len(stand_in.features):
            stand_in.fit(staying)

    def _round(self, most: int) -> bool:
        """Whether it found anything that lasted through a refit."""
        stand_in, generator = self.stand_in, self.rng.bit_generator
        # The generator's state is stored too, so that a resumed search draws the same numbers.
        added, generator.state = self.task.remembered(
            "round", lambda: self._chosen(most), self.options, stand_in.features, generator.state
        )
        self.costs |= added
        stand_in.luck |= {node: LUCK_SHARE * cost for node, cost in added.items()}
        staying = self._staying()
        if added or len(staying) < len(stand_in.features):
            stand_in.fit([*staying, *added])
        self.bench.release(stand_in.features)
        return bool(set(added) & set(self._staying()))

    def _chosen(self, most: int) -> tuple[dict[Node, float], Mapping[str, Any]]:
        """The candidates to add with their costs, and the generator's state after drawing them."""
        pool = Pool(self.stand_in, self.options, self.rng)
        costs, share = self._candidates(pool), self._share(ENTRY_SHARES)
        # Real finds make more of them likely, but not among columns that have shown nothing.
        worth, columns = self.stand_in.worth, self.task.rows.table.columns
        proven = {name for node in worth if worth[node] > SURE_MARGIN for name in node.sources}
        toll = math.log(1 + len(columns) - len(proven)) * max(1 / share - 1, 0) / 2
        costs = {node: costs[node] + toll * len(set(node.sources) - proven) for node in costs}
        values = {node: pool.column(node) for node in costs}
        prices = {node: share * cost for node, cost in costs.items()}
        added = pool.residuals.select(values, prices, most, LEAST_SHARE)
        return {node: costs[node] for node in added}, self.rng.bit_generator.state

    def _candidates(self, pool: Pool) -> dict[Node, float]:
        bench, options = self.bench, self.options
        single = [*bench.variants, *(node for node in bench.operands if node in bench.originals)]
        costs = dict.fromkeys(pool.promising(single), VARIANT_COST + math.log(len(single)) / 2)
        made: dict[Node, float] = {}
        if options.max_features:
            numeric = [op for op in self.operators if combines_numbers(op) and not op.uses_target]
            made |= pair_candidates(pool, self.stand_in.worth_trying(numeric))
            made |= sum_candidates(pool) | rule_candidates(pool)
            made |= mixed_candidates(pool, [op for op in self.operators if op not in numeric])
        for node, cost in made.items():
            if len(node.sources) <= options.max_columns and bench.length(node) <= MAX_LENGTH:
                costs.setdefault(node, cost + COST_PER_CHARACTER * bench.length(node))
        # Cross-fitted values in one fold echo the others' targets, which doubles their luck.
        return {
            node: cost * (1 + any(part.operator.uses_target for part in in_order([node])))
            for node, cost in costs.items()
            if node not in self.stand_in.worth
        }

    def _share(self, shares: tuple[float, float]) -> float:
        worth = self.stand_in.worth
        finds = sum(worth[n] > self.costs[n] + SURE_MARGIN for n in self.stand_in.constructed())
        if not finds and not self.stand_in.has_signal(SIGNAL):
            return NOISE_SHARE * shares[0] / ENTRY_SHARES[0]
        return float(np.interp(finds, FINDS, shares))

    def _staying(self) -> list[Node]:
        stand_in, share = self.stand_in, self._share(STAYING_SHARES)
        proven = sum(stand_in.worth.get(node, 0) > SURE_MARGIN for node in self.bench.originals)
        # Where few of many columns are sure, the doubtful ones are mostly noise.
        doubt = math.log(max(len(self.bench.originals) / (FEW_COLUMNS + 4 * proven), 1))
        staying = [
            node
            for node in stand_in.ranked()
            if stand_in.worth[node] > LEAST_WORTH + max(share * self.costs.get(node, 0), doubt)
        ]
        inputs = [node for node in stand_in.ranked() if not self.bench.is_made(node)]
        return self._capped(staying) or inputs[:1] or list(self.bench.originals)[:1]

    def _capped(self, ranked: list[Node]) -> list[Node]:
        made = [node for node in ranked if self.bench.is_made(node)]
        too_many = set(made[self.options.max_features :])
        return [node for node in ranked if node not in too_many]
