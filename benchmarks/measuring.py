"""Score, time and weigh each tool on each table, in a process of its own."""

import gc
import multiprocessing
import resource
import sys
import time
from collections.abc import Collection, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from itertools import chain, product
from typing import Any

import pandas as pd
import torch
from threadpoolctl import threadpool_limits

from benchmarks.protocols import Protocol
from benchmarks.tables import Loader, generated
from benchmarks.tools import Tool

FIGURES = ["score", "columns", "cpu_s", "wall_s", "peak_mb"]
WARM_UP_ROWS = 1_000

# A table, a tool and a repeat.
Case = tuple[str, str, int]


def measure(
    tables: Mapping[str, Loader],
    tools: Mapping[str, Tool],
    protocol: Protocol,
    jobs: int = 1,
    once: Collection[str] = (),
) -> pd.DataFrame:
    """One row for each table, tool and repeat. A failure is printed and has no figures."""
    _warm_up(tools, protocol)
    warm_mb = _peak_mb()
    waiting = [
        (table, tool, repeat)
        for table, tool in product(tables, tools)
        for repeat in range(1 if tool in once else protocol.repeats)
    ]
    rows: dict[Case, dict[str, float]] = {case: {} for case in waiting}
    running: dict[Future[dict[str, float]], tuple[ProcessPoolExecutor, Case]] = {}
    while waiting or running:
        while waiting and len(running) < jobs:
            table, tool, repeat = case = waiting.pop(0)
            # A pool for each, since a process's peak memory cannot be reset.
            pool = ProcessPoolExecutor(1, multiprocessing.get_context("fork"))
            started = pool.submit(
                _measure_one, tables[table], tools[tool], protocol, repeat, warm_mb
            )
            running[started] = pool, case
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            pool, case = running.pop(future)
            pool.shutdown()
            if error := future.exception():
                outcome = f"FAILED: {error!r}"
            else:
                rows[case] = future.result()
                outcome = "{score:.4f} in {cpu_s:.2f} s".format(**future.result())
            print(f"{case[0]}, {case[1]}: {outcome}", file=sys.stderr, flush=True)
    records: list[dict[str, Any]] = [
        {"table": table, "tool": tool, "repeat": repeat, **figures}
        for (table, tool, repeat), figures in rows.items()
    ]
    figures = dict.fromkeys(chain(FIGURES, *rows.values()))
    return pd.DataFrame(records, columns=["table", "tool", "repeat", *figures])


def _warm_up(tools: Mapping[str, Tool], protocol: Protocol) -> None:
    """Load the modules that libraries import on first use, so that each fork inherits them."""
    split = protocol(generated(WARM_UP_ROWS))
    with threadpool_limits(1):
        for tool in tools.values():
            tool(split)


def _measure_one(
    load: Loader, tool: Tool, protocol: Protocol, repeat: int, warm_mb: float
) -> dict[str, float]:
    at_fork_mb = _peak_mb()
    gc.freeze()  # A collection would otherwise copy every inherited page, on the tool's time.
    torch.set_num_threads(1)
    split = protocol(load(), repeat)
    with threadpool_limits(1):
        wall, cpu = time.perf_counter(), time.process_time()
        fitted = tool(split)
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        score = protocol.judge(fitted.estimator, split)
    # A fork's own peak leaves out the library pages that it does not touch again.
    peak = warm_mb + _peak_mb() - at_fork_mb
    return dict(
        zip(FIGURES, [score, fitted.columns, cpu, wall, peak], strict=True), **fitted.figures
    )


def _peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
