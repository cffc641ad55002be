"""From `--set KEY=VALUE` to strategy parameters."""

import json
from collections.abc import Collection, Iterable
from typing import Any

from prepkit_core.errors import PrepkitError


def strategy_parameters(assignments: Iterable[str], strategies: Collection[str]) -> dict[str, Any]:
    """A key is [STRATEGY.]PARAMETER[.ENTRY], and the entry may hold dots, as column names do."""
    parameters: dict[str, Any] = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not key or not equals:
            raise PrepkitError(f"--set takes KEY=VALUE, not {assignment!r}.")
        parts = key.split(".")
        length = 2 if parts[0] in strategies else 1
        name, entry = ".".join(parts[:length]), ".".join(parts[length:])
        home = parameters.setdefault(name, {}) if entry else parameters
        if not isinstance(home, dict) or (entry or name) in home:
            raise PrepkitError(f"--set gives {key!r} twice.")
        home[entry or name] = _value(text)
    return parameters


def _value(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text
