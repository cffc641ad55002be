"""Finding plugins and calling their hooks, so that one broken plugin never stops the rest."""

from collections.abc import Iterator
from importlib.metadata import entry_points
from typing import Any

import attrs
import pluggy

from prepkit_core.plugins import hooks

BUILT_IN = ("prepkit-core", "prepkit-ops-sklearn", "prepkit-search", "prepkit-fe")


@attrs.frozen
class Plugin:
    name: str
    module: Any
    distribution: str = ""
    version: str = ""

    @property
    def built_in(self) -> bool:
        return self.distribution in BUILT_IN


@attrs.define
class Plugins:
    """The plugins that loaded, and what went wrong with any."""

    loaded: list[Plugin] = attrs.Factory(list)
    problems: list[str] = attrs.Factory(list)

    @classmethod
    def installed(cls) -> Plugins:
        plugins = cls()
        points = entry_points(group="prepkit")
        found = [(point.dist.name if point.dist else "", point) for point in points]
        for distribution, point in sorted(
            found, key=lambda pair: (pair[0] not in BUILT_IN, pair[0])
        ):
            try:
                module = point.load()
            except (Exception, SystemExit) as error:
                plugins.report(point.name, f"cannot load: {type(error).__name__}: {error}")
            else:
                version = point.dist.version if point.dist else ""
                plugins.add(Plugin(point.name, module, distribution, version))
        return plugins

    def add(self, plugin: Plugin) -> None:
        if any(other.name == plugin.name for other in self.loaded):
            self.report(plugin.name, f"from {plugin.distribution} repeats a plugin's name")
            return
        try:
            _manager(plugin).check_pending()
        except pluggy.PluginValidationError as error:
            self.report(plugin.name, f"has a bad hook: {error}")
        else:
            self.loaded.append(plugin)

    def report(self, name: str, problem: str) -> None:
        self.problems.append(f"Plugin {name!r} {problem}")

    def call(self, hook: str) -> Iterator[tuple[Plugin, Any]]:
        for plugin in self.loaded:
            try:
                answers = getattr(_manager(plugin).hook, hook)()
            except (Exception, SystemExit) as error:
                self.report(plugin.name, f"failed in {hook}: {type(error).__name__}: {error}")
            else:
                yield from ((plugin, answer) for answer in answers)


def _manager(plugin: Plugin) -> pluggy.PluginManager:
    # One manager per plugin: in a shared one, the first exception hides every other answer.
    manager = pluggy.PluginManager("prepkit")
    manager.add_hookspecs(hooks)
    manager.register(plugin.module, plugin.name)
    return manager
