"""Fix and Flex for end models that are not linear: stand-ins propose, and the model chooses."""

import time
from collections.abc import Callable, Iterator

import attrs

from prepkit_core import Evaluation, Found, Plan, Task, Trial, operator_suits, unique_name
from prepkit_search.descents import best_descent
from prepkit_search.importance import bends
from prepkit_search.parameters import EngineParameters
from prepkit_search.selection import best_or_default
from prepkit_search.stretching import Stretching

Scored = tuple[Plan, Evaluation]


def search_for_nonlinear(task: Task, parameters: EngineParameters, fixed: Plan) -> Found:
    if getattr(task.model, "fixed_width", None):
        task, fixed = _keeping_width(task, fixed)
        parameters = attrs.evolve(parameters, branches=1)
        if not task.columns:
            return Found(fixed)
    base, started = task.default_plan(), time.monotonic()
    default = base | fixed, task.evaluate((base | fixed).values())
    # Most models cannot be interrupted, so none starts a fit that it could not finish.
    task = attrs.evolve(task, clock=task.clock.leaving(time.monotonic() - started))
    # A tree splits a stretched column as it does the plain one.
    stretches = parameters.curves and task.model.family != "trees"
    found, best = Found(default[0], loss=default[1].loss), default
    if not stretches or _descent_pays(task, parameters):
        descending = attrs.evolve(task, clock=task.clock.share(0.4)) if stretches else task
        outcome, evaluation = best_descent(descending, parameters, fixed, parameters.restarts)
        rival = outcome.plan | fixed, evaluation
        changed = len(set(outcome.plan.values()) - set(base.values()))
        found = best_or_default(task, default, [rival], outcome.history, changed)
        found = attrs.evolve(found, details=outcome.details)
        if found.plan is rival[0]:
            best, base = rival, outcome.plan
    if not stretches:
        return found
    rivals = list(_stretched(task, base, fixed, parameters.branches))
    trials = [Trial("stretched", place, scored.loss) for place, (_, scored) in enumerate(rivals)]
    chosen = best_or_default(task, best, rivals, found.history + trials, max(len(rivals) - 1, 0))
    notes = chosen.notes if best is default else []
    return attrs.evolve(chosen, notes=notes, details=found.details)


def _descent_pays(task: Task, parameters: EngineParameters) -> bool:
    """For a network, Fix descends only if there are operators that curves may not imitate."""
    familiar = all(task.registry.is_built_in(op) for t in task.space.types for op in t.operators)
    return parameters.flexible or task.model.family != "network" or not familiar


def _sources(task: Task, plan: Plan) -> Plan:
    """The plan with its numbers only filled, and with their gap indicators.

    Bins and clips lose what a curve could use, and a refitted scaler would shift its knots.
    """
    sources, space, fitter = dict(plan), task.space, task.fitter()
    for name, node in task.simple_columns().items():
        if node.kind != "number":
            continue
        filled = node if node.complete else space.cleaned(node)
        if bends(fitter(filled).values):
            sources[name] = filled
        for tf_type in space.expanding("number"):
            source = space.cleaned(node, before=tf_type.rank)
            for operator in tf_type.operators if tf_type.optional else ():
                extra = source.then(operator)
                if extra not in plan.values() and operator_suits(operator, fitter(source).values):
                    sources[unique_name(f"{name}_{tf_type.name}", sources)] = extra
    return sources


def _stretched(task: Task, base: Plan, fixed: Plan, branches: int) -> Iterator[Scored]:
    proposals: list[Callable[[Stretching], Plan]] = [lambda each: each.for_layers(branches)]
    if task.model.family != "network":
        proposals.insert(0, lambda each: each.for_distances(branches))
        proposals.append(lambda each: each.for_distances(0))
    if task.clock.expired():
        return
    sources = _sources(task, base)
    stretchings = [Stretching(task, sources, split) for split in range(len(task.splits))]
    for propose in proposals:
        plans = [_beside(propose(each), fixed) for each in stretchings]
        if task.clock.expired():
            return
        yield plans[0], _evaluated(task, plans)


def _beside(plan: Plan, fixed: Plan) -> Plan:
    renamed = {unique_name(n, fixed, plan) if n in fixed else n: node for n, node in plan.items()}
    return renamed | fixed


def _evaluated(task: Task, plans: list[Plan]) -> Evaluation:
    return task.evaluate_each(lambda split: plans[split].values())


def _keeping_width(task: Task, fixed: Plan) -> tuple[Task, Plan]:
    """The task without the choices that could add columns."""
    categories = {name: node for name, node in task.columns.items() if node.kind == "category"}
    default = task.default_plan()
    extras = [op for t in task.space.expanding("number") if t.optional for op in t.operators]
    narrow = attrs.evolve(
        task,
        columns={name: node for name, node in task.columns.items() if name not in categories},
        space=task.space.keeping(lambda operator: operator not in extras),
    )
    return narrow, {name: default[name] for name in categories if name in default} | fixed
