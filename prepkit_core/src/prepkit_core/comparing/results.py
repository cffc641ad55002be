"""What a comparison found, as plain data and as a table of text."""

import attrs


@attrs.frozen
class Estimate:
    """A value with its 95% interval."""

    value: float
    low: float
    high: float

    def text(self, sign: str = "") -> str:
        return f"{self.value:{sign}.4f} ({self.low:{sign}.4f} to {self.high:{sign}.4f})"


@attrs.frozen(kw_only=True)
class Entry:
    """Sizes and seconds are means over the splits. An entry that failed has only its `error`."""

    name: str
    score: Estimate | None = None
    gain: Estimate | None = None
    """The difference from the default pipeline on the same rows."""
    outputs: float | None = None
    constructed: float | None = None
    """Features that combine several input columns."""
    seconds: float | None = None
    error: str | None = None

    def cells(self) -> list[str]:
        if self.score is None:
            return [self.name, "failed", "", "", "", ""]
        gain = self.gain.text("+") if self.gain else ""
        sizes = [f"{self.outputs:,.0f}", f"{self.constructed:,.0f}", f"{self.seconds:,.1f}"]
        return [self.name, self.score.text(), gain, *sizes]


@attrs.frozen(kw_only=True)
class Comparison:
    metric: str
    model: str
    rows: int
    """The rows that were scored."""
    splits: int
    entries: list[Entry]

    def lines(self) -> list[str]:
        header = ["", self.metric, "gain over default", "outputs", "constructed", "seconds"]
        table = [header, *(entry.cells() for entry in self.entries)]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        layout = "  ".join(f"{{:{a}{width}}}" for a, width in zip("<<<>>>", widths, strict=True))
        return [
            f"Scores of the {self.model} model on {self.rows:,} held-out rows in {self.splits} "
            f"split{'s' * (self.splits > 1)}, with 95% intervals:",
            *(layout.format(*cells).rstrip() for cells in table),
            *(f"{entry.name} failed: {entry.error}" for entry in self.entries if entry.error),
        ]

    def __str__(self) -> str:
        return "\n".join(self.lines())
