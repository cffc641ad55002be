"""python -m benchmarks SUITE --data FOLDER"""

import argparse
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import attrs
import pandas as pd

from benchmarks.comparison import Options
from benchmarks.reporting import markdown, rewrite
from benchmarks.suites import GROUPS, SUITES
from prepkit_core import PrepkitError, choose

ROOT = Path(__file__).parent.parent


def main(arguments: Sequence[str] | None = None, root: Path = ROOT) -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description="Run a benchmark suite.")
    names = partial(str.split, sep=",")
    parser.add_argument("suite", choices=[*GROUPS, *SUITES])
    parser.add_argument("--data", type=Path, metavar="FOLDER", help="holds datasets.csv")
    parser.add_argument("--tables", type=names, default=(), metavar="A,B", help="only these")
    parser.add_argument("--tools", type=names, default=(), metavar="X,Y", help="only these")
    parser.add_argument("--update", action="store_true", help="replace the results of --tools")
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="measurements at once")
    parser.add_argument("--development", action="store_true", help="leave the test rows out")
    parser.add_argument("--peers-python", type=Path, metavar="FILE", help="runs OpenFE, autofeat")
    parser.add_argument("--peers-cache", type=Path, metavar="FOLDER", help="keeps what they give")
    given = vars(parser.parse_args(arguments))
    name, update, options = given.pop("suite"), given.pop("update"), Options(**given)
    if options.jobs < 1:
        parser.error("--jobs must be at least 1")
    if update and (not options.tools or options.tables or options.development):
        parser.error("--update needs --tools, and takes no --tables or --development")
    try:
        runs = _runs(GROUPS.get(name, [name]), options)
        failed = [suite for suite, own in runs.items() if not _run(suite, own, update, root)]
    except (PrepkitError, FileNotFoundError) as error:
        sys.exit(str(error))
    if failed:
        sys.exit(f"Some measurements failed, so nothing was written for {', '.join(failed)}.")


def _runs(suites: Sequence[str], options: Options) -> dict[str, Options]:
    """With --tools, each suite of a group runs those of them that it has."""
    if len(suites) == 1 or not options.tools:
        return dict.fromkeys(suites, options)
    known = {suite: getattr(SUITES[suite], "tools", {}) for suite in suites}
    for tool in options.tools:
        choose("tool", tool, {name: None for tools in known.values() for name in tools})
    return {
        suite: attrs.evolve(options, tools=own)
        for suite in suites
        if (own := [tool for tool in options.tools if tool in known[suite]])
    }


def _run(suite: str, options: Options, update: bool, root: Path) -> bool:
    """Whether every measurement succeeded."""
    scores, page = root / "benchmarks/results" / f"{suite}.csv", root / "docs/benchmarks.md"
    if update and scores.exists():
        options = attrs.evolve(options, earlier=pd.read_csv(scores, dtype={"table": str}))
    outcome = SUITES[suite](options)
    results, table = outcome.results.round(4), markdown(outcome.summary)
    print(results.to_string(index=False))
    if results.isna().any(axis=None):
        return False
    print(f"\n{table}\n", flush=True)
    if not (options.complete or update):
        print("This run was partial, so nothing was written.")
        return True
    scores.parent.mkdir(parents=True, exist_ok=True)
    results.to_csv(scores, index=False)
    print(f"Wrote {scores}")
    if outcome.plot:
        plot = page.parent / "images" / f"{suite}.svg"
        plot.parent.mkdir(exist_ok=True)
        plot.write_text(outcome.plot, encoding="utf-8")
        print(f"Wrote {plot}")
    if rewrite(page, suite, table):
        print(f"Wrote {page}")
    return True


if __name__ == "__main__":
    main()
