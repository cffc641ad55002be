"""DiffPrep's two strategies."""

from typing import ClassVar

import attrs

from prepkit_core import Found, Task
from prepkit_search.candidates import Candidates
from prepkit_search.parameters import EngineParameters
from prepkit_search.selection import best_or_default, rescaled


@attrs.frozen(kw_only=True)
class Fix(EngineParameters):
    """Learn each column's operators by gradient descent, with the TF types in a fixed order."""

    flexible: ClassVar[bool] = False

    def search(self, task: Task) -> Found:
        from prepkit_search.engine.bilevel import BilevelSearch
        from prepkit_search.engine.runtime import one_thread

        task, fixed = self.narrowed(task)
        plan = task.in_column_order(task.default_plan() | fixed)
        if not task.columns:
            return Found(plan)
        default = plan, task.evaluate(plan.values())
        candidates = Candidates(task)
        with one_thread():
            engine = BilevelSearch(
                attrs.evolve(task, clock=task.clock.share(0.6)), candidates, self, self.flexible
            )
            plan = engine.run()
        plan, evaluation = rescaled(task, plan, fixed)
        found = best_or_default(
            task, default, [(task.in_column_order(plan), evaluation)], engine.history
        )
        return attrs.evolve(found, details=engine.details)


@attrs.frozen(kw_only=True)
class Flex(Fix):
    """Learn each column's operators and their order."""

    flexible: ClassVar[bool] = True
