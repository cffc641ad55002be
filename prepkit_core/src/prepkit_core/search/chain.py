"""Running strategies one after another, each on the columns of the one before."""

from collections.abc import Mapping

import attrs

from prepkit_core.operators.structural import PICK
from prepkit_core.recipe.plan import Plan, unique_name
from prepkit_core.search.strategy import Found, Strategy
from prepkit_core.search.task import Task


def search_chain(chain: Mapping[str, Strategy], task: Task) -> Found:
    """The last strategy's plan, ready for the end model, with the reports of all."""
    clock = task.clock
    results: list[Found] = []
    for place, strategy in enumerate(chain.values()):
        if results:
            task = attrs.evolve(task, columns=single_columns(task, results[-1].plan))
            clock = clock.leaving(results[-1].refit_seconds)
        results.append(
            strategy.search(attrs.evolve(task, clock=clock.share(1 / (len(chain) - place))))
        )
    last = results[-1]
    if last.raw:
        plan = attrs.evolve(task, columns=last.plan).default_plan()
    else:
        plan = {
            name: node if node.complete or task.model.takes_gaps else task.space.cleaned(node)
            for name, node in last.plan.items()
        }
    return Found(
        task.fitter().anchored(plan) or task.default_plan(),
        loss=last.loss,
        history=[trial for found in results for trial in found.history],
        notes=list(dict.fromkeys(note for found in results for note in found.notes)),
        details={key: value for found in results for key, value in found.details.items()},
    )


def single_columns(task: Task, plan: Plan) -> Plan:
    """The plan with each wide block taken apart into its columns."""
    columns: Plan = {}
    for name, node in plan.items():
        for label in task.fitter()(node).labels:
            part = node.then(PICK, label=label) if label else node
            columns[unique_name(name + label, columns, plan if label else ())] = part
    return columns
