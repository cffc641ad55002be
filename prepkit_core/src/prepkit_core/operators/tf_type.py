"""TF types: groups of operators with one purpose, of which a pipeline picks one."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import attrs

from prepkit_core.errors import choose
from prepkit_core.operators.operator import Operator
from prepkit_core.operators.structural import IDENTITY

if TYPE_CHECKING:
    from prepkit_core.table import Kind


def _as_tuple(operators: Iterable[Operator]) -> tuple[Operator, ...]:
    # With bare `tuple` as the converter, mypy refuses every list that a plugin passes.
    return tuple(operators)


@attrs.frozen(kw_only=True)
class TFType:
    """One step of a pipeline and the operators that can fill it.

    The built-in ranks are 0 for imputation, 10 for normalization, 20 for outliers, 25 for
    reshaping, 30 for discretization and 100 for encoding.
    """

    name: str
    operators: tuple[Operator, ...] = attrs.field(converter=_as_tuple)
    accepts: Kind = "number"
    rank: float = 50
    """Its place in the fixed order, lowest first."""
    default: str = IDENTITY.name
    pinned: bool = False
    """Whether Flex must leave it in place, ahead of the types that it orders."""
    optional: bool = True
    """Whether identity is added to its operators."""

    def __attrs_post_init__(self) -> None:
        _ = self.default_operator

    @property
    def choices(self) -> tuple[Operator, ...]:
        return (IDENTITY, *self.operators) if self.optional else self.operators

    @property
    def default_operator(self) -> Operator:
        known = {operator.name: operator for operator in self.choices}
        return choose(f"default for TF type {self.name!r}:", self.default, known)

    @property
    def is_free(self) -> bool:
        """Whether Sinkhorn orders it. The other types are computed once, before the search."""
        curves = all(operator.is_curve for operator in self.operators)
        return curves and self.accepts == "number" and not self.pinned
