"""The user's real model scores sets of features, and has the last word."""

from collections.abc import Iterable, Iterator, Sequence

import attrs

from prepkit_core import NO_GAIN, Clock, Evaluation, Found, Node, Trial
from prepkit_fe.standins import StandIn
from prepkit_fe.workbench import Workbench


class Scores:
    """Evaluations by the end model, remembered by the set of features."""

    def __init__(self, bench: Workbench) -> None:
        self.bench, self.clock = bench, bench.task.clock
        self.known: dict[frozenset[Node], Evaluation] = {}

    def __call__(self, features: Sequence[Node]) -> Evaluation:
        if frozenset(features) not in self.known:
            task = attrs.evolve(
                self.bench.task, columns=self.bench.plan(features), clock=self.clock
            )
            self.known[frozenset(features)] = task.evaluate(task.default_plan().values())
        return self.known[frozenset(features)]

    def confirmed(
        self, options: Iterable[Sequence[Node]], history: list[Trial], clock: Clock
    ) -> Found:
        """The best option that there is time to score, if it beats the input columns."""
        bench, task = self.bench, self.bench.task
        self.clock = clock
        originals = list(bench.originals)
        best: Sequence[Node] = originals
        for place, option in enumerate(options):
            task.progress("confirming with the model", place / (place + 1))
            # After Ctrl-C the likeliest option is still scored, or the search would be lost.
            if (clock if place else clock.uninterrupted()).expired():
                break
            if option and task.improves(self(option), self(best), errors=0):
                best = option
        scored = self.known.get(frozenset(best))
        return Found(
            bench.plan(best),
            raw=True,
            loss=scored.loss if scored else None,
            history=history,
            notes=[NO_GAIN] if best is originals else [],
        )


def shortlists(stand_in: StandIn) -> Iterator[list[Node]]:
    """Sets of features worth scoring for real, the likeliest first."""
    if not stand_in.has_signal():
        return
    ranked, made = stand_in.ranked(), stand_in.constructed()
    useful = [node for node in ranked if stand_in.worth[node] > 0]
    yield useful
    yield [*stand_in.bench.originals, *made]
    yield useful[: (len(useful) + 1) // 2]
    yield ranked[: (len(ranked) + len(useful)) // 2]
    yield useful[: (len(useful) + 3) // 4]
