"""Episodes, feature by feature, for any way of choosing actions."""

import itertools
from collections.abc import Callable, Iterator
from typing import Protocol

import numpy as np

from prepkit_core import Node, Trial
from prepkit_fe.learning.process import Process, State

COMMITS = 12


class Chooser(Protocol):
    def choose(self, state: State) -> tuple[int, int]:
        """A row of the state and an action."""

    def observe(self, reward: float, following: State | None) -> None:
        """What the last choice led to."""


def any_allowed(state: State, rng: np.random.Generator) -> tuple[int, int]:
    """Each action is as likely as any other, however many partners it could take."""
    actions = np.flatnonzero(state.allowed.any(axis=0))
    action = int(actions[rng.integers(len(actions))])
    rows = np.flatnonzero(state.allowed[:, action])
    return int(rows[rng.integers(len(rows))]), action


def episode(process: Process, chooser: Chooser, root: Node, stop: Callable[[], bool]) -> None:
    state: State | None = process.start(root)
    while state is not None and not stop():
        reward, state = process.step(*chooser.choose(state))
        chooser.observe(reward, state)


def walk(process: Process, chooser: Chooser, evaluations: int, unary_commits: int) -> list[Trial]:
    """Spend the evaluations, up to so many commits on operators of one input alone."""
    judge, task = process.judge, process.bench.task
    history = [Trial("order 1", 0, judge.loss())]
    roots = in_turn(process)
    for done in range(1, COMMITS + 1):
        process.order = 1 if done <= unary_commits else 2
        goal = evaluations * done / COMMITS

        def stop(goal: float = goal) -> bool:
            return judge.evaluations >= goal or task.clock.expired()

        # An agent may keep dropping, or run out of new things to try.
        for root in itertools.islice(roots, 2 * evaluations // COMMITS + 1):
            episode(process, chooser, root, stop)
            if stop():
                break
        process.commit()
        history.append(Trial(f"order {process.order}", judge.evaluations, judge.loss()))
        task.progress("learning to construct features", done / COMMITS)
        if task.clock.expired():
            break
    return history


def in_turn(process: Process, visits: dict[Node, int] | None = None) -> Iterator[Node]:
    """Every feature gets episodes, and the useful ones get more. `visits` counts them."""
    visits = {} if visits is None else visits
    while True:
        ranked = enumerate(process.roots, start=2)
        root = min(ranked, key=lambda pair: (visits.get(pair[1], 0) + 1) * pair[0] ** 0.7)[1]
        visits[root] = visits.get(root, 0) + 1
        yield root
