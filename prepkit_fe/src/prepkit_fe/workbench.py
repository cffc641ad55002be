"""What a feature search starts from: usable columns, the rows it may learn from, and its graph."""

from collections.abc import Iterable, Sequence

import numpy as np

from prepkit_core import Array, Node, Plan, Task, in_order, single_columns, unique_name
from prepkit_fe.graph import TransformationGraph

# A category of more levels is combined through its summaries, not level by level.
FEW_LEVELS = 8
MAX_ROWS = 30_000


class Workbench:
    """A feature is a node without gaps. An input column is one feature, a category included."""

    def __init__(self, task: Task) -> None:
        self.task, self.fitter = task, task.fitter()
        self.columns = task.simple_columns()
        self.originals = {self._usable(node): name for name, node in self.columns.items()}
        self.operands = {
            operand: original
            for original, name in self.originals.items()
            for operand in self._operands(original, self.columns[name])
        }
        """Single numbers that operators can take, and the input feature behind each."""
        self.graph = TransformationGraph([*self.originals, *self.operands])
        self.independent = task.rows.groups is None and task.rows.times is None
        self.train, self.check = task.splits[0]
        if self.independent and len(task.scored) == len(task.rows):
            # A small table has no rows to spare: the cost of each choice guards against noise.
            self.train, self.check = np.arange(len(task.rows)), self.check[:0]
        self.train = self.train[task.rows.only().take(self.train).sample(MAX_ROWS, task.seed)]

    def values(self, node: Node) -> Array:
        """One feature on the training rows."""
        values: Array = self.fitter.column(node)[self.train]
        return values

    def release(self, keep: Iterable[Node]) -> None:
        """Free the values of all features but these and the inputs."""
        kept = in_order([*keep, *self.originals, *self.operands])
        fitted = self.fitter.fitted
        self.fitter.fitted = {node: fitted[node] for node in kept if node in fitted}

    def names(self, features: Sequence[Node]) -> dict[Node, str]:
        """Input columns keep their names. The others are numbered in the order given."""
        names = {node: self.originals[node] for node in features if node in self.originals}
        made = [node for node in features if node not in names]
        taken = {*self.task.rows.table.columns, *self.columns}
        for number, node in enumerate(made, start=1):
            names[node] = unique_name(f"feature_{number}", taken)
            taken.add(names[node])
        return names

    def plan(self, features: Sequence[Node]) -> Plan:
        """The input columns among them as they came, in their order; then the constructed ones."""
        names = self.names(features)
        kept = {name: self.columns[name] for node, name in self.originals.items() if node in names}
        return kept | {name: node for node, name in names.items() if node not in self.originals}

    def _usable(self, node: Node) -> Node:
        if node.kind == "category":
            return self.task.prepared(node)
        return node if node.complete else self.task.space.cleaned(node)

    def _operands(self, feature: Node, column: Node) -> list[Node]:
        if column.kind == "number":
            return [feature]
        if len(self.fitter(feature).labels) <= FEW_LEVELS:
            return list(single_columns(self.task, {"": feature}).values())
        cleaned = self.task.space.cleaned(column)
        summaries = [cleaned.then(encoder) for encoder in self.task.space.encoders()[1:]]
        return [
            part
            for node in summaries
            if node.operator.suits(self.fitter(cleaned).values)
            and len(self.fitter(node).labels) <= FEW_LEVELS
            for part in single_columns(self.task, {"": node}).values()
        ]
