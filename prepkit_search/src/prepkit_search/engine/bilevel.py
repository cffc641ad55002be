"""The bi-level loop: models learn on training rows while the pipeline learns on validation rows."""

import os
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from prepkit_core import IDENTITY, Plan, Task, Trial, output_count
from prepkit_search.candidates import Candidates
from prepkit_search.engine.features import ChoiceFeatures, LaneFeatures
from prepkit_search.engine.learner import Adam, Batch, Learner, Loss, layers
from prepkit_search.engine.relaxation import Refresh, Relaxation
from prepkit_search.parameters import EngineParameters
from prepkit_search.sketch import Sketch
from prepkit_search.tidying import tidy_pipeline


def E(k, d):
    return type(d)(os.environ.get(k, d))


BATCH = E("BATCH", 512)
PIPELINE_RATE = E("PR", 0.15)
LINEAR_RATE = E("LR", 0.1)
NETWORK_RATE = 0.01
LOOK_AHEAD_RATE = 0.5
WARM_UP_STEPS = 15
REFIT_EVERY = E("RF", 12)
EVALUATE_EVERY = E("EV", 3)
MONITOR_ROWS = 2_000
PATIENCE = 3
# The share of the loss that dropping second operators may cost, over all lanes together.
SIMPLICITY_BUDGET = E("SB", 0.005)


