"""`auto` for an end model that learns shapes by itself, and so needs only the features."""

from prepkit_core import CURVE, NO_GAIN, WEIGHTED_SUM, Found, Node, Task, Trial
from prepkit_fe.confirming import Scores
from prepkit_fe.greedy.indexes import indexes
from prepkit_fe.options import FeatureOptions
from prepkit_fe.standins.additive import AdditiveStandIn
from prepkit_fe.standins.forest import ForestStandIn

# Some noise always looks useful to a forest. Doing without it is tried if that leaves this share.
FEWER = 0.6


def is_forest(task: Task) -> bool:
    return task.model.name in ("forest", "RandomForestClassifier", "RandomForestRegressor")


def selected_result(
    additive: AdditiveStandIn, options: FeatureOptions, history: list[Trial]
) -> Found:
    """The new features with all input columns or only the useful ones, whichever does better."""
    bench, task = additive.bench, additive.task
    made = additive.constructed()
    may_index = all(options.allows_support(task, op) for op in (CURVE, WEIGHTED_SUM))
    if may_index and task.model.family == "trees" and additive.has_signal():
        made = [*indexes(additive, options.max_columns), *made]
    new = [*made[: options.max_features], *(n for n in additive.features if n in bench.variants)]
    forest = ForestStandIn(bench)
    used = {name for node in additive.features for name in node.sources}
    useful = [n for n in bench.originals if used.issuperset(n.sources) or forest.worth[n] > 0]
    choices = [[*bench.originals, *new]] if new else []
    if len(useful) < len(bench.originals) and (additive.has_signal() or forest.has_signal()):
        choices.insert(0, [*useful, *new])
    sure = [node for node in bench.originals if used.issuperset(node.sources)]
    if additive.has_signal() and len(sure) < FEWER * len(useful):
        choices.insert(0, [*sure, *new])
    if (
        is_forest(task)
        and not len(bench.check)
        and task.metric is None
        and not task.clock.expired()
    ):
        return _by_unseen_rows(forest, choices, history)
    return Scores(bench).confirmed(choices, history, task.clock)


def _by_unseen_rows(
    forest: ForestStandIn, choices: list[list[Node]], history: list[Trial]
) -> Found:
    """One forest, scored on the rows that each tree missed, in place of one for each fold."""
    loss, best, notes = forest.loss(), forest.features, [NO_GAIN]
    for features in choices:
        if not forest.task.clock.expired():
            forest.fit(features)
            if forest.loss() < loss:
                loss, best, notes = forest.loss(), features, []
    return Found(forest.bench.plan(best), raw=True, loss=loss, history=history, notes=notes)
