"""What a suite is, and the usual kind: tools compared on the tables of a data folder."""

from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path

import attrs
import pandas as pd

from benchmarks.measuring import measure
from benchmarks.protocols import Protocol
from benchmarks.reporting import summary
from benchmarks.tables import Loader, listed
from benchmarks.tools import Tool
from prepkit_core import PrepkitError, choose


@attrs.frozen(kw_only=True)
class Options:
    data: Path | None = None
    tables: Sequence[str] = ()
    tools: Sequence[str] = ()
    jobs: int = 1
    development: bool = False
    peers_python: Path | None = None
    peers_cache: Path | None = None
    earlier: pd.DataFrame | None = None
    """Results to keep for the tools that are not named."""

    @property
    def folder(self) -> Path:
        if self.data is None:
            raise PrepkitError("This suite needs --data FOLDER.")
        return self.data

    @property
    def complete(self) -> bool:
        return not (self.tables or self.tools or self.development)


@attrs.frozen
class Outcome:
    results: pd.DataFrame
    """A row for each measurement. Missing figures mean that it failed."""
    summary: pd.DataFrame
    plot: str | None = None
    """As SVG."""


Suite = Callable[[Options], Outcome]


@attrs.frozen
class FromOptions:
    """A tool that needs something from the command line."""

    make: Callable[[Options], Tool]


@attrs.frozen(kw_only=True)
class Comparison:
    tables: Callable[[Path], Mapping[str, Loader]] = listed
    """Finds them in the data folder."""
    protocol: Protocol
    tools: Mapping[str, Tool | FromOptions]
    once: Collection[str] = ()
    """Tools that run in the first repeat only."""
    reference: str
    """The tool that differences, wins and losses are counted against."""
    yardstick: str = "boosting"
    """The tool that times are divided by. It always runs."""
    published: Sequence[str] = ()
    """Files in the data folder's `published`, with columns named as the tools are."""

    def __call__(self, options: Options) -> Outcome:
        tables = chosen("table", options.tables, self.tables(options.folder))
        if options.earlier is not None and set(options.earlier["table"]) != set(tables):
            raise PrepkitError("The earlier results are of other tables, so run the whole suite.")
        published = None
        if self.published and not options.development:
            files = [options.folder / "published" / name for name in self.published]
            published = pd.concat([_published(file, tables) for file in files], axis=1)
        named = chosen("tool", options.tools, self.tools)
        running = named | {self.yardstick: self.tools[self.yardstick]}
        results = measure(
            tables,
            {n: t.make(options) if isinstance(t, FromOptions) else t for n, t in running.items()},
            attrs.evolve(self.protocol, development=options.development),
            options.jobs,
            self.once,
        )
        # Kept in each row, so that a later run's yardstick never divides this run's time.
        timed = results.loc[results["tool"] == self.yardstick, ["table", "repeat", "cpu_s"]]
        results = results.merge(timed.rename(columns={"cpu_s": "yardstick_s"}))
        results = results.round(4)  # As saved, so that a tie with an earlier result stays a tie.
        if options.earlier is not None:
            kept = options.earlier[~options.earlier["tool"].isin(named)]
            results = pd.concat([kept, results[~results["tool"].isin(kept["tool"])]])
        results = pd.concat([results[results["tool"] == tool] for tool in self.tools])
        failed = results.isna().any(axis=None)
        return Outcome(results, pd.DataFrame() if failed else self.summary(results, published))

    def summary(self, results: pd.DataFrame, published: pd.DataFrame | None) -> pd.DataFrame:
        return summary(results, self.protocol.score.name, self.reference, self.yardstick, published)


def _published(file: Path, tables: Collection[str]) -> pd.DataFrame:
    published = pd.read_csv(file, index_col="name").reindex(list(tables))
    if published.isna().all(axis=1).any():
        raise PrepkitError(f"{file.name} lacks some of the tables.")
    return published


def chosen[T](what: str, names: Sequence[str], known: Mapping[str, T]) -> dict[str, T]:
    return {name: choose(what, name, known) for name in names or known}
