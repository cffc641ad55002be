"""Running strategies one after another, each on the columns of the one before."""

import logging
from collections.abc import Mapping

import attrs

from prepkit_core.operators.structural import PICK
from prepkit_core.recipe.plan import Plan, unique_name
from prepkit_core.search.strategy import Found, Strategy
from prepkit_core.search.task import Task

logger = logging.getLogger("prepkit")


def search_chain(chain: Mapping[str, Strategy], task: Task) -> Found:
    """The last strategy's plan, ready for the end model, with the reports of all."""
    clock = task.clock
    results: list[Found] = []
    for place, (name, strategy) in enumerate(chain.items()):
        if results:
            task = attrs.evolve(task, columns=single_columns(task, results[-1].plan))
            clock = clock.leaving(results[-1].refit_seconds)
        stage = attrs.evolve(task, clock=clock.share(1 / (len(chain) - place)))
        results.append(_search(name, strategy, stage))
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


def _search(name: str, strategy: Strategy, task: Task) -> Found:
    logger.info("Searching with %s on %d rows.", name, len(task.rows))
    fields = task.remembered(
        "stage", lambda: attrs.asdict(strategy.search(task), recurse=False), name
    )
    return Found(**fields)


def single_columns(task: Task, plan: Plan) -> Plan:
    """The plan with each wide block taken apart into its columns."""
    columns: Plan = {}
    for name, node in plan.items():
        for label in task.fitter()(node).labels:
            part = node.then(PICK, label=label) if label else node
            columns[unique_name(name + label, columns, plan if label else ())] = part
    return columns
