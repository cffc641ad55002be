"""Running the engine a few times, and keeping what the end model likes best."""

import functools
from typing import TYPE_CHECKING, Any

import attrs

from prepkit_core import Evaluation, Plan, Task, Trial
from prepkit_search.parameters import EngineParameters
from prepkit_search.selection import best_of

if TYPE_CHECKING:
    from prepkit_search.engine.schedule import Engine


@attrs.frozen
class Outcome:
    plan: Plan
    history: list[Trial]
    details: dict[str, Any]


def best_descent(
    task: Task, parameters: EngineParameters, fixed: Plan, restarts: int
) -> tuple[Outcome, Evaluation]:
    clock = task.clock.share(0.7)

    @functools.cache
    def engine() -> Engine:
        """Neither it nor torch is needed where a checkpoint holds every descent."""
        from prepkit_search.engine.schedule import Engine

        return Engine(attrs.evolve(task, clock=clock), parameters)

    def descent(attempt: int) -> Outcome:
        return Outcome(
            *task.remembered("descent", lambda: engine().search(attempt), parameters, attempt)
        )

    outcomes, evaluations = [], []
    for attempt in range(restarts):
        outcomes.append(descent(attempt))
        evaluations.append(task.evaluate((outcomes[-1].plan | fixed).values()))
        if clock.expired():
            break
    best = best_of(task, evaluations)
    return outcomes[best], evaluations[best]
