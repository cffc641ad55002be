"""CAFEM's Figure 2: the paper's score of a search's features, as its evaluations are spent."""

import math
import sys
from collections.abc import Callable, Mapping
from functools import cache
from itertools import product
from pathlib import Path

import attrs
import pandas as pd
import torch
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from benchmarks.comparison import Options, Outcome, chosen
from benchmarks.features.gains import with_spread
from benchmarks.features.protocols import SameFolds, cross_validated
from benchmarks.features.tools import end_model
from benchmarks.protocols import Split
from benchmarks.reporting import svg
from benchmarks.tables import Loader
from prepkit_core import Node, PrepkitError, task_for
from prepkit_fe.learning.strategies import GraphSearch

BUDGET_SHARES = (0, 1 / 12, 1 / 6, 1 / 3, 1 / 2, 2 / 3, 1)


@attrs.frozen(kw_only=True)
class Curves:
    tables: Callable[[Path], Mapping[str, Loader]]
    tools: Mapping[str, GraphSearch]
    reference: str
    """Its budget is everyone's, and its final score is the one to reach."""
    protocol: SameFolds = attrs.Factory(SameFolds)

    def __call__(self, options: Options) -> Outcome:
        if options.earlier is not None:
            raise PrepkitError("Learning curves take no --update.")
        protocol = attrs.evolve(self.protocol, development=options.development)
        tables = chosen("table", options.tables, self.tables(options.folder))
        tools = chosen("tool", options.tools, self.tools)
        tools[self.reference] = self.tools[self.reference]
        budget = tools[self.reference].evaluations
        cases = list(product(tables, tools, range(protocol.repeats)))
        curves = Parallel(options.jobs, return_as="generator")(
            delayed(curve)(attrs.evolve(tools[tool], evaluations=budget), protocol(tables[t](), r))
            for t, tool, r in cases
        )
        rows = []
        for case, points in zip(cases, curves, strict=True):
            rows += [(*case, *point) for point in points.items()]
            print(f"{case[0]}, {case[1]}: {points[budget]:.4f}", file=sys.stderr, flush=True)
        results = pd.DataFrame(rows, columns=["table", "tool", "repeat", "evaluations", "score"])
        return Outcome(results, summary(results, self.reference), plot(results))


def curve(strategy: GraphSearch, split: Split) -> dict[int, float]:
    """At each checkpoint, the score of the features that were kept within so many evaluations."""
    kept: list[tuple[int, frozenset[Node]]] = []

    def note(*_: object) -> None:
        kept.append((process.judge.evaluations, frozenset(process.judge.stand_in.features)))

    @cache
    def score(features: frozenset[Node]) -> float:
        plan = process.bench.plan(sorted(features, key=lambda node: node.key))
        outputs = attrs.evolve(task, columns=plan).default_plan()
        matrix = task.fitter().matrix(list(outputs.values()))
        return cross_validated(end_model("forest", split), matrix, split)

    torch.set_num_threads(1)
    with threadpool_limits(1):
        task = task_for(*split.train, model="forest", seed=split.repeat, cv=split.settings["cv"])
        task = attrs.evolve(task, progress=note)
        process = strategy.process(task)
        note()
        strategy.walk(process)
        marks = [math.ceil(round(share * strategy.evaluations, 6)) for share in BUDGET_SHARES]
        latest = {mark: [f for spent, f in kept if spent <= mark][-1] for mark in marks}
        return {mark: score(features) for mark, features in latest.items()}


def summary(results: pd.DataFrame, reference: str) -> pd.DataFrame:
    scores = results.pivot_table("score", ["tool", "repeat"], "evaluations", sort=False)
    gains = 100 * scores.sub(scores.pop(0), axis=0)
    goal = gains.loc[reference].mean().iloc[-1]
    rows = []
    for tool, own in gains.groupby("tool", sort=False):
        reaching = own.columns[own.mean() >= goal - 1e-9]
        rows.append(
            {
                "Tool": tool,
                **{f"After {count:,}": with_spread(own[count]) for count in own},
                f"Evaluations to reach {reference}'s final score": (
                    f"{reaching[0]:,}" if len(reaching) else "not reached"
                ),
            }
        )
    return pd.DataFrame(rows)


def plot(results: pd.DataFrame) -> str:
    from matplotlib.figure import Figure

    tables = results.groupby("table", sort=False)
    figure = Figure(figsize=(2.4 * max(len(tables), 2), 2.6), layout="constrained")
    panels = figure.subplots(1, len(tables), squeeze=False)[0]
    for panel, (table, own) in zip(panels, tables, strict=True):
        means = own.pivot_table("score", "evaluations", "tool", sort=False)
        panel.plot(means.index, means.to_numpy(), marker=".", label=list(means.columns))
        panel.set(title=table, xlabel="evaluations")
    panels[0].set(ylabel="F1 or 1 - RAE")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    return svg(figure)
