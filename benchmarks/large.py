"""Large files through the command line, and two Dask workers against one."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import joblib
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.comparison import Options, Outcome
from benchmarks.tables import planted
from benchmarks.timings import Row, outcome_of, wall_seconds
from prepkit_core import PrepClassifier, PrepkitError, PrepSearch
from prepkit_core.files import write_frame

ROW_GROUP = 1_000_000
DASK_RUNS = 3
BUILTIN = {"space": "builtin"}
# A process starts with its parent's peak memory, so a small parent has to measure it.
WEIGH = (
    "import resource, subprocess, sys;"
    "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6)"
)

Weighed = tuple[Row, float]
"""With the command's peak MB, or 0."""


def large(options: Options) -> Outcome:
    if not options.complete or options.jobs > 1:
        raise PrepkitError("large takes no --tables, --tools, --jobs or --development.")
    with tempfile.TemporaryDirectory() as name:
        measured = [
            applying(Path(name), 20_000_000),
            fitting(Path(name, "table.csv"), 200_000),
            fitting(Path(name, "table.parquet"), 1_000_000),
            two_workers(5_000, 8),
            two_workers(5_000, 48),
        ]
    rows, peaks = zip(*measured, strict=True)
    outcome = outcome_of(rows)
    outcome.results["peak_mb"] = peaks
    outcome.summary["Peak MB"] = [f"{peak:.0f}" if peak else "" for peak in peaks]
    return outcome


def applying(folder: Path, rows: int) -> Weighed:
    data, recipe, out = folder / "new.parquet", folder / "new.prepkit", folder / "out.parquet"
    X, y = planted(min(rows, ROW_GROUP), 9, categories=1, levels=4)
    search = PrepSearch("fix", strategy_params={**BUILTIN, "branches": 1})
    search.fit(X[:5_000], y[:5_000]).recipe_.save(recipe)
    group = pa.Table.from_pandas(X)
    with pq.ParquetWriter(data, group.schema, use_dictionary=["c0"]) as writer:
        for start in range(0, rows, len(group)):
            writer.write_table(group[: rows - start])
    seconds, peak = _prepkit("apply", recipe, data, "--out", out)
    reading = wall_seconds(lambda: sum(map(len, pq.ParquetFile(data).iter_batches())))
    data.unlink()
    out.unlink()
    return (f"`prepkit apply`, {rows:,} by 10, Parquet", seconds, "Arrow reading it", reading), peak


def fitting(data: Path, rows: int) -> Weighed:
    recipe, page, query = (data.with_suffix(end) for end in (".prepkit", ".html", ".sql"))
    X, y = planted(rows, 50)
    write_frame(pd.concat([X, y], axis=1), data)
    options = ["--target", y.name, "--set", "space=builtin", "--report", page]
    fit, peak = _prepkit("fit", data, *options, "--out", recipe)
    export, _ = _prepkit("export", recipe, "--to", "sql", "--out", query)
    estimator = PrepClassifier(strategy_params=BUILTIN, holdout=0.2, n_jobs=-1)
    what = f"`prepkit fit --report` and `export`, {rows:,} by 50, `{data.suffix}`"
    in_memory = wall_seconds(lambda: estimator.fit(X, y))
    return (what, fit + export, "`PrepClassifier.fit`", in_memory), peak


def two_workers(rows: int, sets: int) -> Weighed:
    from distributed import Client, LocalCluster

    X, y = planted(rows, 10)

    def search(evaluations: int, count: int) -> None:
        parameters = {**BUILTIN, "evaluator": "exact", "evaluations": evaluations}
        PrepSearch("fel", strategy_params=parameters, model="forest", cv=4).fit(
            X[:count], y[:count]
        )

    def seconds(workers: int) -> float:
        with (
            LocalCluster(
                n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
            ) as cluster,
            Client(cluster),
            joblib.parallel_config(backend="dask"),
        ):
            search(1, 200)  # Imports, here and on the workers.
            return wall_seconds(lambda: search(sets, rows))

    pairs = [(seconds(2), seconds(1)) for _ in range(DASK_RUNS)]
    two, one = map(statistics.median, zip(*pairs, strict=True))
    return (f"`fel` on two Dask workers, {sets} sets", two, "one worker", one), 0


def _prepkit(*arguments: object) -> tuple[float, float]:
    """A command's wall time and peak MB."""
    program = Path(sys.executable).with_name("prepkit")
    started = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", WEIGH, program, *map(str, arguments)], capture_output=True, text=True
    )
    if done.returncode:
        raise PrepkitError(f"prepkit {arguments[0]} failed:\n{done.stderr}")
    return time.perf_counter() - started, float(done.stdout)
