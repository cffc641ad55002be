"""The model that a pipeline is searched through, and the gradients that it gives the pipeline."""

from collections.abc import Iterable, Sequence

import attrs
import numpy as np
import torch
from torch import Tensor, nn

from prepkit_core import Array, Target


class Adam:
    """torch.optim imports the compiler stack, which takes longer than a whole search."""

    def __init__(self, parameters: Iterable[Tensor], rate: float, decay: float = 0.0) -> None:
        self.parameters, self.rate, self.decay, self.steps = list(parameters), rate, decay, 0
        self.means = [torch.zeros_like(parameter) for parameter in self.parameters]
        self.squares = [torch.zeros_like(parameter) for parameter in self.parameters]

    @torch.no_grad()
    def step(self, gradients: Sequence[Tensor | None], pace: float = 1.0) -> None:
        self.steps += 1
        size = pace * self.rate * (1 - 0.99**self.steps) ** 0.5 / (1 - 0.9**self.steps)
        for parameter, gradient, mean, square in zip(
            self.parameters, gradients, self.means, self.squares, strict=True
        ):
            if gradient is None:
                continue
            if self.decay and parameter.ndim > 1:
                gradient = gradient.add(parameter, alpha=self.decay)
            mean.lerp_(gradient, 0.1)
            square.mul_(0.99).addcmul_(gradient, gradient, value=0.01)
            parameter.addcdiv_(mean, square.sqrt().add_(1e-8), value=-size)


@attrs.frozen(eq=False)
class Loss:
    """The weighted mean loss of a model's outputs on some rows. A number is standardized."""

    aims: Tensor
    weights: Tensor | None
    n_classes: int
    shift: float = 0.0
    unit: float = 1.0

    @classmethod
    def of(cls, target: Target, weights: Array | None, device: str = "cpu") -> Loss:
        target, shift, unit = target.standardized()
        aims = torch.tensor(target.values, dtype=None if target.n_classes else torch.float32)
        scaled = (
            None if weights is None else torch.tensor(weights / weights.mean()).float().to(device)
        )
        return cls(aims.to(device), scaled, target.n_classes, shift, unit)

    def __call__(self, outputs: Tensor, rows: Tensor) -> Tensor:
        aims, outputs = self.aims[rows], outputs.reshape(len(rows), -1)
        if not self.n_classes:
            losses = 0.5 * (outputs[:, 0] - aims) ** 2
        elif outputs.shape[1] == 1:
            losses = nn.functional.binary_cross_entropy_with_logits(
                outputs[:, 0], aims.to(outputs.dtype), reduction="none"
            )
        else:
            # Classes first: torch's softmax is several times slower along a short last axis.
            losses = -outputs.T.contiguous().log_softmax(0).gather(0, aims[None])[0]
        return (losses if self.weights is None else losses * self.weights[rows]).mean()


def layers(sizes: Sequence[int], seed: int) -> nn.Sequential:
    """A ReLU network, or a linear model that starts at zero. Leaves torch's own seed alone."""
    rng = np.random.default_rng(seed)
    modules: list[nn.Module] = []
    with torch.random.fork_rng(devices=[]):
        for inputs, outputs in zip(sizes, sizes[1:], strict=False):  # noqa: RUF007
            layer = nn.Linear(inputs, outputs)
            reach = (6 / (inputs + outputs)) ** 0.5 if len(sizes) > 2 else 0.0
            for parameter in layer.parameters():
                parameter.data = torch.tensor(rng.uniform(-reach, reach, parameter.shape)).float()
            modules += [layer, nn.ReLU()]
    return nn.Sequential(*modules[:-1])


Batch = tuple[Tensor, Tensor]
"""Features, and the rows that they belong to."""


class Learner:
    def __init__(self, module: nn.Module, loss: Loss, rate: float, decay: float) -> None:
        self.module, self.loss = module, loss
        self.weights = [weight for weight in module.parameters() if weight.requires_grad]
        self.optimizer = Adam(self.weights, rate, decay)

    def loss_on(self, batch: Batch) -> Tensor:
        return self.loss(self.module(batch[0]), batch[1])

    def train(self, batch: Batch, pace: float = 1.0) -> None:
        self.optimizer.step(
            self._weight_gradients(self.loss_on((batch[0].detach(), batch[1]))), pace
        )

    def look_ahead(
        self, train: Batch, validation: Batch, rate: float, nudge: float = 0.01
    ) -> tuple[Tensor, Tensor]:
        """Equations 9 to 11: gradients of the validation loss after one more training step.

        They are taken with respect to the training and the validation features, so that one
        backward pass through the pipeline finishes the chain rule.
        """
        saved = [weight.detach().clone() for weight in self.weights]
        self._move(
            saved, self._weight_gradients(self.loss_on((train[0].detach(), train[1]))), -rate
        )
        features = validation[0].detach().requires_grad_()
        loss = self.loss_on((features, validation[1]))
        direct, *direction = torch.autograd.grad(
            loss, [features, *self.weights], materialize_grads=True
        )
        epsilon = nudge / (float(torch.cat([part.ravel() for part in direction]).norm()) + 1e-12)
        sides = []
        for sign in (1, -1):
            self._move(saved, direction, sign * epsilon)
            features = train[0].detach().requires_grad_()
            sides.append(torch.autograd.grad(self.loss_on((features, train[1])), features)[0])
        self._move(saved, direction, 0.0)
        return -rate * (sides[0] - sides[1]) / (2 * epsilon), direct

    def _weight_gradients(self, loss: Tensor) -> Sequence[Tensor]:
        return torch.autograd.grad(loss, self.weights, materialize_grads=True)

    @torch.no_grad()
    def _move(self, start: Sequence[Tensor], direction: Sequence[Tensor], length: float) -> None:
        for weight, origin, step in zip(self.weights, start, direction, strict=True):
            weight.copy_(origin + length * step)
