"""CAFEM's Random-FeL: the same graph, rewards and budget as `fel`, with no learning."""

import attrs
import numpy as np

from prepkit_fe.learning.process import Process, State
from prepkit_fe.learning.strategies import GraphSearch
from prepkit_fe.learning.walking import Chooser, any_allowed


@attrs.frozen
class AtRandom:
    rng: np.random.Generator

    def choose(self, state: State) -> tuple[int, int]:
        return any_allowed(state, self.rng)

    def observe(self, reward: float, following: State | None) -> None:
        pass


@attrs.frozen(kw_only=True)
class GraphRandom(GraphSearch):
    def chooser(self, process: Process) -> Chooser:
        return AtRandom(np.random.default_rng(process.bench.task.seed))
