"""Running the engine a few times, and keeping what the end model likes best."""

from typing import TYPE_CHECKING

import attrs

from prepkit_core import Evaluation, Plan, Task
from prepkit_search.parameters import EngineParameters
from prepkit_search.selection import best_of

if TYPE_CHECKING:
    from prepkit_search.engine.schedule import Outcome


def best_descent(
    task: Task, parameters: EngineParameters, fixed: Plan, restarts: int
) -> tuple["Outcome", Evaluation]:
    from prepkit_search.engine.schedule import Engine

    clock = task.clock.share(0.7)
    engine = Engine(attrs.evolve(task, clock=clock), parameters, parameters.flexible)
    outcomes, evaluations = [], []
    for attempt in range(restarts):
        outcomes.append(engine.search(attempt))
        evaluations.append(task.evaluate((outcomes[-1].plan | fixed).values()))
        if clock.expired():
            break
    best = best_of(task, evaluations)
    return outcomes[best], evaluations[best]
