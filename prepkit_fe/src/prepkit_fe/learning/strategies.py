"""CAFEM's two strategies. They import torch only when they search."""

from pathlib import Path
from typing import ClassVar

import attrs
from attrs.validators import in_
from threadpoolctl import threadpool_limits

from prepkit_core import Found, Task, Trial
from prepkit_fe.learning.judges import ExactJudge, Judge
from prepkit_fe.learning.policy import SHIPPED, Policy
from prepkit_fe.learning.process import Process
from prepkit_fe.learning.walking import COMMITS, Chooser, walk
from prepkit_fe.operators.arithmetic import PAPER
from prepkit_fe.options import POSITIVE, FeatureOptions, combines_numbers
from prepkit_fe.workbench import Workbench


@attrs.frozen(kw_only=True)
class GraphSearch(FeatureOptions):
    """Walks the decision process. A subclass says who chooses the actions."""

    unary_commits: ClassVar[int] = 2
    """How long it tries only operators of one input."""

    evaluations: int = attrs.field(default=1_500, validator=POSITIVE)
    """New features to score."""
    max_order: int = attrs.field(default=2, validator=in_([1, 2]))
    """With 1, only operators of one input."""
    evaluator: str = attrs.field(default="stand-in", validator=in_(["stand-in", "exact"]))

    def chooser(self, process: Process) -> Chooser:
        raise NotImplementedError

    def process(self, task: Task) -> Process:
        judge = ExactJudge if self.evaluator == "exact" else Judge
        # Of the built-in operators, the agent has the paper's.
        own = {op.name for op in attrs.evolve(self, space="builtin").operators(task)} - PAPER
        operators = [
            op for op in self.operators(task) if combines_numbers(op) and op.name not in own
        ]
        bench = Workbench(
            attrs.evolve(self.narrowed(task), clock=task.clock.share(0.6)), dense=True
        )
        return Process(judge(bench, self.max_features), operators, self.max_columns, task.seed)

    def walk(self, process: Process) -> list[Trial]:
        chooser, unary = (
            self.chooser(process),
            self.unary_commits if self.max_order > 1 else COMMITS,
        )
        with threadpool_limits(1):
            return walk(process, chooser, self.evaluations, unary)

    def search(self, task: Task) -> Found:
        process = self.process(task)
        history = self.walk(process)
        return process.judge.scores.confirmed(process.judge.finalists(), history, task.clock)


@attrs.frozen(kw_only=True)
class Fel(GraphSearch):
    """An agent that starts knowing nothing, and learns on this table."""

    def chooser(self, process: Process) -> Chooser:
        from prepkit_fe.learning.agent import Agent

        seed = process.bench.task.seed
        weights = Policy.fresh(process.actions, process.arities, seed).weights
        return Agent(weights, seed, exploration=1.0)


@attrs.frozen(kw_only=True)
class Cafem(GraphSearch):
    """An agent that starts from what it learned on other tables, and adapts to this one."""

    unary_commits: ClassVar[int] = 0

    policy: Path = attrs.field(default=SHIPPED, converter=Path)
    """A file from `prepkit meta-train`."""

    def chooser(self, process: Process) -> Chooser:
        from prepkit_fe.learning.agent import LEAST_EXPLORATION, Agent

        policy = Policy.load(self.policy).for_actions(process.actions, process.arities)
        return Agent(policy.weights, process.bench.task.seed, LEAST_EXPLORATION)
