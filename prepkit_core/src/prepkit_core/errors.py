"""The errors whose message is meant for the user."""

from collections.abc import Mapping
from typing import TypeVar

T = TypeVar("T")


class PrepkitError(ValueError):
    """Bad input or settings. The command line prints the message without a traceback."""


class OperatorError(PrepkitError):
    """An operator broke its contract. A search sets the operator aside and goes on."""

    def __init__(self, operator: str, cause: str) -> None:
        super().__init__(operator, cause)
        self.operator = operator
        self.cause = cause

    def __str__(self) -> str:
        return f"Operator {self.operator!r} {self.cause}"


def choose(what: str, name: str, known: Mapping[str, T]) -> T:
    """Look a name up, or say which names exist."""
    if not isinstance(name, str) or name not in known:
        names = list(known)
        listed = ", ".join(names[:100]) + (", ..." if len(names) > 100 else "")
        raise PrepkitError(f"Unknown {what} {name!r}. Known: {listed}.")
    return known[name]
