"""MAML: weights from which one gradient step fits the decision process of any table."""

import functools
import operator
from collections.abc import Callable, Iterator, Sequence

import attrs
import numpy as np
import torch
from torch import Tensor

from prepkit_core import Node, Task
from prepkit_fe.learning.agent import Agent, Batch, Replay, Weights, squared_error
from prepkit_fe.learning.policy import Policy
from prepkit_fe.learning.process import Process
from prepkit_fe.learning.strategies import GraphSearch
from prepkit_fe.learning.walking import episode, in_turn

INNER_RATE = 0.01
TASKS_PER_BATCH = 8
# Only this many of them also play an episode; the others learn from earlier ones.
PLAYING = 3
BUFFER = 400
EPISODES_PER_COMMIT = 12
COMMITS_PER_RESTART = 4

Sample = tuple[Batch, Tensor]
"""Transitions, and the values that their actions should have."""


def adapted_loss(weights: Weights, support: Sample, query: Sample, rate: float) -> Tensor:
    """The loss on `query` after a step on `support`. Its gradient passes through that step."""
    gradients = torch.autograd.grad(squared_error(weights, *support), weights, create_graph=True)
    adapted = [weight - rate * slope for weight, slope in zip(weights, gradients, strict=True)]
    return squared_error(adapted, *query)


class Playground:
    """One table and end model, searched again and again."""

    process: Process
    upkeep: Callable[[], Process] | None
    """Refitting that is due before the next episode. It draws nothing from `rng`."""

    def __init__(self, task: Task, rng: np.random.Generator) -> None:
        self.task, self.rng = task, rng
        self.replay = Replay(rng, BUFFER)
        self._restart()

    def play(self, agent: Agent) -> None:
        self.process.order = 1 if self.rng.random() < 0.1 else 2
        agent.replay = self.replay
        episode(self.process, agent, next(in_turn(self.process, self.visits)), stop=lambda: False)
        self.episodes += 1
        if self.episodes == EPISODES_PER_COMMIT * COMMITS_PER_RESTART:
            self._restart()
        elif self.episodes % EPISODES_PER_COMMIT == 0:
            self.upkeep = functools.partial(_committed, self.process)

    def _restart(self) -> None:
        task = attrs.evolve(self.task, seed=int(self.rng.integers(2**31)), fitters={})
        self.upkeep = functools.partial(GraphSearch(space="paper").process, task)
        self.visits: dict[Node, int] = {}
        self.episodes = 0


def _committed(process: Process) -> Process:
    process.commit()
    return process


def _keep_up(grounds: Sequence[Playground]) -> None:
    """All refitting that is due, as parallel jobs. Episodes depend on each other, and stay here."""
    due = [ground for ground in grounds if ground.upkeep]
    processes = due[0].task.map(operator.call, [(ground.upkeep,) for ground in due])
    for ground, process in zip(due, processes, strict=True):
        ground.process, ground.upkeep = process, None


def meta_train(
    tasks: Sequence[Task], seed: int, iterations: int, start: Policy | None = None
) -> Iterator[Policy]:
    """The policy after each iteration, going on from `start`."""
    first = start.iterations if start else 0
    rng = np.random.default_rng([seed, first])
    grounds = [Playground(task, rng) for task in tasks]
    _keep_up(grounds)
    process = grounds[0].process
    policy = start or Policy.fresh(process.actions, process.arities, seed)
    agent = Agent(policy.weights, seed + first, exploration=1.0)
    agent.learns = False
    for iteration in range(first, iterations):
        losses = []
        for place, drawn in enumerate(rng.integers(len(grounds), size=TASKS_PER_BATCH)):
            ground = grounds[drawn]
            if place < PLAYING or not ground.replay.transitions:
                agent.exploration = max(1 - 2 * iteration / iterations, 0.3)
                if ground.upkeep:
                    _keep_up(grounds)
                ground.play(agent)
            support, query = ground.replay.sample(), ground.replay.sample()
            samples = (support, agent.aims(support)), (query, agent.aims(query))
            losses.append(adapted_loss(agent.weights, *samples, INNER_RATE))
        agent.descend(torch.stack(losses).mean())
        weights = [tensor.detach().numpy().copy() for tensor in agent.weights]
        yield attrs.evolve(policy, weights=weights, iterations=iteration + 1)