class BilevelSearch:
    def __init__(
        self, task: Task, candidates: Candidates, parameters: EngineParameters, flexible: bool
    ) -> None:
        self.task, self.candidates, self.parameters = task, candidates, parameters
        self.rng = np.random.default_rng(task.seed)
        self.history: list[Trial] = []
        self.details: dict[str, Any] = {}
        self.steps_done = 0
        fitter, device = task.fitter(), parameters.device
        # Flex mixes raw with normalized values, so it starts from a common range.
        common_range = task.registry.operator("min-max") if flexible else IDENTITY
        self.relaxation = self.lanes = None
        self.start = common_range
        if candidates.lanes:
            variants = [
                np.array([fitter.column(v) for v in lane.variants]) for lane in candidates.lanes
            ]
            if flexible:
                states = [
                    fitter(lane.variants[0].then(common_range)).state for lane in candidates.lanes
                ]
                variants = [
                    common_range.transform(s, v) for s, v in zip(states, variants, strict=True)
                ]
            sketch = Sketch.of(
                np.array([values[0, fitter.train] for values in variants]), parameters.knots
            )
            self.relaxation = Relaxation(
                parameters.ordered(task.space.free),
                sketch,
                flexible=flexible,
                shared=parameters.shared,
                seed=task.seed,
                device=device,
            )
            self.lanes = LaneFeatures(variants, sketch, device)
        self.choices = ChoiceFeatures(
            candidates.choices, lambda node: fitter(node).values, len(task.rows), device
        )
        self.loss = Loss.of(task.rows.target, task.rows.weights, device)
        self.learners = [self._learner(len(train)) for train, _ in task.splits]
        share = MONITOR_ROWS // len(task.splits) + 1
        self.monitored = [self._draw(scored, share) for _, scored in task.splits]

    def run(self) -> Plan:
        parameters, relaxation = self.parameters, self.relaxation
        table = self._table("fit").detach()
        for learner, (train, _) in zip(self.learners, self.task.splits, strict=True):
            for _ in range(WARM_UP_STEPS):
                learner.train(self._batch(table, self._draw(train, BATCH)))
        self._descend("relaxed", E("S1", 0.45))
        if relaxation is not None and relaxation.steps:
            self.details = self._probabilities(relaxation)
            if relaxation.flexible and parameters.max_operators == 1:
                relaxation.harden_order()
                self._descend("ordered", 0.15)
            for keep, share in (
                (parameters.max_operators + 3, 0.15),
                (parameters.max_operators + 1, 0.15),
                (parameters.max_operators, 0.25),
            ):
                relaxation.prune(keep)
                self._descend(f"{keep} per step", share, settle=keep == parameters.max_operators)
            self._simplify(relaxation)
        return self._plan()

    def _learner(self, rows: int) -> Learner:
        width = len(self.candidates.lanes) + self.choices.values.shape[1]
        outputs = output_count(self.task.rows.target)
        model = self.task.model
        build: Callable[[int, int, int], nn.Module] | None = getattr(model, "build", None)
        if model.family == "linear":
            module, rate = layers([width, outputs], self.task.seed), LINEAR_RATE
        else:
            module = (
                build(width, outputs, self.task.seed)
                if build
                else layers([width, 64, outputs], self.task.seed)
            )
            rate = NETWORK_RATE
        return Learner(
            module.to(self.parameters.device), self.loss, rate, decay=E("WD", 0.3) / rows
        )

    def _descend(self, stage: str, share: float, settle: bool = False) -> None:
        """Alternate the two updates, until the steps are spent or the validation loss stalls."""
        logits = [self.choices.logits]
        if self.relaxation is not None and self.lanes is not None:
            logits += [self.lanes.logits, *self.relaxation.parameters()]
        optimizer = Adam(logits, PIPELINE_RATE)
        steps = round(share * self.parameters.steps)
        best, best_logits, stalled = np.inf, logits, 0
        for step in range(steps + 1):
            last = step == steps or self.task.clock.expired()
            refit = last or step % REFIT_EVERY == 0
            table = self._table("fit" if refit else "none" if step % EVALUATE_EVERY else "evaluate")
            if refit:
                loss = self.validation_loss(table)
                self.history.append(Trial(stage, self.steps_done, loss))
                self.task.progress(
                    "searching pipelines", min(self.steps_done / self.parameters.steps, 1)
                )
                stalled = 0 if loss < best * (1 - 1e-3) else stalled + 1
                if loss < best:
                    best, best_logits = loss, [tensor.detach().clone() for tensor in logits]
                if last or stalled >= PATIENCE:
                    break
            self._update(table, optimizer, pace=1 - 0.8 * step / steps if settle else 1.0)
        if loss > best * 1.02:
            for tensor, saved in zip(logits, best_logits, strict=True):
                tensor.data = saved
            self._table("fit")

    def _update(self, table: Tensor, optimizer: Adam, pace: float) -> None:
        split = self.steps_done % len(self.learners)
        learner, (train_rows, scored_rows) = self.learners[split], self.task.splits[split]
        self.steps_done += 1
        second_order = self.parameters.second_order
        with torch.set_grad_enabled(second_order):
            train = self._batch(table, self._draw(train_rows, BATCH))
        learner.train(train, pace)
        outer = self._batch(
            table, self._draw(scored_rows if self.parameters.bilevel else train_rows, BATCH)
        )
        if second_order:
            slopes = learner.look_ahead(train, outer, LOOK_AHEAD_RATE)
            objective = (train[0] * slopes[0]).sum() + (outer[0] * slopes[1]).sum()
        else:
            objective = learner.loss_on(outer)
        optimizer.step(
            torch.autograd.grad(objective, optimizer.parameters, allow_unused=True), pace
        )

    def _table(self, refresh: Refresh) -> Tensor:
        return torch.empty(0) if self.relaxation is None else self.relaxation.table(refresh).float()

    def _draw(self, rows: Any, size: int) -> Tensor:
        chosen = rows if len(rows) <= size else rows[self.rng.integers(len(rows), size=size)]
        return torch.as_tensor(chosen, device=self.parameters.device)

    def _batch(self, table: Tensor, rows: Tensor) -> Batch:
        parts = [] if self.lanes is None else [self.lanes(table, rows)]
        if not parts or self.choices.values.shape[1]:
            parts.append(self.choices(rows))
        return (parts[0] if len(parts) == 1 else torch.cat(parts, dim=1)), rows

    @torch.no_grad()
    def validation_loss(self, table: Tensor) -> float:
        pairs = zip(self.learners, self.monitored, strict=True)
        return float(
            np.mean([float(learner.loss_on(self._batch(table, rows))) for learner, rows in pairs])
        )

    def _simplify(self, relaxation: Relaxation) -> None:
        """Go down to one operator wherever the loss would hardly notice."""
        table = self._table("fit").detach()
        features, rows = self._batch(table, self.monitored[0])
        features = features.detach().requires_grad_()
        loss = self.learners[0].loss_on((features, rows))
        slopes = torch.autograd.grad(loss, features)[0][:, : relaxation.lanes] * len(rows)
        allowance = SIMPLICITY_BUDGET * loss.item() / relaxation.lanes
        for place in range(len(relaxation.steps)):
            before = relaxation.step_logits, [step.live for step in relaxation.steps]
            relaxation.prune(1, places=[place])
            moved = (self._batch(self._table("fit"), rows)[0] - features).detach()[
                :, : relaxation.lanes
            ]
            # The second-order cost, with the squared slope standing in for the curvature.
            harmless = (0.5 * (slopes * moved) ** 2).mean(0).cpu().numpy() <= allowance
            relaxation.step_logits = before[0]
            relaxation.prune(
                1,
                lanes=harmless | False
                if not self.parameters.shared
                else np.full(len(harmless), harmless.all()),
                places=[place],
            )
        self.history.append(
            Trial("simplified", self.steps_done, self.validation_loss(self._table("fit")))
        )

    def _probabilities(self, relaxation: Relaxation) -> dict[str, Any]:
        names = [lane.name for lane in self.candidates.lanes]

        def by_lane(values: Tensor) -> dict[str, Any]:
            rounded = (
                values.detach()
                .expand(*values.shape[:-1], len(names))
                .movedim(-1, 0)
                .cpu()
                .numpy()
                .round(3)
            )
            return dict(zip(names, rounded.tolist(), strict=True))

        details: dict[str, Any] = {
            "operators": [
                {
                    "type": t.name,
                    "choices": [op.name for op in t.choices],
                    "columns": by_lane(logits.softmax(0)),
                }
                for t, logits in zip(relaxation.types, relaxation.operator_logits, strict=True)
            ]
        }
        if relaxation.flexible:
            details["order"] = {
                "types": [t.name for t in relaxation.types],
                "columns": by_lane(relaxation.order()),
            }
        return details

    def _plan(self) -> Plan:
        plan: Plan = {}
        if self.relaxation is not None and self.lanes is not None:
            chosen = dict(zip(self.lanes.mixed, self.lanes.logits.argmax(1).tolist(), strict=True))
            for number, (lane, mixtures) in enumerate(
                zip(self.candidates.lanes, self.relaxation.mixtures(), strict=True)
            ):
                source = lane.variants[chosen.get(number, 0)]
                plan[lane.name] = tidy_pipeline(self.task, source, [[(1.0, self.start)], *mixtures])
        for choice, place in zip(
            self.candidates.choices, self.choices.logits.argmax(1).tolist(), strict=True
        ):
            if (option := choice.options[place]) is not None:
                plan[choice.name] = option
        return plan
