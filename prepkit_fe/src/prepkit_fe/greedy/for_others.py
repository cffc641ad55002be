"""`auto` for an end model that learns shapes by itself, and so needs only the features."""

from prepkit_core import NO_GAIN, Found, Node, Trial
from prepkit_fe.confirming import Scores
from prepkit_fe.greedy.indexes import indexes
from prepkit_fe.options import FeatureOptions
from prepkit_fe.standins.additive import AdditiveStandIn
from prepkit_fe.standins.forest import ForestStandIn
from prepkit_fe.workbench import Workbench


def selected_result(
    stand_in: AdditiveStandIn, options: FeatureOptions, history: list[Trial]
) -> Found:
    bench, task = stand_in.bench, stand_in.task
    summed = indexes(stand_in, options.max_columns) if task.model.family == "trees" else []
    made = [*(summed if stand_in.has_signal() else []), *stand_in.constructed()]
    variants = [node for node in stand_in.features if node in bench.variants]
    new = [*made[: options.max_features], *variants]
    used = {name for node in stand_in.features for name in node.sources}
    useful = [node for node in bench.originals if used.issuperset(node.sources)]
    choices = [[*bench.originals, *new]] if new else []
    if len(useful) < len(bench.originals) and stand_in.has_signal():
        choices.append([*useful, *new])
    if task.model.name == "forest" and not len(bench.check) and task.metric is None:
        return _by_unseen_rows(bench, choices, history)
    return Scores(bench).confirmed(choices, history, task.clock)


def _by_unseen_rows(bench: Workbench, choices: list[list[Node]], history: list[Trial]) -> Found:
    """One forest, scored on the rows that each tree missed, in place of one for each fold."""
    best = originals = list(bench.originals)
    losses = [ForestStandIn(bench, features).loss() for features in [best, *choices]]
    best = [best, *choices][losses.index(min(losses))]
    notes = [NO_GAIN] if best is originals else []
    return Found(bench.plan(best), raw=True, loss=min(losses), history=history, notes=notes)
