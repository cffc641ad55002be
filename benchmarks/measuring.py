"""Score, time and weigh each tool on each table, in a process of its own."""

import gc
import multiprocessing
import resource
import sys
import time
from collections.abc import Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from itertools import product
from typing import Any

import pandas as pd
import torch
from threadpoolctl import threadpool_limits

from benchmarks.protocols import Protocol
from benchmarks.tables import Loader, generated
from benchmarks.tools import Tool

FIGURES = ["score", "columns", "cpu_s", "wall_s", "peak_mb"]
WARM_UP_ROWS = 300


def measure(
    tables: Mapping[str, Loader], tools: Mapping[str, Tool], protocol: Protocol, jobs: int = 1
) -> pd.DataFrame:
    """One row for each table and tool. A failure is printed, and its figures are missing."""
    _warm_up(tools, protocol)
    warm_mb = _peak_mb()
    waiting = list(product(tables, tools))
    rows: dict[tuple[str, str], dict[str, float]] = {pair: {} for pair in waiting}
    running: dict[Future[dict[str, float]], tuple[ProcessPoolExecutor, str, str]] = {}
    while waiting or running:
        while waiting and len(running) < jobs:
            table, tool = waiting.pop(0)
            # A pool for each, since a process's peak memory cannot be reset.
            pool = ProcessPoolExecutor(1, multiprocessing.get_context("fork"))
            started = pool.submit(_measure_one, tables[table], tools[tool], protocol, warm_mb)
            running[started] = pool, table, tool
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            pool, table, tool = running.pop(future)
            pool.shutdown()
            if error := future.exception():
                outcome = f"FAILED: {error!r}"
            else:
                rows[table, tool] = future.result()
                outcome = "{score:.4f} in {cpu_s:.2f} s".format(**future.result())
            print(f"{table}, {tool}: {outcome}", file=sys.stderr, flush=True)
    records: list[dict[str, Any]] = [
        {"table": table, "tool": tool, **figures} for (table, tool), figures in rows.items()
    ]
    return pd.DataFrame(records, columns=["table", "tool", *FIGURES])


def _warm_up(tools: Mapping[str, Tool], protocol: Protocol) -> None:
    """Load the modules that libraries import on first use, so that each fork inherits them."""
    split = protocol(generated(WARM_UP_ROWS))
    with threadpool_limits(1):
        for tool in tools.values():
            tool(split)


def _measure_one(load: Loader, tool: Tool, protocol: Protocol, warm_mb: float) -> dict[str, float]:
    at_fork_mb = _peak_mb()
    gc.freeze()  # A collection would otherwise copy every inherited page, on the tool's time.
    torch.set_num_threads(1)
    split = protocol(load())
    with threadpool_limits(1):
        wall, cpu = time.perf_counter(), time.process_time()
        fitted = tool(split)
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        score = fitted.estimator.score(*split.scored)
    # A fork's own peak leaves out the library pages that it does not touch again.
    peak = warm_mb + _peak_mb() - at_fork_mb
    return dict(zip(FIGURES, [score, fitted.columns, cpu, wall, peak], strict=True))


def _peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
