"""Fix and Flex for end models that are not linear."""

import attrs

from prepkit_core import Found, Plan, Task
from prepkit_search.descents import best_descent
from prepkit_search.parameters import EngineParameters
from prepkit_search.selection import best_or_default, rescaled


def search_for_nonlinear(task: Task, parameters: EngineParameters, fixed: Plan) -> Found:
    plan = task.default_plan() | fixed
    default = plan, task.evaluate(plan.values())
    outcome, evaluation = best_descent(task, parameters, fixed, parameters.restarts)
    rival = rescaled(task, outcome.plan, fixed, evaluation)
    changed = len(set(outcome.plan.values()) - set(plan.values()))
    found = best_or_default(task, default, [rival], outcome.history, changed)
    return attrs.evolve(found, details=outcome.details)
