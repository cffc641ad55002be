"""Suites whose every row is one time against another."""

import statistics
import time
from collections.abc import Callable, Sequence

import pandas as pd

from benchmarks.comparison import Outcome

# What was measured, its seconds, what it is compared with, and the seconds of that.
Row = tuple[str, float, str, float]


def wall_seconds(action: Callable[[], object], repeats: int = 1) -> float:
    """The median wall time."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        action()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def outcome_of(rows: Sequence[Row]) -> Outcome:
    results = pd.DataFrame(rows, columns=["what", "ms", "against", "against_ms"])
    results[["ms", "against_ms"]] *= 1_000
    summary = {
        "What": results["what"],
        "Time": results["ms"].map(_readable),
        "Against": results["against"],
        "Its time": results["against_ms"].map(_readable),
        "Ratio": (results["ms"] / results["against_ms"]).map("{:.3g}".format),
    }
    return Outcome(results, pd.DataFrame(summary))


def _readable(ms: float) -> str:
    return f"{ms / 1_000:.3g} s" if ms >= 999.5 else f"{ms:.3g} ms"
