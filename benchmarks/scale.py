"""Time and memory on generated tables of every shape, with boosting in the same run."""

import re
from functools import partial

import attrs
import pandas as pd

from benchmarks.comparison import Options, Outcome, chosen
from benchmarks.measuring import measure
from benchmarks.peers import boosting
from benchmarks.protocols import Protocol, Split
from benchmarks.tables import Labelled, Loader, planted
from benchmarks.tools import Fitted, prep

SCORED = 5_000
STRATEGIES = ("auto", "greedy", "cafem", "fel", "flex", "fix", "random", "default")
PLANTED_PAIRS = [("x2", "x3"), ("x4", "x5")]


def _table(rows: int, *shape: int) -> Loader:
    return partial(planted, rows + SCORED, *shape)


# No commas in the names, since --tables splits there.
CASES: dict[str, Loader] = {
    "200 by 10": _table(200, 10),
    "100k by 50": _table(100_000, 50),
    "1M by 50": _table(1_000_000, 50),
    "5k by 200": _table(5_000, 200),
    "5k by 2k": _table(5_000, 2_000),
    "50k by 20 with 30 classes": _table(50_000, 20, 30),
    "500k by 20 with 10 of 5k levels": _table(500_000, 10, 2, 10, 5_000),
}


@attrs.frozen(kw_only=True)
class LastRows(Protocol):
    """Slices, so that the table is never copied."""

    def __call__(self, table: Labelled, repeat: int = 0) -> Split:
        X, y = table
        cut = len(y) - min(SCORED, len(y) - 200)
        return Split((X[:cut], y[:cut]), None, (X[cut:], y[cut:]))


def searched(strategy: str, split: Split) -> Fitted:
    fitted = prep(strategy, space="builtin")(split)
    formulas = fitted.estimator.recipe_.formulas()
    # An imputer also reads several columns, without combining them.
    texts = [text for name, text in formulas.items() if name.startswith("feature_")]
    words = [set(re.findall(r"\w+", text)) for text in texts]
    found = sum(any(used.issuperset(pair) for used in words) for pair in PLANTED_PAIRS)
    return attrs.evolve(fitted, figures={"pairs_found": found})


def scale(options: Options) -> Outcome:
    parts = []
    for name, load in chosen("table", options.tables, CASES).items():
        tools = {s: partial(searched, s) for s in STRATEGIES if s in (options.tools or STRATEGIES)}
        part = measure({name: load}, {**tools, "boosting": boosting}, LastRows(), options.jobs)
        part.loc[part["tool"] == "boosting", "pairs_found"] = 0
        parts.append(part.assign(yardstick_s=part["cpu_s"].iloc[-1]))
    results = pd.concat(parts)
    summary = {
        "Table": results["table"],
        "Tool": results["tool"],
        "Accuracy": results["score"].map("{:.4f}".format),
        "Planted pairs found": results["pairs_found"].map(lambda n: f"{n:.0f} of 2" if n else ""),
        "CPU s": results["cpu_s"].map("{:.1f}".format),
        "CPU / boosting": (results["cpu_s"] / results["yardstick_s"]).map("{:.1f}".format),
        "Peak MB": results["peak_mb"].map("{:.0f}".format),
    }
    return Outcome(results, pd.DataFrame(summary))
