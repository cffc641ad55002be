"""`greedy`, and `auto`, which fits the same search to the end model and the time."""

import attrs
from attrs.validators import optional

from prepkit_core import CURVE, NO_GAIN, Found, Task, Trial, single_columns
from prepkit_fe.confirming import Scores, shortlists
from prepkit_fe.greedy.for_linear import shaped_result
from prepkit_fe.greedy.for_others import is_forest, selected_result
from prepkit_fe.greedy.growing import Growth
from prepkit_fe.options import COUNT, POSITIVE, FeatureOptions
from prepkit_fe.standins import StandIn, stand_in_for
from prepkit_fe.standins.additive import AdditiveStandIn
from prepkit_fe.workbench import Workbench

ROUNDS, PATIENCE = 24, 2
ROUNDS_WITH_TIME, PATIENCE_WITH_TIME = 200, 5


@attrs.frozen(kw_only=True)
class Greedy(FeatureOptions):
    """Screen thousands of candidates on residuals, keep the few that help, and build on them."""

    rounds: int | None = attrs.field(default=None, validator=optional(COUNT))
    """By default 24 or, under a time limit, as many as it allows."""

    def search(self, task: Task) -> Found:
        stand_in = stand_in_for(Workbench(self.narrowed(task), dense=True))
        history = self._grow(stand_in, 0.5)
        return Scores(stand_in.bench).confirmed(shortlists(stand_in), history, task.clock)

    def _grow(self, stand_in: StandIn, share_of_time: float) -> list[Trial]:
        clock = stand_in.task.clock
        rounds, patience = (
            (ROUNDS_WITH_TIME, PATIENCE_WITH_TIME) if clock.limited else (ROUNDS, PATIENCE)
        )
        growth = Growth(stand_in, self)
        growth.run(
            rounds if self.rounds is None else self.rounds, patience, clock.share(share_of_time)
        )
        return growth.history


@attrs.frozen(kw_only=True)
class Auto(Greedy):
    """Construct features against a model in which each has its own shape."""

    branches: int = attrs.field(default=6, validator=POSITIVE)
    """With several classes, the most outputs that one feature gives a linear model."""

    def search(self, task: Task) -> Found:
        if task.model.family == "linear":
            if not self.allows_support(task, CURVE):
                return super().search(task)
            task = task if task.interchangeable else _first_split(task)
            stand_in = AdditiveStandIn(Workbench(self.narrowed(task), spare_rows=False))
            return shaped_result(stand_in, self.branches, self._grow(stand_in, 0.75))
        if task.model.family == "trees" or "fix" not in task.registry.strategies:
            return self._selected(task)
        found = Found(task.columns, notes=[NO_GAIN])
        if not getattr(task.model, "fixed_width", None):
            found = self._selected(attrs.evolve(task, clock=task.clock.share(0.5)))
        pipelines = task.registry.strategies["fix"](space=self.space, forbid=self.forbid)
        last = pipelines.search(attrs.evolve(task, columns=single_columns(task, found.plan)))
        return attrs.evolve(
            last,
            history=found.history + last.history,
            notes=[note for note in last.notes if note != NO_GAIN or note in found.notes],
        )

    def _selected(self, task: Task) -> Found:
        # A forest averages away a feature that fits its rows too well. Other models trust it.
        if not (task.interchangeable and is_forest(task)):
            task = _first_split(task)
        stand_in = AdditiveStandIn(Workbench(self.narrowed(task)))
        return selected_result(stand_in, self, self._grow(stand_in, 0.4))


def _first_split(task: Task) -> Task:
    """Shapes learn from its training rows, so the other splits could not judge them."""
    return attrs.evolve(task, splits=task.splits[:1])
