"""Every hook. Each is called at most once per registry, plugin by plugin, prepkit's own first.

Where two plugins bring the same name the first keeps it and the second is reported.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    import click

    from prepkit_core.export.exporting import Exporter
    from prepkit_core.models.protocol import EndModel
    from prepkit_core.operators.operator import Operator
    from prepkit_core.operators.tf_type import TFType
    from prepkit_core.search.strategy import Strategy

hookspec = pluggy.HookspecMarker("prepkit")
hookimpl = pluggy.HookimplMarker("prepkit")


@hookspec
def prepkit_tf_types() -> Sequence[TFType]:
    """New TF types, with their operators. Called before `prepkit_operators`."""
    raise NotImplementedError


@hookspec
def prepkit_operators() -> Mapping[str, Sequence[Operator]]:
    """More operators, under the name of the TF type that they join.

    Two more keys exist: feature strategies combine columns with the operators under
    "construction", and those under "support" are only ever asked for by name.
    """
    raise NotImplementedError


@hookspec
def prepkit_strategies() -> Mapping[str, Callable[..., Strategy]]:
    """Strategy factories by name. Their keyword arguments are the strategy's parameters."""
    raise NotImplementedError


@hookspec
def prepkit_models() -> Sequence[EndModel]:
    """End models, which users ask for by name or which adopt a user's own object."""
    raise NotImplementedError


@hookspec
def prepkit_exporters() -> Mapping[str, Exporter]:
    """Export formats by name."""
    raise NotImplementedError


@hookspec
def prepkit_commands() -> Sequence[click.Command]:
    """Subcommands of `prepkit`. Also called for `--help`, so import little."""
    raise NotImplementedError
