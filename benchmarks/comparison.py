"""What a suite is, and the usual kind: tools compared on the tables of a data folder."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import attrs
import pandas as pd

from benchmarks.measuring import measure
from benchmarks.protocols import Fifths
from benchmarks.reporting import summary
from benchmarks.tables import listed
from benchmarks.tools import Tool
from prepkit_core import PrepkitError, choose

T = TypeVar("T")


@attrs.frozen(kw_only=True)
class Options:
    data: Path | None = None
    tables: Sequence[str] = ()
    tools: Sequence[str] = ()
    jobs: int = 1
    development: bool = False

    @property
    def complete(self) -> bool:
        return not (self.tables or self.tools or self.development)


@attrs.frozen
class Outcome:
    results: pd.DataFrame
    """A row for each measurement. Missing figures mean that it failed."""
    summary: pd.DataFrame


Suite = Callable[[Options], Outcome]


@attrs.frozen(kw_only=True)
class Comparison:
    group: str
    """The tables' `suite` in datasets.csv."""
    protocol: Fifths
    tools: Mapping[str, Tool]
    reference: str
    """The tool that differences, wins and losses are counted against."""
    published: str | None = None
    """A file in the data folder, with columns named as the tools are."""

    def __call__(self, options: Options) -> Outcome:
        if options.data is None:
            raise PrepkitError("This suite needs --data FOLDER.")
        tables = _chosen("table", options.tables, listed(options.data, self.group))
        if not tables:
            raise PrepkitError(f"datasets.csv lists no {self.group} tables.")
        published = None
        if self.published and not options.development:
            published = pd.read_csv(options.data / self.published, index_col="name")
            published = published.reindex(list(tables))
            if published.isna().all(axis=1).any():
                raise PrepkitError(f"{self.published} lacks some of the tables.")
        results = measure(
            tables,
            _chosen("tool", options.tools, self.tools),
            attrs.evolve(self.protocol, development=options.development),
            options.jobs,
        )
        return Outcome(results, summary(results, self.reference, published))


def _chosen(what: str, names: Sequence[str], known: Mapping[str, T]) -> dict[str, T]:
    return {name: choose(what, name, known) for name in names or known}
