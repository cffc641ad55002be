"""python -m benchmarks SUITE --data FOLDER"""

import argparse
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from benchmarks.comparison import Options
from benchmarks.reporting import markdown, rewrite
from benchmarks.suites import SUITES
from prepkit_core import PrepkitError

ROOT = Path(__file__).parent.parent


def main(arguments: Sequence[str] | None = None, root: Path = ROOT) -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description="Run a benchmark suite.")
    names = partial(str.split, sep=",")
    parser.add_argument("suite", choices=SUITES)
    parser.add_argument("--data", type=Path, metavar="FOLDER", help="holds datasets.csv")
    parser.add_argument("--tables", type=names, default=(), metavar="A,B", help="only these")
    parser.add_argument("--tools", type=names, default=(), metavar="X,Y", help="only these")
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="measurements at once")
    parser.add_argument("--development", action="store_true", help="leave the test rows out")
    given = vars(parser.parse_args(arguments))
    suite, options = given.pop("suite"), Options(**given)
    if options.jobs < 1:
        parser.error("--jobs must be at least 1")
    try:
        outcome = SUITES[suite](options)
    except (PrepkitError, FileNotFoundError) as error:
        sys.exit(str(error))
    results, table = outcome.results.round(4), markdown(outcome.summary)
    print(results.to_string(index=False))
    if results.isna().any(axis=None):
        sys.exit("Some measurements failed, so there is no summary and nothing was written.")
    print(f"\n{table}\n")
    if not options.complete:
        print("This run was partial, so nothing was written.")
        return
    scores, page = root / "benchmarks/results" / f"{suite}.csv", root / "docs/benchmarks.md"
    scores.parent.mkdir(parents=True, exist_ok=True)
    results.to_csv(scores, index=False)
    print(f"Wrote {scores}")
    if rewrite(page, suite, table):
        print(f"Wrote {page}")


if __name__ == "__main__":
    main()
