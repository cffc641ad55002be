"""DiffPrep's two strategies."""

from typing import ClassVar

import attrs

from prepkit_core import Found, Task
from prepkit_search.parameters import POSITIVE, EngineParameters
from prepkit_search.selection import best_of, best_or_default, rescaled


@attrs.frozen(kw_only=True)
class Fix(EngineParameters):
    """Learn each column's operators by gradient descent, with the TF types in a fixed order."""

    flexible: ClassVar[bool] = False

    def search(self, task: Task) -> Found:
        from prepkit_search.engine.schedule import Engine

        task, fixed = self.narrowed(task)
        plan = task.in_column_order(task.default_plan() | fixed)
        if not task.columns:
            return Found(plan)
        default = plan, task.evaluate(plan.values())
        clock = task.clock.share(0.6)
        engine = Engine(attrs.evolve(task, clock=clock), self, self.flexible)
        outcomes, evaluations = [], []
        for attempt in range(self.restarts):
            outcomes.append(engine.search(attempt))
            evaluations.append(task.evaluate((outcomes[-1].plan | fixed).values()))
            if clock.expired():
                break
        best = best_of(task, evaluations)
        plan, evaluation = rescaled(task, outcomes[best].plan, fixed, evaluations[best])
        rival = task.in_column_order(plan), evaluation
        changed = len(set(outcomes[best].plan.values()) - set(default[0].values()))
        found = best_or_default(task, default, [rival], outcomes[best].history, changed)
        return attrs.evolve(found, details=outcomes[best].details)


@attrs.frozen(kw_only=True)
class Flex(Fix):
    """Learn each column's operators and their order."""

    restarts: int = attrs.field(default=5, validator=POSITIVE)
    flexible: ClassVar[bool] = True
