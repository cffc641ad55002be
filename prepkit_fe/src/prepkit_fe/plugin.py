"""Registers the construction operators, the feature strategies and `meta-train`."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from prepkit_core import hookimpl

if TYPE_CHECKING:
    import click

    from prepkit_core import Operator, Strategy


@hookimpl
def prepkit_operators() -> dict[str, list[Operator]]:
    from prepkit_fe.operators.arithmetic import ARITHMETIC
    from prepkit_fe.operators.logic import GATE, MAXIMUM, MINIMUM, RULE, SHIFT
    from prepkit_fe.operators.mixed import MIXED

    return {"construction": [*ARITHMETIC, MINIMUM, MAXIMUM, *MIXED], "support": [SHIFT, RULE, GATE]}


@hookimpl
def prepkit_strategies() -> dict[str, Callable[..., Strategy]]:
    from prepkit_fe.greedy.strategies import Auto, Greedy
    from prepkit_fe.learning.strategies import Cafem, Fel

    return {"auto": Auto, "greedy": Greedy, "fel": Fel, "cafem": Cafem}


@hookimpl
def prepkit_commands() -> list[click.Command]:
    from prepkit_fe.learning.command import meta_train

    return [meta_train]
