"""More outputs per column: curves learned beside its pipeline, kept only where they pay."""

import math

import numpy as np

from prepkit_core import Evaluation, Node, Part, Plan, Shaping, Task, knots_for, parts_of
from prepkit_search.parameters import EngineParameters
from prepkit_search.screening import strongest

# What a curve must gain on the training rows, beyond what noise would.
LEAST_SURPLUS = 1.0
# Among more columns than these, some look useful by luck, so all are shrunk by that much.
FEW_COLUMNS, LUCK = 50, 0.7


class Curves:
    """Fitted once for each split, so that no validation row shapes a curve that it scores."""

    def __init__(self, task: Task, plan: Plan, fixed: Plan, parameters: EngineParameters) -> None:
        self.task, self.fixed, self.branches = task, fixed, parameters.branches
        self.most = parameters.searched_columns
        self.pipelines = [part for named in plan.items() for part in parts_of(task, *named)]
        self.curves = {
            Part(f"{part.name}_curve", source, knots_for(len(task.rows))): part
            for part in self.pipelines
            if (source := _before_shaping(task, part.node)) is not None
        }
        self.shapings = [self._fitted(split) for split in range(len(task.splits))]

    def evaluation(self) -> Evaluation:
        return self.task.evaluate_each(lambda split: self._plan(split).values())

    def final_plan(self) -> Plan:
        self.shapings[0].refit_on_all_rows()
        return self._plan(0)

    def _plan(self, split: int) -> Plan:
        return self.shapings[split].plan(max(self.branches - 1, 1)) | self.fixed

    def _fitted(self, split: int) -> Shaping:
        shaping = Shaping(self.task, split)
        sources = {curve.name: curve.node for curve in self.curves}
        chosen = strongest(self.task, sources, self.most, split)
        curves = {curve: part for curve, part in self.curves.items() if curve.name in chosen}
        shaping.add(*self.pipelines, *curves)
        for term in shaping.model.terms.values():
            term.luck = LUCK * math.log(max(len(sources) / FEW_COLUMNS, 1))
        shaping.fit(rounds=5)
        surplus = shaping.surplus()
        for curve, pipeline in curves.items():
            if surplus[curve] < LEAST_SURPLUS:
                shaping.remove(curve)
            elif self.branches == 1 or surplus[pipeline] < LEAST_SURPLUS:
                shaping.remove(pipeline)
        shaping.fit(rounds=3)
        return shaping


def _before_shaping(task: Task, node: Node) -> Node | None:
    """The column as it was once filled or encoded, if it has more than two values."""
    while node.operator.is_curve and node.inputs and node.inputs[0].complete:
        if len(node.inputs) > 1 and all(part.operator.fills for part in node.inputs):
            break
        node = node.inputs[0]
    values = task.fitter()(node).values
    return node if values.shape[1] == 1 and len(np.unique(values)) > 2 else None
