"""The strategy protocol, and how names and parameters become a chain of strategies."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol

import attrs

from prepkit_core.errors import PrepkitError, choose
from prepkit_core.plugins.signatures import parameter_names

if TYPE_CHECKING:
    from prepkit_core.plugins.registry import Registry
    from prepkit_core.recipe.plan import Plan
    from prepkit_core.recipe.summary import Trial
    from prepkit_core.search.task import Task

NO_GAIN = "The validation rows showed no real gain, so this is the default pipeline."


@attrs.frozen
class Found:
    """A strategy's answer. The run fits the plan on all rows, which makes it a recipe."""

    plan: Plan
    raw: bool = False
    """The outputs are columns that still need filling, encoding and scaling. The next strategy
    of a chain does that or, after the last, the default pipeline."""
    loss: float | None = None
    history: list[Trial] = attrs.Factory(list)
    notes: list[str] = attrs.Factory(list)
    details: dict[str, Any] = attrs.Factory(dict)
    refit_seconds: float = 0.0
    """Time that later strategies must leave, because this plan is slow to fit."""


class Strategy(Protocol):
    def search(self, task: Task) -> Found: ...


def names(value: str | Sequence[str]) -> tuple[str, ...]:
    """A parameter that lists names, which the command line gives separated by commas."""
    return tuple(value.split(",") if isinstance(value, str) else value)


def parameter_keys(name: str, registry: Registry) -> dict[str, str]:
    """The keys that reach a strategy, and the parameter that each one sets."""
    accepted = parameter_names(choose("strategy", name, registry.strategies))
    return {key: key for key in accepted} | {f"{name}.{key}": key for key in accepted}


def build_chain(
    strategies: str | Sequence[str], parameters: Mapping[str, Any], registry: Registry
) -> dict[str, Strategy]:
    """Each strategy gets the parameters that it knows; `"fix.steps"` goes to `fix` alone."""
    listed = [strategies] if isinstance(strategies, str) else list(strategies)
    if not listed:
        raise PrepkitError("The list of strategies is empty.")
    chain: dict[str, Strategy] = {}
    known: dict[str, None] = {}
    for place, name in enumerate(listed):
        keys = parameter_keys(name, registry)
        factory = registry.strategies[name]
        known |= dict.fromkeys(key for key in keys if "." not in key or key in parameters)
        arguments = {keys[key]: parameters[key] for key in keys if key in parameters}
        try:
            chain[f"{name} ({place + 1})" if name in chain else name] = factory(**arguments)
        except (TypeError, ValueError) as error:
            raise PrepkitError(f"Bad parameter for strategy {name!r}: {error.args[0]}") from error
    for key in parameters:
        choose("strategy parameter", key, known)
    return chain


def default_chain(parameters: Mapping[str, Any], registry: Registry) -> dict[str, Strategy]:
    """The strategy that searches nothing, still bound by what the user pinned or forbade."""
    accepted = parameter_keys("default", registry)
    plain = {key.rpartition(".")[2]: value for key, value in parameters.items()}
    return build_chain("default", {key: plain[key] for key in accepted if key in plain}, registry)
