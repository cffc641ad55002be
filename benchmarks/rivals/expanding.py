"""What CAFEM's other rivals have in common: they apply operators across a set of features."""

from collections.abc import Iterable
from itertools import permutations

import attrs
from attrs.validators import in_

from prepkit_core import Node, Operator, Task
from prepkit_fe.options import FeatureOptions, combines_numbers


@attrs.frozen(kw_only=True)
class Expanding(FeatureOptions):
    max_order: int = attrs.field(default=2, validator=in_([1, 2]))

    def operators(self, task: Task) -> list[Operator]:
        usable = filter(combines_numbers, super().operators(task))
        return [operator for operator in usable if len(operator.accepts) <= self.max_order]


def applied(operator: Operator, features: Iterable[Node]) -> list[Node]:
    """The operator on every feature or pair, each formula once."""
    inputs = permutations(features, len(operator.accepts))
    return list(dict.fromkeys(first.then(operator, *others) for first, *others in inputs))
