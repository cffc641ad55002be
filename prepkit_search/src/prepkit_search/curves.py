"""More outputs per column: curves learned beside its pipeline, kept only where they pay."""

import numpy as np

from prepkit_core import Array, Evaluation, Node, Part, Plan, Shaping, Task, knots_for, parts_of

# What a curve must gain on the training rows, beyond what noise would.
LEAST_SURPLUS = 1.0


class Curves:
    """Fitted once for each split, so that no validation row shapes a curve that it scores."""

    def __init__(self, task: Task, plan: Plan, fixed: Plan, branches: int) -> None:
        self.task, self.fixed, self.branches = task, fixed, branches
        self.pipelines = [part for named in plan.items() for part in parts_of(task, *named)]
        self.curves = {
            Part(f"{part.name}_curve", source, knots_for(len(task.rows))): part
            for part in self.pipelines
            if (source := _before_shaping(task, part.node)) is not None
        }
        self.shapings = [self._fitted(split) for split in range(len(task.splits))]

    def evaluation(self) -> Evaluation:
        def matrix(split: int) -> Array:
            return self.task.fitter(split).matrix(list(self._plan(split).values()))

        return self.task.evaluate_matrices(matrix)

    def final_plan(self) -> Plan:
        self.shapings[0].refit_on_all_rows()
        return self._plan(0)

    def _plan(self, split: int) -> Plan:
        return self.shapings[split].plan(max(self.branches - 1, 1)) | self.fixed

    def _fitted(self, split: int) -> Shaping:
        shaping = Shaping(self.task, split)
        shaping.add(*self.pipelines, *self.curves)
        shaping.fit(rounds=5)
        surplus = shaping.surplus()
        for curve, pipeline in self.curves.items():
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
