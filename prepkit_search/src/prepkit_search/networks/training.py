"""Training a network with nothing to tune.

It learns at a steady rate while a running average of its weights improves on rows that it does
not see. From the best average, it then settles on all rows at a falling rate.
"""

import copy
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn

from prepkit_core import Array, Clock, PrepkitError, Training
from prepkit_search.engine.learner import Loss
from prepkit_search.networks.soap import Soap

RATE = 0.015
DECAY_ROWS = 1_800
"""Weight decay is this number divided by the rows."""
MAX_DECAY = 0.3
BATCHES = 64, 512
MAX_STEPS = 3_000
ROUGH_STEPS = 150
ROUGH_EPOCHS = 6
WATCHED_SHARE = 0.15
WATCHED_ROWS = 4_000
PATIENCE = 8
SETTLING_SHARE = 0.4


def train(module: nn.Module, features: Array, training: Training) -> Loss:
    """Changes the module's weights. The loss tells how a number target was standardized."""
    trainer = Trainer(module, features, training)
    everything = trainer.rng.permutation(len(features))
    watched = min(int(WATCHED_SHARE * len(features)), WATCHED_ROWS)
    if training.rough or watched < 5:
        steps = min(ROUGH_STEPS, max(ROUGH_EPOCHS * len(features) // trainer.batch, 50))
    else:
        seen, unseen = everything[watched:], everything[:watched]
        steps = round(SETTLING_SHARE * trainer.explore(seen, unseen, training.clock.share(0.7)))
    trainer.settle(everything, steps, training.clock)
    module.eval()
    return trainer.loss


class Trainer:
    def __init__(self, module: nn.Module, features: Array, training: Training) -> None:
        self.module = module.train()
        self.weights = [weight for weight in module.parameters() if weight.requires_grad]
        self.features = torch.from_numpy(np.ascontiguousarray(features, np.float32))
        self.loss = Loss.of(training.target, training.weights)
        self.rng = np.random.default_rng(training.seed)
        self.batch = int(np.clip(len(features) // 12, *BATCHES))
        decay = min(DECAY_ROWS / len(features), MAX_DECAY)
        self.optimizers = [Soap(weight, decay) for weight in self.weights]

    def explore(self, seen: Array, unseen: Array, clock: Clock) -> int:
        """Leaves the module at its best average, and returns the steps that this took."""
        average, rows = copy.deepcopy(self.module).eval(), torch.as_tensor(unseen)
        pairs = list(
            zip(average.state_dict().values(), self.module.state_dict().values(), strict=True)
        )
        best, best_step, best_state = np.inf, 0, None
        interval = int(np.clip(len(seen) // self.batch, 10, 50))
        for step, batch in zip(range(1, MAX_STEPS + 1), self._batches(seen), strict=False):
            self._step(batch, RATE * min(step / 20, 1))
            if step % 2 == 0:
                for mean, current in pairs:
                    if mean.is_floating_point():
                        mean.lerp_(current, max(20 / (step + 18), 0.01))
            expired = clock.expired()
            if step % interval == 0 or expired:
                with torch.no_grad():
                    loss = float(self.loss(average(self.features[rows]), rows))
                if loss < best:
                    best, best_step, best_state = loss, step, copy.deepcopy(average.state_dict())
                if expired or step > 1.3 * best_step + PATIENCE * interval:
                    break
        if best_state is not None:
            self.module.load_state_dict(best_state)
        return best_step

    def settle(self, rows: Array, steps: int, clock: Clock) -> None:
        for step, batch in zip(range(steps), self._batches(rows), strict=False):
            self._step(batch, RATE * min((step + 1) / 5, 1) * (1 - step / steps))
            if clock.expired():
                break

    def _step(self, rows: Tensor, rate: float) -> None:
        loss = self.loss(self.module(self.features.index_select(0, rows)), rows)
        if not loss.isfinite():
            raise PrepkitError("The network's loss is not a finite number, so it cannot learn.")
        gradients = torch.autograd.grad(loss, self.weights, materialize_grads=True)
        for optimizer, gradient in zip(self.optimizers, gradients, strict=True):
            optimizer.step(gradient, rate)

    def _batches(self, rows: Array) -> Iterator[Tensor]:
        while True:
            shuffled = torch.as_tensor(self.rng.permutation(rows))
            yield from shuffled.tensor_split(max(len(rows) // self.batch, 1))
