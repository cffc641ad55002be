"""What each column can become before the ordered types run. Computed once per search."""

import hashlib
from collections.abc import Iterable, Sequence

import attrs
import numpy as np

from prepkit_core import (
    IDENTITY,
    Array,
    Node,
    Operator,
    Plan,
    Space,
    Task,
    TFType,
    operator_suits,
    standardized,
    unique_name,
)
from prepkit_search.parameters import EngineParameters
from prepkit_search.screening import strongest

MAX_VARIANTS = 12
CORRELATION_ROWS = 2_000


@attrs.frozen
class Lane:
    """A number column that goes through the ordered types, and its ways of getting there."""

    name: str
    variants: list[Node]


@attrs.frozen
class Choice:
    """Finished blocks, of which the search keeps one. None stands for no output."""

    name: str
    options: list[Node | None]


class Candidates:
    """The default comes first in every list."""

    def __init__(self, task: Task, parameters: EngineParameters) -> None:
        self.task, self.space, self.fitter = task, task.space, task.fitter()
        self.columns = task.simple_columns()
        self.lanes: list[Lane] = []
        self.choices: list[Choice] = []
        self._numbers = [node for node in self.columns.values() if node.kind == "number"]
        self._scaled: Array | None = None
        self._extras: set[object] = set()
        self.unsearched: Plan = {}
        numbers = {name: node for name, node in self.columns.items() if node.kind == "number"}
        searched = strongest(task, numbers, parameters.searched_columns)
        defaults = Space(parameters.ordered(self.space.free))
        for name, node in self.columns.items():
            if node.kind == "category":
                self._add_category(name, node)
            elif name in searched or parameters.shared:
                self._add_number(name, node)
            else:
                self.unsearched[name] = defaults.scaled(self.space.cleaned(node))

    def _add_category(self, name: str, node: Node) -> None:
        cleaned = self._variants(node)
        options = self._distinct(
            step
            for place, encoder in enumerate(self.space.encoders())
            if not encoder.for_trees
            for v in cleaned
            for step in self._applied(v, encoder, always=place == 0)
        )
        # A single number per level is on no particular scale, unlike a one-hot column.
        scaled = [o if self._is_indicator(o) else self.space.scaled(o) for o in options]
        if scaled:
            self.choices.append(Choice(name, list(scaled)))

    def _add_number(self, name: str, node: Node) -> None:
        variants = self._variants(node)
        if len(np.unique(self.fitter.column(variants[0])[self.fitter.train])) > 2:
            self.lanes.append(Lane(name, variants))
        else:
            # Any pipeline on two values is affine.
            self.choices.append(Choice(name, [self.space.scaled(v) for v in variants]))
        for tf_type in self.space.expanding("number"):
            source = self.space.cleaned(node, before=tf_type.rank)
            options = [o for op in tf_type.operators for o in self._applied(source, op)]
            if tf_type.optional:
                # Columns that have their gaps in the same rows need one indicator between them.
                options = [o for o in options if self._fingerprint(o) not in self._extras]
                self._extras.update(map(self._fingerprint, options))
            if options:
                extra = unique_name(f"{name}_{tf_type.name}", self.columns)
                self.choices.append(
                    Choice(extra, [None, *options] if tf_type.optional else [*options])
                )

    def _variants(self, node: Node) -> list[Node]:
        variants = [node]
        for tf_type in self.space.pinned(node.kind):
            if self.task.clock.expired():
                return [self.space.cleaned(node)]
            variants = self._distinct(
                step
                for operator in _default_first(tf_type)
                for variant in variants
                for step in self._applied(variant, operator, operator == tf_type.default_operator)
            )
        return variants

    def _applied(self, node: Node, operator: Operator, always: bool = False) -> list[Node]:
        """The node after the operator, or nothing if the operator does not suit it."""
        if operator == IDENTITY:
            return [node]
        if not (always or operator_suits(operator, self.fitter(node).values[self.fitter.train])):
            return []
        return [node.then(operator, *self._partners(node, operator.reads_others))]

    def _partners(self, node: Node, count: int) -> Sequence[Node]:
        others = [other for other in self._numbers if other.sources != node.sources]
        if not count or len(others) <= count or node.kind != "number":
            return others[:count]
        if self._scaled is None:
            self._scaled = np.array([self._sample(number) for number in self._numbers])
        order = np.argsort(-np.abs(self._scaled @ self._sample(node)), kind="stable")
        return [self._numbers[i] for i in order if self._numbers[i].sources != node.sources][:count]

    def _sample(self, node: Node) -> Array:
        values = self.fitter.column(self.space.cleaned(node))[self.fitter.train]
        return standardized(values[:: max(len(values) // CORRELATION_ROWS, 1)])

    def _distinct(self, nodes: Iterable[Node]) -> list[Node]:
        listed = list(nodes)
        if len(listed) == 1:
            return listed
        first: dict[object, Node] = {}
        for node in listed:
            first.setdefault(self._fingerprint(node), node)
        return list(first.values())[:MAX_VARIANTS]

    def _fingerprint(self, node: Node) -> object:
        values = self.fitter(node).values
        if values.dtype == object:
            return tuple(values[:, 0])
        return hashlib.sha1(values.tobytes()).digest()

    def _is_indicator(self, node: Node) -> bool:
        values = self.fitter(node).values
        return bool(((values == 0) | (values == 1)).all())


def _default_first(tf_type: TFType) -> list[Operator]:
    return sorted(tf_type.choices, key=lambda operator: operator.name != tf_type.default)
