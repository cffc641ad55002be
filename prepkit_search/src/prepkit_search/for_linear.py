"""Fix and Flex for a linear end model."""

import attrs

from prepkit_core import Found, Plan, Task
from prepkit_search.curves import Curves
from prepkit_search.descents import best_descent
from prepkit_search.parameters import EngineParameters
from prepkit_search.selection import best_or_default, rescaled


def search_for_linear(task: Task, parameters: EngineParameters, fixed: Plan) -> Found:
    plan = task.default_plan() | fixed
    default = plan, task.evaluate(plan.values())
    descending = attrs.evolve(task, clock=task.clock.share(0.5)) if parameters.curves else task
    outcome, evaluation = best_descent(descending, parameters, fixed, parameters.restarts)
    rival = rescaled(descending, outcome.plan, fixed, evaluation)
    changed = len(set(outcome.plan.values()) - set(plan.values()))
    found = best_or_default(task, default, [rival], outcome.history, changed)
    if parameters.curves and not task.clock.expired():
        curves = Curves(task, outcome.plan, fixed, parameters)
        evaluation = curves.evaluation()
        best_so_far = found.plan is plan or task.improves(evaluation, rival[1], errors=0)
        if best_so_far and task.improves(evaluation, default[1]):
            found = Found(curves.final_plan(), loss=evaluation.loss, history=outcome.history)
    return attrs.evolve(found, details=outcome.details)
