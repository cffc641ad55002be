"""From the soft mixture of everything to pipelines that a person can read."""

from typing import Any

import torch

from prepkit_core import IDENTITY, Plan, Task, Trial
from prepkit_search.candidates import Candidates
from prepkit_search.engine.bilevel import BilevelSearch
from prepkit_search.engine.features import Features
from prepkit_search.engine.relaxation import Relaxation
from prepkit_search.engine.runtime import one_thread
from prepkit_search.parameters import EngineParameters

# The share of the loss that each round of simplifying may cost, over all lanes together.
SIMPLICITY_BUDGET = 0.005


class Engine:
    def __init__(self, task: Task, parameters: EngineParameters) -> None:
        self.task, self.parameters = task, parameters
        self.features = Features(task, Candidates(task, parameters), parameters)

    def search(self, attempt: int) -> tuple[Plan, list[Trial], dict[str, Any]]:
        """One descent from the default pipeline. Attempts differ in their batches."""
        with one_thread():
            self.features.reset()
            relaxation, most = self.features.relaxation, self.parameters.max_operators
            loop = BilevelSearch(
                self.task, self.features, self.parameters, self.task.seed + attempt
            )
            loop.warm_up()
            loop.descend("relaxed", 0.45)
            details = self.features.probabilities()
            if relaxation is not None and relaxation.steps:
                if relaxation.flexible and most == 1:
                    relaxation.harden_order()
                    loop.descend("ordered", 0.15)
                for keep, share in ((most + 3, 0.15), (most + 1, 0.15), (most, 0.25)):
                    relaxation.prune(keep)
                    loop.descend(f"{keep} per step", share, settle=keep == most)
                simplify(loop, relaxation)
            return self.features.plan(), loop.history, details


def simplify(loop: BilevelSearch, relaxation: Relaxation) -> None:
    """Leave a step out, or go down to one operator, wherever the loss would hardly notice."""
    features, rows, lanes = loop.features, loop.monitored[0], relaxation.lanes
    start = features(features.table("fit"), rows).detach().requires_grad_()
    loss = loop.learners[0].loss_on((start, rows))
    slopes = torch.autograd.grad(loss, start)[0][:, :lanes] * len(rows)
    # Fitting a number or two to pure noise gains one unit of loss over all the rows.
    allowance = max(SIMPLICITY_BUDGET * loss.item() / lanes, 1 / len(loop.task.scored))

    for place, step in enumerate(relaxation.steps):
        for skip in (True, False):
            if loop.task.clock.expired() or (skip and IDENTITY not in step.operators):
                continue
            before = relaxation.step_logits[place].detach()
            only = torch.full_like(before, -torch.inf)
            likeliest = before.argmax(0, keepdim=True)
            only.scatter_(
                0, likeliest * 0 + step.operators.index(IDENTITY) if skip else likeliest, 0
            )
            relaxation.set_step(place, only)
            moved = (features(features.table("fit"), rows) - start).detach()[:, :lanes]
            # The second-order cost, with the squared slope standing in for the curvature.
            harmless = (0.5 * (slopes * moved) ** 2).mean(0) <= allowance
            relaxation.set_step(
                place, torch.where(harmless.all() if relaxation.shared else harmless, only, before)
            )
    loop.record("simplified", features.table("fit"))
