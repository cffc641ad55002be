"""`auto` for a linear end model: each feature gets its shape, and the model only adds them."""

from collections.abc import Iterable

from prepkit_core import NO_GAIN, Evaluation, Found, Node, Part, Plan, Shaping, Trial, unique_name
from prepkit_fe.standins.additive import AdditiveStandIn


def shaped_result(stand_in: AdditiveStandIn, branches: int, history: list[Trial]) -> Found:
    task = stand_in.task
    default = task.default_plan()
    if not stand_in.has_signal():
        return Found(default, history=history, notes=[NO_GAIN])
    loss = None
    if not task.clock.expired():
        plain, shaped = task.evaluate(default.values()), _evaluation(stand_in, branches)
        # Evidence that is plain on the training rows needs no more than a tie here.
        if not task.improves(shaped, plain, errors=0):
            return Found(default, loss=plain.loss, history=history, notes=[NO_GAIN])
        loss = shaped.loss
    if len(stand_in.bench.train) < len(task.rows) - task.reserved:
        stand_in.shaping.refit_on_all_rows()
    return Found(_plan(stand_in, branches), loss=loss, history=history)


def _plan(stand_in: AdditiveStandIn, branches: int) -> Plan:
    names = stand_in.bench.names(stand_in.ranked())
    plan: Plan = {}
    for node in stand_in.ranked():
        first, *more = stand_in.shaping.outputs(stand_in.parts[node], branches)
        plan[names[node]] = first
        for number, output in enumerate(more, start=2):
            plan[unique_name(f"{names[node]}_shape{number}", plan, names.values())] = output
    return plan


def _evaluation(stand_in: AdditiveStandIn, branches: int) -> Evaluation:
    """On a small table, shapes and the choice of input columns are learned anew for each split."""
    task = stand_in.task
    if len(task.splits) == 1:
        return task.evaluate(_plan(stand_in, branches).values())

    def outputs(split: int) -> Iterable[Node]:
        shaping = Shaping(task, split)
        nodes = dict.fromkeys([*stand_in.bench.originals, *stand_in.features])
        shaping.add(*(Part("", node, stand_in.knots) for node in nodes))
        shaping.fit(rounds=5, steps=4)
        return shaping.plan(branches).values()

    return task.evaluate_each(outputs)
