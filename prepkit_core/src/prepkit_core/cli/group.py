"""The command group: it adds the commands of plugins, and prints errors without a traceback."""

import logging
from collections.abc import Sequence
from typing import Any

import click

from prepkit_core.cli.terminal import WarningHandler, printable
from prepkit_core.errors import PrepkitError
from prepkit_core.plugins.loading import Plugins


class PrepkitGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*self.commands, *self.plugin_commands(Plugins.installed())]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return self.commands.get(cmd_name) or self.plugin_commands(Plugins.installed()).get(
            cmd_name
        )

    def plugin_commands(self, plugins: Plugins) -> dict[str, click.Command]:
        """The commands whose names are free. The others are reported to `plugins`."""
        added: dict[str, click.Command] = {}
        for plugin, answer in plugins.call("prepkit_commands"):
            for command in answer if isinstance(answer, Sequence) else [None]:
                if not isinstance(command, click.Command) or not command.name:
                    plugins.report(
                        plugin.name, "must answer prepkit_commands with a list of click commands"
                    )
                elif command.name in self.commands or command.name in added:
                    plugins.report(plugin.name, f"repeats the command {command.name!r}")
                else:
                    added[command.name] = command
        return added

    def invoke(self, ctx: click.Context) -> Any:
        logger, handler = logging.getLogger("prepkit"), WarningHandler()
        logger.addHandler(handler)
        try:
            return super().invoke(ctx)
        except PrepkitError as error:
            raise click.ClickException(printable(str(error))) from error
        except MemoryError as error:
            raise click.ClickException("Out of memory. Use fewer rows or columns.") from error
        finally:
            logger.removeHandler(handler)
