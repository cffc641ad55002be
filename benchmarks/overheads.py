"""What the command line and a plugin's operator cost, on generated tables."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from sklearn.preprocessing import MaxAbsScaler
from threadpoolctl import threadpool_limits

from benchmarks.comparison import Options, Outcome
from benchmarks.measuring import measure
from benchmarks.protocols import EIGHTY_PERCENT
from benchmarks.tables import BOUND, generated
from benchmarks.timings import Row, outcome_of, wall_seconds
from benchmarks.tools import Tool, prep
from prepkit_core import Array, PrepClassifier, PrepkitError, as_operator

REPEATS = 5
NUMBERS = 20
OPERATOR_ROWS = 10_000
COMMAND_ROWS = (1_000, 100_000)


def overheads(options: Options) -> Outcome:
    if not options.complete or options.jobs > 1:
        raise PrepkitError("overheads takes no --tables, --tools, --jobs or --development.")
    rows = [start_up(), *operators(OPERATOR_ROWS)]
    for count in COMMAND_ROWS:
        rows += commands(count)
    return outcome_of(rows)


def start_up() -> Row:
    python = partial(subprocess.run, [sys.executable, "-c", "pass"], check=True)
    usage = partial(_prepkit, "--help")
    ours, bare = wall_seconds(usage, REPEATS), wall_seconds(python, REPEATS)
    return "`prepkit --help`", ours, "starting Python", bare


def operators(rows: int, repeats: int = REPEATS) -> Iterator[Row]:
    """The same search, with `max-abs` replaced by a black box that does the same."""
    tools = {
        "built-in": prep("fix", space="paper", branches=1),
        "function": _replacing_max_abs(divide_by_bound),
        "scikit-learn transformer": _replacing_max_abs(MaxAbsScaler()),
    }
    tables = {f"run {run + 1}": partial(generated, rows, NUMBERS) for run in range(repeats)}
    cpu = measure(tables, tools, EIGHTY_PERCENT).groupby("tool")["cpu_s"].median(skipna=False)
    for name in list(tools)[1:]:
        yield f"`fix` with a {name} as an operator", cpu[name], "the built-in", cpu["built-in"]


def divide_by_bound(block: Array) -> Array:
    return block / BOUND


def _replacing_max_abs(source: Any) -> Tool:
    black_box = {"normalization": [as_operator(source, "black-box")]}
    return prep("fix", space="paper", branches=1, forbid=["max-abs"], operators=black_box)


def commands(rows: int, repeats: int = 3) -> Iterator[Row]:
    """The commands on files, against the estimator on a frame. A median discounts lazy imports."""
    X, y = generated(rows, NUMBERS)
    estimator = PrepClassifier("fix", strategy_params={"space": "paper"}, holdout=0.2)
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        data, saved, out = (Path(folder, name) for name in ("in.csv", "fit.prepkit", "out.csv"))
        X.join(y).to_csv(data, index=False)
        search = ["--target", str(y.name), "--strategy", "fix", "--set", "space=paper"]
        cases: list[tuple[str, list[object], Path, Callable[[], object]]] = [
            ("fit", [data, *search], saved, partial(estimator.fit, X, y)),
            ("predict", [saved, data], out, partial(estimator.predict, X)),
        ]
        for name, arguments, made, method in cases:
            yield (
                f"`prepkit {name}`, {rows:,} rows",
                wall_seconds(partial(_prepkit_into, made, name, *arguments), repeats),
                f"`PrepClassifier.{name}`",
                wall_seconds(method, repeats),
            )


def _prepkit_into(out: Path, *arguments: object) -> None:
    out.unlink(missing_ok=True)
    _prepkit(*arguments, "--out", out)


def _prepkit(*arguments: object) -> None:
    done = subprocess.run(
        [Path(sys.executable).with_name("prepkit"), *map(str, arguments)],
        env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise PrepkitError(f"prepkit {arguments[0]} failed:\n{done.stderr}")
