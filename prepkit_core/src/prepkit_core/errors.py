"""The errors whose message is meant for the user."""

from collections.abc import Mapping, Sequence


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


def shortened(names: Sequence[str], limit: int = 30) -> str:
    """The first names and a count of the rest, since a table can have thousands of columns."""
    hidden = len(names) - limit
    return ", ".join(names[:limit]) + (f" and {hidden:,} more" if hidden > 0 else "")


def choose[T](what: str, name: str, known: Mapping[str, T]) -> T:
    """Look a name up, or say which names exist."""
    if not isinstance(name, str) or name not in known:
        raise PrepkitError(f"Unknown {what} {name!r}. Known: {shortened(list(known), 100)}.")
    return known[name]
