"""What a search found out, as plain data."""

from typing import Any

import attrs

from prepkit_core.errors import shortened


@attrs.frozen
class Trial:
    """One point of a search's progress. The loss is on validation rows; lower is better."""

    stage: str
    step: int
    loss: float


@attrs.frozen
class Holdout:
    """Scores on rows that decided nothing, with a 95% interval for the gain."""

    metric: str
    rows: int
    default: float
    score: float
    low: float
    high: float

    @property
    def gain(self) -> float:
        return self.score - self.default


@attrs.frozen(kw_only=True)
class Summary:
    task: str
    strategy: str
    model: str
    rows: int
    target: str = ""
    holdout: Holdout | None = None
    validation_loss: float | None = None
    """Optimistic: the search chose by it."""
    dropped: list[str] = attrs.Factory(list)
    leaks: dict[str, str] = attrs.Factory(dict)
    """Input columns that predict the target suspiciously well, and why that is suspicious."""
    notes: list[str] = attrs.Factory(list)
    history: list[Trial] = attrs.Factory(list)
    details: dict[str, Any] = attrs.Factory(dict)
    """Whatever else a strategy reports, as JSON values."""

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Summary:
        holdout = Holdout(**data["holdout"]) if data["holdout"] else None
        history = [Trial(**trial) for trial in data["history"]]
        return cls(**{**data, "holdout": holdout, "history": history})

    def lines(self) -> list[str]:
        lines = [f"Found by {self.strategy} for the {self.model} model, on {self.rows:,} rows."]
        if self.dropped:
            lines.append(f"Not used: {shortened(self.dropped)}.")
        lines += self.notes
        lines += [
            f"Possible leak: {name} {reason}. Drop it unless it is known when you predict."
            for name, reason in self.leaks.items()
        ]
        if self.validation_loss is not None:
            lines.append(
                f"Validation loss {self.validation_loss:.4g} (optimistic: the search chose by it)."
            )
        if held := self.holdout:
            lines.append(
                f"Held-out {held.metric} on {held.rows:,} rows: {held.score:.4f}, against "
                f"{held.default:.4f} for the default pipeline. Gain {held.gain:+.4f} "
                f"(95% interval {held.low:+.4f} to {held.high:+.4f})."
            )
        return lines
