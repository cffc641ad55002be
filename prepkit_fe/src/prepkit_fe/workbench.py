"""What a feature search starts from: usable columns, and the rows that it may learn from."""

import functools
import itertools
from collections.abc import Iterable, Sequence

import numpy as np

from prepkit_core import (
    Array,
    Node,
    Plan,
    PrepkitError,
    Task,
    in_order,
    operator_formula,
    single_columns,
    unique_name,
)
from prepkit_fe.variants import FEW_LEVELS, summaries, variants_of

LEAST_ROWS, MAX_ROWS = 5_000, 30_000
DENSE_CELLS = 6_000_000
NAME_LENGTH = 5


class Workbench:
    """A feature is a node without gaps. An input column is one feature, a category included."""

    def __init__(self, task: Task, spare_rows: bool = True, dense: bool = False) -> None:
        """A `dense` stand-in holds every one-hot column, so a wide table gives it fewer rows."""
        self.task, self.fitter = task, task.fitter()
        self.columns = task.simple_columns()
        self.originals = {self._usable(node): name for name, node in self.columns.items()}
        self.operands = {
            operand: original
            for original, name in self.originals.items()
            for operand in self._operands(original, self.columns[name])
        }
        """Single numbers that operators can take, and the input feature behind each."""
        self._lengths = dict.fromkeys([*task.columns.values(), *self.operands], NAME_LENGTH)
        if not self.operands:
            raise PrepkitError("No column is left to construct features from. Forbid less.")
        self.train, self.check = task.splits[0]
        if task.interchangeable and (not spare_rows or len(task.scored) == len(task.rows)):
            # A small table has no rows to spare: the cost of each choice guards against noise.
            self.train, self.check = np.arange(len(task.rows)), self.check[:0]
        width = sum(len(self.fitter(node).labels) for node in self.originals) if dense else 1
        size = max(min(MAX_ROWS, DENSE_CELLS // width), LEAST_ROWS)
        self.train = self.train[task.rows.only().take(self.train).sample(size, task.seed)]

    @functools.cached_property
    def variants(self) -> dict[Node, str]:
        """Other ways to prepare one input column, by name."""
        return variants_of(self.task, self.columns)

    def is_made(self, node: Node) -> bool:
        return node not in self.originals and node not in self.variants

    def numbers_from(self, node: Node) -> list[Node]:
        """Single numbers without gaps that stand for a new node."""
        numbers = summaries(self.task, node) if node.kind == "category" else {"": node}
        return [self._usable(part) for part in single_columns(self.task, numbers).values()]

    def values(self, node: Node) -> Array:
        """One feature on the training rows."""
        values: Array = self.fitter.column(node)[self.train]
        return values

    def length(self, node: Node) -> int:
        """The characters in its formula, if every input's name were of a usual length."""
        if node not in self._lengths:
            inputs = ["x" * self.length(part) for part in node.inputs]
            text = operator_formula(node.operator, self.fitter(node).state, inputs)
            self._lengths[node] = len(text) + 1
        return self._lengths[node]

    def release(self, keep: Iterable[Node]) -> None:
        """Free the values of all features but these and the inputs."""
        kept = in_order([*keep, *self.originals, *self.operands, *self.variants])
        fitted = self.fitter.fitted
        self.fitter.fitted = {node: fitted[node] for node in kept if node in fitted}

    def names(self, features: Sequence[Node]) -> dict[Node, str]:
        """Input columns keep their names. Constructed features are numbered in the order given."""
        names = {node: self.originals[node] for node in features if node in self.originals}
        taken, count = {*self.task.rows.table.columns, *self.columns}, itertools.count(1)
        for node in features:
            if node not in names:
                name = self.variants.get(node) or f"feature_{next(count)}"
                names[node] = unique_name(name, taken)
                taken.add(names[node])
        return names

    def plan(self, features: Sequence[Node]) -> Plan:
        """The input columns among them as they came, in their order; then the constructed ones."""
        names = self.names(features)
        kept = {name: self.columns[name] for node, name in self.originals.items() if node in names}
        return kept | {name: node for node, name in names.items() if node not in self.originals}

    def _usable(self, node: Node) -> Node:
        if node.kind == "category":
            return self.task.space.cleaned(node).then(self.task.space.encoders()[0])
        return node if node.complete else self.task.space.cleaned(node)

    def _operands(self, feature: Node, column: Node) -> list[Node]:
        if column.kind == "number":
            return [feature]
        if len(self.fitter(feature).labels) <= FEW_LEVELS:
            return list(single_columns(self.task, {"": feature}).values())
        return list(single_columns(self.task, summaries(self.task, column)).values())
