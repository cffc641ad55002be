"""DiffPrep's two strategies."""

from typing import ClassVar

import attrs

from prepkit_core import Found, Task
from prepkit_search.for_linear import search_for_linear
from prepkit_search.for_nonlinear import search_for_nonlinear
from prepkit_search.parameters import EngineParameters


@attrs.frozen(kw_only=True)
class Fix(EngineParameters):
    """Learn each column's operators by gradient descent, with the TF types in a fixed order."""

    def search(self, task: Task) -> Found:
        task, fixed = self.narrowed(task)
        if not task.columns:
            return Found(task.in_column_order(fixed))
        search = search_for_linear if task.model.family == "linear" else search_for_nonlinear
        found = search(task, self, fixed)
        return attrs.evolve(found, plan=task.in_column_order(found.plan))


@attrs.frozen(kw_only=True)
class Flex(Fix):
    """Learn each column's operators and their order."""

    flexible: ClassVar[bool] = True
