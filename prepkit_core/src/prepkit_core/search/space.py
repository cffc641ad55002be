"""The TF types that a search may use, sorted by the part they play in a pipeline."""

from collections.abc import Callable, Iterable

import attrs

from prepkit_core.operators.operator import Operator
from prepkit_core.operators.structural import IDENTITY
from prepkit_core.operators.tf_type import TFType
from prepkit_core.recipe.plan import Node


def _by_rank(types: Iterable[TFType]) -> tuple[TFType, ...]:
    return tuple(sorted(types, key=lambda tf_type: tf_type.rank))


@attrs.frozen
class Space:
    types: tuple[TFType, ...] = attrs.field(converter=_by_rank)

    def keeping(self, wanted: Callable[[Operator], bool]) -> Space:
        """Only some operators. A type that loses its default takes its first choice instead."""
        types = []
        for tf_type in self.types:
            if operators := [operator for operator in tf_type.operators if wanted(operator)]:
                fallback = IDENTITY if tf_type.optional else operators[0]
                default = (
                    tf_type.default_operator if tf_type.default_operator in operators else fallback
                )
                types.append(attrs.evolve(tf_type, operators=operators, default=default.name))
        return Space(types)

    @property
    def free(self) -> list[TFType]:
        """Number-to-number types, which run last and which Flex orders."""
        return [tf_type for tf_type in self.types if tf_type.is_free]

    def pinned(self, kind: str) -> list[TFType]:
        """Types that run first, and leave one column of the same kind."""
        return [t for t in self.types if t.accepts == kind and not t.is_free and not _expands(t)]

    def expanding(self, kind: str) -> list[TFType]:
        """Types that make new number columns: encoders, date parts, missing-value indicators."""
        return [t for t in self.types if t.accepts == kind and _expands(t)]

    def cleaned(self, node: Node, before: float = float("inf")) -> Node:
        """After the default operators of the pinned types."""
        for tf_type in self.pinned(node.kind):
            if tf_type.rank < before:
                node = node.then(tf_type.default_operator)
        return node

    def scaled(self, node: Node) -> Node:
        """After the default operators of the free types."""
        for tf_type in self.free:
            node = node.then(tf_type.default_operator)
        return node

    def encoders(self) -> list[Operator]:
        """Every operator from categories to numbers, the default first."""
        types = self.expanding("category")
        listed = [t.default_operator for t in types] + [op for t in types for op in t.operators]
        return list({op.name: op for op in listed if op != IDENTITY}.values())


def _expands(tf_type: TFType) -> bool:
    return any(op.widens or op.returns != tf_type.accepts for op in tf_type.operators)
