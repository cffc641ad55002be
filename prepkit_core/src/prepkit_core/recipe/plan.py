"""A plan is a recipe before fitting: which operators run on what."""

import functools
import hashlib
import json
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import attrs

from prepkit_core.operators.operator import Operator
from prepkit_core.operators.structural import IDENTITY, WEIGHTED_SUM

if TYPE_CHECKING:
    from prepkit_core.table import Kind


@attrs.frozen(eq=False, slots=False, repr=False)
class Node:
    """An input column, or an operator applied to other nodes. Equal formulas are equal nodes."""

    kind: Kind
    column: str | None = None
    operator: Operator = IDENTITY
    inputs: tuple[Node, ...] = ()
    settings: Mapping[str, Any] = attrs.Factory(dict)
    """JSON values that the search chose."""
    anchor: Mapping[str, Any] | None = None
    """A state that fitting keeps, because a later step's settings depend on it."""

    def then(self, operator: Operator, *others: Node, **settings: Any) -> Node:
        if operator.name == IDENTITY.name:
            return self
        return Node(operator.returns, None, operator, (self, *others), settings)

    @functools.cached_property
    def key(self) -> str:
        inputs = [node.key for node in self.inputs]
        if self.operator.commutative:
            inputs.sort()
        identity = [self.column, self.operator.name, inputs, self.settings, self.anchor is None]
        parts = json.dumps(identity, sort_keys=True)
        return hashlib.blake2b(parts.encode(), digest_size=12).hexdigest()

    @functools.cached_property
    def sources(self) -> tuple[str, ...]:
        """The input columns that it reads."""
        if self.column is not None:
            return (self.column,)
        return tuple(dict.fromkeys(name for node in self.inputs for name in node.sources))

    @functools.cached_property
    def complete(self) -> bool:
        """Whether it is free of gaps on any input."""
        if self.column is not None:
            return False
        return self.operator.fills or all(node.complete for node in self.inputs)

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Node) and self.key == other.key

    def __repr__(self) -> str:
        if self.column is not None:
            return self.column
        return f"{self.operator.name}({', '.join(map(repr, self.inputs))})"


Plan = dict[str, Node]
"""Output names and the nodes that compute them."""


def weighted_sum(terms: Iterable[tuple[float, Node]]) -> Node:
    weights, nodes = zip(*terms, strict=True)
    if weights == (1,):
        only: Node = nodes[0]
        return only
    return Node("number", None, WEIGHTED_SUM, nodes, {"weights": [float(w) for w in weights]})


def in_order(outputs: Iterable[Node]) -> list[Node]:
    """Each node once, after its inputs."""
    seen: dict[Node, None] = {}

    def visit(node: Node) -> None:
        if node not in seen:
            for earlier in node.inputs:
                visit(earlier)
            seen[node] = None

    for output in outputs:
        visit(output)
    return list(seen)


def unique_name(name: str, *taken: Any) -> str:
    """`name`, or `name_2`, `name_3`, ... if any of the collections has it."""
    candidate, number = name, 1
    while any(candidate in names for names in taken):
        number += 1
        candidate = f"{name}_{number}"
    return candidate
