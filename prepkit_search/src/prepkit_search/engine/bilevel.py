"""The bi-level loop: models learn on training rows, the pipeline on validation rows."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from prepkit_core import Array, Task, Trial, output_count
from prepkit_search.engine.features import Features
from prepkit_search.engine.learner import Adam, Batch, Learner, Loss, layers
from prepkit_search.engine.relaxation import Refresh
from prepkit_search.parameters import EngineParameters

BATCH = 512
PIPELINE_RATE = 0.15
LINEAR_RATE = 0.1
NETWORK_RATE = 0.01
STAND_IN_UNITS = 64
LOOK_AHEAD_RATE = 0.5
PENALTY = 0.3
WARM_UP_STEPS = 15
REFIT_EVERY = 12
EVALUATE_EVERY = 3
MONITOR_ROWS = 2_000
PATIENCE = 3


class BilevelSearch:
    """One model for each of the task's splits, which take turns."""

    def __init__(
        self, task: Task, features: Features, parameters: EngineParameters, seed: int
    ) -> None:
        self.task, self.features, self.parameters = task, features, parameters
        self.rng = np.random.default_rng(seed)
        self.history: list[Trial] = []
        self.steps_done = 0
        self.loss = Loss.of(task.rows.target, task.rows.weights, parameters.device)
        self.learners = [self._learner(len(train), seed) for train, _ in task.splits]
        share = MONITOR_ROWS // len(task.splits) + 1
        self.monitored = [self._draw(scored, share) for _, scored in task.splits]

    def warm_up(self) -> None:
        table = self.features.table("fit").detach()
        for learner, (train, _) in zip(self.learners, self.task.splits, strict=True):
            for _ in range(WARM_UP_STEPS):
                learner.train(self._batch(table, train))

    def descend(self, stage: str, share: float, settle: bool = False) -> None:
        """Alternate the two updates, until the steps are spent or the validation loss stalls."""
        logits = self.features.parameters()
        optimizer = Adam(logits, PIPELINE_RATE)
        steps = round(share * self.parameters.steps)
        best, best_logits, stalled = np.inf, logits, 0
        for step in range(steps + 1):
            last = step == steps or self.task.clock.expired()
            refit = last or step % REFIT_EVERY == 0
            refresh: Refresh = "fit" if refit else "none" if step % EVALUATE_EVERY else "evaluate"
            table = self.features.table(refresh)
            if refit:
                loss = self.record(stage, table)
                stalled = 0 if loss < best * (1 - 1e-3) else stalled + 1
                if loss < best:
                    best, best_logits = loss, [tensor.detach().clone() for tensor in logits]
                if last or stalled >= PATIENCE:
                    break
            self._update(table, optimizer, pace=1 - 0.8 * step / steps if settle else 1.0)
        if loss > best * 1.02:
            for tensor, saved in zip(logits, best_logits, strict=True):
                tensor.data = saved
            self.features.table("fit")

    @torch.no_grad()
    def record(self, stage: str, table: Tensor) -> float:
        """The validation loss, which also goes into the history."""
        losses = [
            float(learner.loss_on((self.features(table, rows), rows)))
            for learner, rows in zip(self.learners, self.monitored, strict=True)
        ]
        self.history.append(Trial(stage, self.steps_done, float(np.mean(losses))))
        self.task.progress("searching pipelines", min(self.steps_done / self.parameters.steps, 1))
        return self.history[-1].loss

    def _learner(self, rows: int, seed: int) -> Learner:
        width, outputs = self.features.width, output_count(self.task.rows.target)
        build: Callable[[int, int, int], nn.Module] | None = getattr(self.task.model, "build", None)
        module: nn.Module
        if self.task.model.family == "linear":
            module, rate = layers([width, outputs], seed), LINEAR_RATE
        elif build:
            module, rate = build(width, outputs, seed), NETWORK_RATE
        else:
            module, rate = layers([width, STAND_IN_UNITS, outputs], seed), NETWORK_RATE
        return Learner(module.to(self.parameters.device), self.loss, rate, decay=PENALTY / rows)

    def _update(self, table: Tensor, optimizer: Adam, pace: float) -> None:
        split = self.steps_done % len(self.learners)
        learner, (train_rows, scored_rows) = self.learners[split], self.task.splits[split]
        self.steps_done += 1
        with torch.set_grad_enabled(self.parameters.second_order):
            train = self._batch(table, train_rows)
        learner.train(train, pace)
        outer = self._batch(table, scored_rows if self.parameters.bilevel else train_rows)
        if self.parameters.second_order:
            slopes = learner.look_ahead(train, outer, LOOK_AHEAD_RATE)
            objective = (train[0] * slopes[0]).sum() + (outer[0] * slopes[1]).sum()
        else:
            objective = learner.loss_on(outer)
        gradients = torch.autograd.grad(objective, optimizer.parameters, allow_unused=True)
        optimizer.step(gradients, pace)

    def _draw(self, rows: Array, size: int) -> Tensor:
        chosen = rows if len(rows) <= size else rows[self.rng.integers(len(rows), size=size)]
        return torch.as_tensor(chosen, device=self.parameters.device)

    def _batch(self, table: Tensor, among: Array) -> Batch:
        rows = self._draw(among, BATCH)
        return self.features(table, rows), rows
