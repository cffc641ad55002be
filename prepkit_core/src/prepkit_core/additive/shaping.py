"""An additive model on a task's nodes, and the plan through which a linear model repeats it."""

import attrs
import numpy as np

from prepkit_core.additive.model import AdditiveModel
from prepkit_core.additive.terms import Term, curve_term, level_term
from prepkit_core.arrays import Array
from prepkit_core.operators.structural import CURVE
from prepkit_core.recipe.fitting import Fitter
from prepkit_core.recipe.plan import Node, Plan, unique_name, weighted_sum
from prepkit_core.search.chain import single_columns
from prepkit_core.search.task import Task

# A further output of a column must lower the training loss by about this much.
BRANCH_GAIN = 3.0


@attrs.frozen
class Part:
    """A node that is free of gaps: one column or a one-hot block."""

    name: str
    node: Node
    knots: int = 2
    """With 2, the node is only scaled."""


def knots_for(rows: int) -> int:
    return 16 if rows < 1_000 else 32 if rows < 6_000 else 64


def parts_of(task: Task, name: str, node: Node, knots: int = 2) -> list[Part]:
    """The node as one part, or as one for each column if it is wide and not one-hot."""
    values = task.fitter()(node).values
    if values.shape[1] == 1:
        return [Part(name, node, knots)]
    if ((values == 0) | (values == 1)).all() and values.sum(axis=1).max() <= 1:
        return [Part(name, node)]
    return [Part(*named, knots) for named in single_columns(task, {name: node}).items()]


class Shaping:
    def __init__(self, task: Task, split: int = 0) -> None:
        self.task, self.fitter = task, task.fitter(split)
        self.model: AdditiveModel[Part] = AdditiveModel(task.rows, task.splits[split][0])

    def add(self, *parts: Part) -> None:
        for part in parts:
            self.model.terms[part] = _term(part, self.fitter, self.model.train)

    def remove(self, *parts: Part) -> None:
        for part in parts:
            del self.model.terms[part]

    def fit(self, rounds: int, steps: int = 6) -> None:
        self.model.fit(self.task.clock, rounds, steps)

    def surplus(self) -> dict[Part, float]:
        """What each part gains on the training rows beyond what noise would."""
        gains = self.model.gains(self.model.terms, self.model.train)
        return {part: gain - self.model.terms[part].freedom for part, gain in gains.items()}

    def refit_on_all_rows(self) -> None:
        """The last step of a search: the validation rows teach the shapes too."""
        self.model.train = np.arange(len(self.task.rows) - self.task.reserved)
        self.fit(2)

    def plan(self, branches: int) -> Plan:
        plan: Plan = {}
        for part in self.model.terms:
            for node in self.outputs(part, branches):
                plan[unique_name(part.name, plan)] = node
        return plan

    def outputs(self, part: Part, branches: int) -> list[Node]:
        """Scaled so that a penalty of 1 on their weights equals the term's prior."""
        node, term, unit = part.node, self.model.terms[part], self.model.noise**-0.5
        if term.knots is None or len(term.knots) == 2:
            step = 1 if term.knots is None else np.ptp(term.basis[:, 0]) / np.ptp(term.knots)
            return [weighted_sum([(float(f"{unit * step * term.deviations[0]:.2g}"), node)])]
        heights = term.heights
        if heights.shape[1] > 1:
            heights = heights - heights.mean(axis=1, keepdims=True)
        _, sizes, mixes = np.linalg.svd(heights * np.sqrt(term.mass)[:, None], full_matrices=False)
        worth = sizes**2 * len(self.model.train) / heights.shape[1] > 2 * BRANCH_GAIN
        mixes = mixes[: min(max(int(worth.sum()), 1), branches)]
        scaled = term.weights / np.maximum(term.deviations, 1e-30)[:, None]
        directions = np.linalg.qr(scaled @ mixes.T)[0]
        curves = (unit * (term.basis * term.deviations) @ directions).T
        # The sign is free, so follow the target: a rising curve then means more of it.
        curves *= np.where(curves * term.mass @ heights[:, -1] < 0, -1, 1)[:, None]
        return [node.then(CURVE, x=term.knots.tolist(), y=curve.tolist()) for curve in curves]


def _term(part: Part, fitter: Fitter, train: Array) -> Term:
    values = fitter(part.node).values
    if values.shape[1] > 1:
        return level_term(values, train)
    return curve_term(values[:, 0], train, part.knots)
