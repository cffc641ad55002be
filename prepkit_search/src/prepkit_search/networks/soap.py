"""SOAP (Vyas et al., 2024): Adam, run on the principal axes of each matrix's gradients.

The columns of a table are correlated, which slows plain Adam down many times over.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

MAX_SIDE = 400
"""A longer side of a matrix keeps its own axes: finding others would cost too much."""
TURN_EVERY = 40


class Soap:
    """The optimizer of one tensor. Anything but a matrix gets plain Adam, without decay."""

    def __init__(self, weight: Tensor, decay: float) -> None:
        self.weight, self.steps = weight.detach(), 0
        self.decay = decay if weight.ndim > 1 else 0.0
        self.mean, self.square = torch.zeros_like(weight), torch.zeros_like(weight)
        sides: Sequence[int] = weight.shape if weight.ndim == 2 else ()
        self.spreads = {
            side: weight.new_zeros(size, size)
            for side, size in enumerate(sides)
            if 1 < size <= MAX_SIDE
        }
        self.axes: dict[int, Tensor] = {}

    def step(self, gradient: Tensor, rate: float) -> None:
        if self.spreads and (self.steps < 10 or self.steps % 4 == 0):
            self._watch(gradient)
        self.steps += 1
        turned = self._onto_axes(gradient)
        self.mean.lerp_(turned, 0.1)
        self.square.lerp_(turned * turned, 0.01)
        move = self._off_axes(self.mean / self.square.sqrt().add_(1e-7))
        if self.decay:
            self.weight.mul_(1 - rate * self.decay)
        self.weight.sub_(move, alpha=rate * (1 - 0.99**self.steps) ** 0.5 / (1 - 0.9**self.steps))

    def _watch(self, gradient: Tensor) -> None:
        for side, spread in self.spreads.items():
            along = gradient.T if side else gradient
            spread.addmm_(along, along.T, beta=0.95)
        if self.steps in (0, 8) or self.steps % TURN_EVERY == 0:
            mean = self._off_axes(self.mean)
            self.axes = {
                side: torch.linalg.eigh(spread.double())[1].to(spread.dtype)
                for side, spread in self.spreads.items()
            }
            self.mean = self._onto_axes(mean)
            # Keeps a step bounded where the new axes differ from the old.
            self.square = torch.maximum(self.square, self.mean**2)

    def _onto_axes(self, values: Tensor) -> Tensor:
        for side, axes in self.axes.items():
            values = values @ axes if side else axes.T @ values
        return values

    def _off_axes(self, values: Tensor) -> Tensor:
        for side, axes in self.axes.items():
            values = values @ axes.T if side else axes @ values
        return values
