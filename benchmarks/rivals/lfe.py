"""LFE (Nargesian et al., 2017): networks that learned on other tables recommend operators."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations

import attrs
import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import f1_score
from sklearn.neural_network import MLPClassifier

from benchmarks.rivals.expanding import Expanding
from prepkit_core import Array, Found, Node, Operator, Task
from prepkit_fe.learning.describing import exqsa
from prepkit_fe.workbench import Workbench

LEAST_GAIN = 0.01
LESSONS_PER_TABLE = 4
LESSON_ROWS = 1_000
LESSON_TREES = 10


@attrs.frozen(eq=False)
class Adviser:
    """For the operators of one arity."""

    operators: Sequence[Operator]
    network: MLPClassifier
    rates: Array
    """How often each operator helped in training."""

    def chances(self, sketches: Array) -> Array:
        """That each operator helps, as if training had held as many successes as failures."""
        raw = self.network.predict_proba(sketches)
        helps, fails = raw * (1 - self.rates), (1 - raw) * self.rates
        balanced: Array = np.where(self.rates > 0, helps / (helps + fails + 1e-300), 0)
        return balanced


@attrs.frozen(kw_only=True)
class Lfe(Expanding):
    """Adds the likeliest operator for each column or pair, where its chance is above a half."""

    advisers: Mapping[int, Adviser]
    """By arity, from `train_advisers`."""

    def search(self, task: Task) -> Found:
        bench = Workbench(task)
        sketches = _sketches(bench)
        advice: dict[Node, float] = {}
        for arity in range(1, min(self.max_order, len(sketches)) + 1):
            adviser, groups = self.advisers[arity], list(combinations(sketches, arity))
            rows = np.array([np.concatenate([sketches[node] for node in each]) for each in groups])
            for (first, *others), chances in zip(groups, adviser.chances(rows), strict=True):
                advice[first.then(adviser.operators[chances.argmax()], *others)] = chances.max()
        best = sorted(advice, key=lambda node: -advice[node])[: len(bench.originals)]
        added = [node for node in best if advice[node] > 0.5]
        return Found(bench.plan([*bench.originals, *added]), raw=True)


def train_advisers(tasks: Iterable[Task]) -> dict[int, Adviser]:
    """From random columns and pairs of classification tasks."""
    rng = np.random.default_rng(0)
    lessons: dict[int, list[tuple[Array, list[bool]]]] = {1: [], 2: []}
    for task in tasks:
        bench, usable = Workbench(task), Expanding(space="paper").operators(task)
        operators = {arity: [op for op in usable if len(op.accepts) == arity] for arity in lessons}
        sketches = _sketches(bench)
        features = list(sketches)
        for arity in [*lessons][: len(features)] * LESSONS_PER_TABLE:
            group = [features[place] for place in rng.permutation(len(features))[:arity]]
            rows = rng.permutation(len(bench.train))[:LESSON_ROWS]
            bar = _f1(bench, group, rows) + LEAST_GAIN
            made = [group[0].then(operator, *group[1:]) for operator in operators[arity]]
            helped = [_f1(bench, [*group, node], rows) > bar for node in made]
            lessons[arity].append((np.concatenate([sketches[node] for node in group]), helped))
    advisers = {}
    for arity, taught in lessons.items():
        inputs, answers = map(np.array, zip(*taught, strict=True))
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            network = MLPClassifier((64,), alpha=0.01, random_state=0).fit(inputs, answers)
        advisers[arity] = Adviser(operators[arity], network, answers.mean(axis=0))
    return advisers


def _sketches(bench: Workbench) -> dict[Node, Array]:
    target = bench.task.rows.target.take(bench.train)
    upper = target.values > (0 if target.n_classes else np.median(target.values))
    return {node: exqsa(bench.values(node), upper) for node in bench.operands}


def _f1(bench: Workbench, features: list[Node], rows: Array) -> float:
    """Of a small forest that trains on half of the rows and scores the others."""
    X = np.column_stack([bench.values(node) for node in features]).clip(-1e30, 1e30)
    y = bench.task.rows.target.values[bench.train]
    train, scored = rows[::2], rows[1::2]
    forest = RandomForestClassifier(LESSON_TREES, random_state=0).fit(X[train], y[train])
    return float(f1_score(y[scored], forest.predict(X[scored]), average="macro"))
