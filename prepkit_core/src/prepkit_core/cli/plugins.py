"""`prepkit plugins`."""

import inspect
from typing import cast

import click

from prepkit_core.cli.group import PrepkitGroup
from prepkit_core.cli.options import json_option
from prepkit_core.cli.terminal import print_json, say, section


@click.command()
@json_option
@click.pass_context
def plugins(ctx: click.Context, as_json: bool) -> None:
    """List what plugins bring, and any that are broken."""
    from prepkit_core.plugins.registry import Registry

    registry = Registry(warn=False)
    found = registry.plugins
    commands = cast(PrepkitGroup, ctx.find_root().command).plugin_commands(found)
    if as_json:
        facts = {
            "plugins": {
                p.name: {"distribution": p.distribution, "version": p.version} for p in found.loaded
            },
            "provided": [
                {"kind": what, "name": name, "plugin": plugin.name}
                for (what, name), plugin in registry.origins.items()
            ],
            "commands": list(commands),
            "problems": registry.problems,
        }
        print_json(facts)
        return

    def credited(what: str, name: str) -> str:
        origin = registry.origins[what, name]
        return name if origin.built_in else f"{name} [{origin.name}]"

    section("Plugins", {p.name: f"{p.distribution} {p.version}" for p in found.loaded})
    operators = {
        f"{credited('TF type', tf_type.name)} ({tf_type.accepts})": tf_type.operators
        for tf_type in sorted(registry.types.values(), key=lambda tf_type: tf_type.rank)
    } | {"construction": tuple(registry.construction)}
    section(
        "TF types and their operators",
        {
            name: ", ".join(credited("operator", operator.name) for operator in listed)
            for name, listed in operators.items()
            if listed
        },
    )
    section(
        "Strategies",
        {
            credited("strategy", name): (inspect.getdoc(factory) or "").partition("\n")[0]
            for name, factory in registry.strategies.items()
        },
    )
    section("Models", {credited("model", name): "" for name in registry.models})
    section("Export formats", {credited("exporter", name): "" for name in registry.exporters})
    if commands:
        section("Commands", {n: command.get_short_help_str(80) for n, command in commands.items()})
    if registry.problems:
        section("Problems", dict.fromkeys(registry.problems, ""))
    else:
        say("No plugin has a problem.")
