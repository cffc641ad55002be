"""python -m benchmarks.all_tables FOLDER: every table through `prepkit fit` and `predict`."""

import argparse
import sys
import tempfile
import time
import warnings
from pathlib import Path

import pandas as pd
from click.testing import CliRunner

from prepkit_core import read_frame
from prepkit_core.cli import main as prepkit


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.all_tables")
    parser.add_argument("data", type=Path, metavar="FOLDER", help="holds datasets.csv")
    parser.add_argument("names", nargs="*", metavar="TABLE", help="only these")
    parser.add_argument("--time-limit", type=float, default=10, metavar="SECONDS")
    given = parser.parse_args()
    tables = pd.read_csv(given.data / "datasets.csv", dtype=str)
    if unknown := set(given.names).difference(tables["name"]):
        parser.error(f"datasets.csv does not list {', '.join(sorted(unknown))}")
    if given.names:
        tables = tables[tables["name"].isin(given.names)]
    warnings.simplefilter("error")
    failed = []
    for name, file, target, task in tables[["name", "file", "target", "task"]].to_numpy():
        started = time.process_time()
        seconds, fault = _check(given.data / file, target, task, given.time_limit)
        cpu = time.process_time() - started
        print(f"{name:<28} fit {seconds:5.1f} s  CPU {cpu:5.1f} s  {fault or 'ok'}", flush=True)
        failed += [name] * bool(fault)
    print(f"{len(tables) - len(failed)} of {len(tables)} tables passed.")
    if failed:
        sys.exit(f"Failed: {' '.join(failed)}")


def _check(file: Path, target: str, task: str, limit: float) -> tuple[float, str]:
    """The wall time of the fit, and what went wrong, if anything."""
    with tempfile.TemporaryDirectory() as folder:
        recipe, out = Path(folder, "r.prepkit"), Path(folder, "p.parquet")
        started = time.monotonic()
        said, fault = _run("fit", file, "--target", target, "--time-limit", limit, "--out", recipe)
        seconds = time.monotonic() - started
        if fault := fault or _run("predict", recipe, file, "--out", out)[1]:
            return seconds, fault
        if pd.read_parquet(out)["prediction"].count() != len(read_frame(file)):
            return seconds, "some rows have no prediction"
    if f"{target} ({task}" not in said:
        return seconds, f"not taken for {task}"
    return seconds, "overran" if seconds > limit + max(1, limit / 10) else ""


def _run(*arguments: object) -> tuple[str, str]:
    """The output, and any error or warning."""
    result = CliRunner().invoke(prepkit, list(map(str, arguments)))
    return result.stdout, result.stderr.strip() or (
        repr(result.exception) if result.exit_code else ""
    )


if __name__ == "__main__":
    main()
