"""Double deep Q-learning, with a replay buffer and falling exploration."""

from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.optim.adam import adam

from prepkit_core import Array
from prepkit_fe.learning.process import State
from prepkit_fe.learning.walking import any_allowed

BUFFER = 1_000
BATCH = 32
ADAM: dict[str, Any] = {
    **{"lr": 1e-3, "beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "weight_decay": 0},
    **{"amsgrad": False, "maximize": False, "fused": True},
}
DISCOUNT = 0.5
LEAST_EXPLORATION = 0.15
EXPLORATION_DECAY = 0.95
LEARN_EVERY = 4
COPY_EVERY = 25
# Of a following state's rows, only the likeliest few are stored.
KEPT_ROWS = 3

Weights = Sequence[Tensor]


class Batch(NamedTuple):
    rows: Tensor
    actions: Tensor
    rewards: Tensor
    following: Tensor
    allowed: Tensor
    """All false where the episode ended."""


class Replay:
    def __init__(self, rng: np.random.Generator, size: int = BUFFER) -> None:
        self.transitions: deque[tuple[Array, int, np.float32, Array, Array]] = deque(maxlen=size)
        self.rng = rng

    def sample(self) -> Batch:
        drawn = [self.transitions[i] for i in self.rng.integers(len(self.transitions), size=BATCH)]
        return Batch(*(torch.from_numpy(np.array(part)) for part in zip(*drawn, strict=True)))


def q_values(weights: Weights, rows: Tensor) -> Tensor:
    for place in range(0, len(weights), 2):
        rows = (rows.relu() if place else rows) @ weights[place] + weights[place + 1]
    return rows


def targets(online: Weights, lagging: Weights, batch: Batch, discount: float) -> Tensor:
    """The online network picks the next action, and the lagging one values it."""
    with torch.no_grad():
        choices = q_values(online, batch.following).masked_fill(~batch.allowed, -torch.inf)
        best = choices.flatten(1).argmax(1, keepdim=True)
        future = q_values(lagging, batch.following).flatten(1).gather(1, best)[:, 0]
        return batch.rewards + discount * future * batch.allowed.flatten(1).any(1)


def squared_error(weights: Weights, batch: Batch, aims: Tensor) -> Tensor:
    chosen = q_values(weights, batch.rows).gather(1, batch.actions[:, None])[:, 0]
    return ((chosen - aims) ** 2).mean()


class Agent:
    def __init__(
        self, weights: Sequence[Array], seed: int, exploration: float, discount: float = DISCOUNT
    ) -> None:
        self.weights = [torch.tensor(array, requires_grad=True) for array in weights]
        self.lagging = [tensor.detach().clone() for tensor in self.weights]
        self._moments = [[torch.zeros_like(tensor) for tensor in self.weights] for _ in range(2)]
        self._counts = [torch.zeros(()) for _ in self.weights]
        self.rng = np.random.default_rng(seed)
        self.replay = Replay(self.rng)
        self.exploration, self.discount = exploration, discount
        self.learns = True
        self._steps = self._updates = 0
        self._valued: tuple[State | None, Array] = None, np.empty(0)

    def choose(self, state: State) -> tuple[int, int]:
        if self.rng.random() < self.exploration:
            row, action = any_allowed(state, self.rng)
        else:
            row, action = divmod(int(self._values(state).argmax()), state.allowed.shape[1])
        self._chosen = state, row, action
        return row, action

    @torch.enable_grad()
    def observe(self, reward: float, following: State | None) -> None:
        state, row, action = self._chosen
        if following is None:
            rows, allowed = state.rows[[0] * KEPT_ROWS], state.allowed[[0] * KEPT_ROWS] & False
            self.exploration = max(self.exploration * EXPLORATION_DECAY, LEAST_EXPLORATION)
        else:
            kept = np.resize(np.argsort(-self._values(following).max(axis=1)), KEPT_ROWS)
            rows, allowed = following.rows[kept], following.allowed[kept]
        transition = state.rows[row].copy(), action, np.float32(reward), rows, allowed
        self.replay.transitions.append(transition)
        self._steps += 1
        if self.learns and self._steps >= BATCH and self._steps % LEARN_EVERY == 0:
            batch = self.replay.sample()
            self.descend(squared_error(self.weights, batch, self.aims(batch)))

    def aims(self, batch: Batch) -> Tensor:
        return targets(self.weights, self.lagging, batch, self.discount)

    def descend(self, loss: Tensor) -> None:
        gradients = list(torch.autograd.grad(loss, self.weights))
        means, squares = self._moments
        # The class around this function would import torch's compiler, which takes seconds.
        with torch.no_grad():
            adam(self.weights, gradients, means, squares, [], self._counts, **ADAM)
        self._updates += 1
        if self._updates % COPY_EVERY == 0:
            self.lagging = [tensor.detach().clone() for tensor in self.weights]

    def _values(self, state: State) -> Array:
        if self._valued[0] is not state:
            with torch.no_grad():
                values = q_values(self.weights, torch.from_numpy(state.rows)).numpy()
            self._valued = state, np.where(state.allowed, values, -np.inf)
        return self._valued[1]
