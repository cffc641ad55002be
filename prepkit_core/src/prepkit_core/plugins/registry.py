"""Everything that plugins bring, by name."""

import functools
import logging
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import attrs

from prepkit_core.errors import choose
from prepkit_core.operators.operator import Operator
from prepkit_core.operators.tf_type import TFType
from prepkit_core.plugins.loading import Plugin, Plugins

if TYPE_CHECKING:
    from prepkit_core.export.exporting import Exporter
    from prepkit_core.models.protocol import EndModel
    from prepkit_core.search.strategy import Strategy

logger = logging.getLogger("prepkit")

_LATE_HOOKS = {
    "strategy": "prepkit_strategies",
    "model": "prepkit_models",
    "exporter": "prepkit_exporters",
}


class Registry:
    """Filled from the installed plugins, plus any `extra` modules or objects with hooks.

    What is wrong with any is kept in `problems` and, with `warn`, logged. Strategies, models and
    exporters load on first use, so that applying a recipe need not wait for them.
    """

    def __init__(self, *extra: Any, warn: bool = True) -> None:
        self.extra, self.warn = extra, warn
        self.plugins = Plugins.installed()
        for module in extra:
            self.plugins.add(Plugin(getattr(module, "__name__", type(module).__name__), module))
        self.types: dict[str, TFType] = {}
        self.operators: dict[str, Operator] = {}
        self.construction: list[Operator] = []
        self._origins: dict[tuple[str, str], Plugin] = {}
        self._loaded: dict[str, dict[str, Any]] = {}
        self._lock, self._warned = threading.Lock(), 0
        self._collect("prepkit_tf_types", self._add_types)
        self._collect("prepkit_operators", self._add_operators)

    @property
    def strategies(self) -> dict[str, Callable[..., Strategy]]:
        return self._named("strategy")

    @property
    def models(self) -> dict[str, EndModel]:
        return self._named("model")

    @property
    def exporters(self) -> dict[str, Exporter]:
        return self._named("exporter")

    @property
    def origins(self) -> dict[tuple[str, str], Plugin]:
        """The plugin behind each kind of thing and name."""
        for what in _LATE_HOOKS:
            self._named(what)
        return self._origins

    @property
    def problems(self) -> list[str]:
        for what in _LATE_HOOKS:
            self._named(what)
        return self.plugins.problems

    def __reduce__(self) -> tuple[Any, ...]:
        # Modules do not pickle, so another process loads the plugins itself.
        return (Registry, self.extra) if self.extra else (default_registry, ())

    def __deepcopy__(self, memo: Any) -> Registry:
        return self

    def operator(self, name: str) -> Operator:
        return choose("operator", name, self.operators)

    def origin(self, operator: Operator) -> Plugin | None:
        """The plugin that registered this very operator, if any did."""
        if self.operators.get(operator.name) != operator:
            return None
        return self._origins["operator", operator.name]

    def is_built_in(self, operator: Operator) -> bool:
        origin = self.origin(operator)
        return origin is not None and origin.built_in

    def _collect(self, hook: str, add: Callable[[Plugin, Any], None]) -> None:
        for plugin, answer in self.plugins.call(hook):
            try:
                add(plugin, answer)
            except (TypeError, AttributeError, ValueError) as error:
                self.plugins.report(plugin.name, f"gave a bad answer to {hook}: {error}")
        for problem in self.plugins.problems[self._warned :] if self.warn else ():
            logger.warning(problem)
        self._warned = len(self.plugins.problems)

    def _claim(self, plugin: Plugin, what: str, name: str) -> bool:
        if owner := self._origins.get((what, name)):
            self.plugins.report(plugin.name, f"repeats the {what} {name!r} of {owner.name!r}")
            return False
        self._origins[what, name] = plugin
        return True

    def _new_operators(self, plugin: Plugin, operators: Iterable[Operator]) -> list[Operator]:
        accepted = []
        for operator in operators:
            if not isinstance(operator, Operator):
                raise TypeError(f"{operator!r} is not an Operator; wrap it with as_operator")
            # The same operator may serve in several types.
            if self.origin(operator) or self._claim(plugin, "operator", operator.name):
                self.operators[operator.name] = operator
                accepted.append(operator)
        return accepted

    def _add_types(self, plugin: Plugin, types: Sequence[TFType]) -> None:
        for tf_type in types:
            kept = attrs.evolve(tf_type, operators=self._new_operators(plugin, tf_type.operators))
            if self._claim(plugin, "TF type", tf_type.name):
                self.types[tf_type.name] = kept

    def _add_operators(self, plugin: Plugin, groups: Mapping[str, Sequence[Operator]]) -> None:
        for group, operators in groups.items():
            home = choose("TF type", group, {**self.types, "construction": None, "support": None})
            added = self._new_operators(plugin, operators)
            if home is not None:
                self.types[group] = attrs.evolve(home, operators=[*home.operators, *added])
            elif group == "construction":
                self.construction += added

    def _named(self, what: str) -> dict[str, Any]:
        def add(plugin: Plugin, answer: Any) -> None:
            pairs = [(model.name, model) for model in answer] if what == "model" else answer.items()
            found.update((name, item) for name, item in pairs if self._claim(plugin, what, name))

        with self._lock:
            if what not in self._loaded:
                found: dict[str, Any] = {}
                self._collect(_LATE_HOOKS[what], add)
                self._loaded[what] = found
            return self._loaded[what]


@functools.cache
def default_registry() -> Registry:
    """The installed plugins, loaded on first use."""
    return Registry()
