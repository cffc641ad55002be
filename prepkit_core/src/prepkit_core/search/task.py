"""The task: everything a strategy is given, and the one way it scores a plan."""

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from prepkit_core.arrays import Array
from prepkit_core.clock import Clock
from prepkit_core.models.losses import log_loss, squared_loss
from prepkit_core.models.protocol import EndModel, Training
from prepkit_core.operators.calling import operator_suits
from prepkit_core.operators.primitives import is_missing
from prepkit_core.plugins.registry import Registry
from prepkit_core.recipe.fitting import Fitter
from prepkit_core.recipe.plan import Node, Plan, in_order, unique_name
from prepkit_core.rows import Rows, Split
from prepkit_core.search.space import Space

# Loading a recipe imports this module through the strategies, and must not wait for scikit-learn.
if TYPE_CHECKING:
    from prepkit_core.checkpoints.journal import Journal
    from prepkit_core.search.scoring import Metric

Progress = Callable[[str, float], None]


def no_progress(stage: str, fraction: float) -> None:
    """Library code is quiet by default."""


@attrs.frozen(eq=False)
class Evaluation:
    """Predictions and losses on the validation rows of every split, one after another."""

    predicted: Array
    losses: Array
    loss: float


@attrs.frozen(eq=False, slots=False, kw_only=True)
class Task:
    rows: Rows
    splits: Sequence[Split]
    columns: Plan
    """What the strategy builds on: the input columns, or the outputs of the strategy before."""
    model: EndModel
    registry: Registry
    space: Space
    metric: Metric | None = None
    """The user's own, if any. It then decides between candidates instead of the loss."""
    seed: int = 0
    clock: Clock = attrs.Factory(Clock)
    progress: Progress = no_progress
    n_jobs: int | None = None
    reserved: int = 0
    """How many of the last rows are the user's own validation set, which nothing trains on."""
    interchangeable: bool = False
    """Whether the splits are random, so that any rows could stand for new ones."""
    set_aside: frozenset[str] = frozenset()
    """Operators that misbehaved in this run."""
    refits: float = 1.0
    """The rows that the run fits after the search, as a multiple of a split's training rows."""
    journal: Journal | None = None
    _fitters: dict[int, Fitter] = attrs.Factory(dict)

    @functools.cached_property
    def scored(self) -> Rows:
        """The validation rows, in the order of an `Evaluation`."""
        return self.rows.only().take(np.concatenate([scored for _, scored in self.splits]))

    def fitter(self, split: int = 0) -> Fitter:
        """Values of nodes on all rows, with statistics from one split's training rows."""
        if split not in self._fitters:
            self._fitters[split] = Fitter(self.rows, self.splits[split][0], self.seed)
        return self._fitters[split]

    def forget(self) -> None:
        """Free the values that the fitters remember, but for those of the task's own columns."""
        own = in_order(self.columns.values())
        for fitter in self._fitters.values():
            fitter.fitted = {node: fitter.fitted[node] for node in own if node in fitter.fitted}

    def in_column_order(self, plan: Plan) -> Plan:
        """The plan, with its outputs in the order of the input columns that they start from."""
        places = {name: place for place, name in enumerate(self.rows.table.columns)}
        return dict(sorted(plan.items(), key=lambda item: places[item[1].sources[0]]))

    def training(self, index: Array, rough: bool = True) -> Training:
        rows = self.rows.only().take(index)
        return Training(
            target=rows.target, weights=rows.weights, seed=self.seed, clock=self.clock, rough=rough
        )

    def varies(self, node: Node) -> bool:
        """Whether a node has two different values, a gap counting as one."""
        values = self.fitter()(node).values
        gaps = is_missing(values)
        return bool((gaps != gaps[0]).any() or ((values != values[0]) & ~gaps).any())

    def simple_columns(self) -> Plan:
        """The columns that vary, with each date replaced by its parts."""
        simple: Plan = {}
        for name, node in self.columns.items():
            if node.kind != "date":
                simple[name] = node
                continue
            for tf_type in self.space.expanding("date"):
                for part in tf_type.operators:
                    part_name = unique_name(f"{name}_{part.name}", self.columns, simple)
                    simple[part_name] = self.space.cleaned(node).then(part)
        varying = {name: node for name, node in simple.items() if self.varies(node)}
        return varying or dict(list(simple.items())[:1])

    def prepared(self, node: Node, space: Space | None = None) -> Node:
        """A number or category after the default pipeline. Trees need no scaling."""
        space = space or self.space
        if node.kind == "category":
            node, encoders = space.cleaned(node), space.encoders()
            for encoder in encoders:
                if encoder.for_trees and operator_suits(encoder, self.fitter()(node).values):
                    return node.then(encoder)
            return node.then(encoders[0])
        if not (self.model.takes_gaps or node.complete):
            node = space.cleaned(node)
        return node if self.model.family == "trees" else space.scaled(node)

    def default_plan(self, space: Space | None = None) -> Plan:
        return {name: self.prepared(node, space) for name, node in self.simple_columns().items()}

    def evaluate(self, nodes: Iterable[Node]) -> Evaluation:
        """Train the end model on these outputs, and predict the validation rows."""
        listed = list(nodes)
        return self.evaluate_each(lambda split: listed)

    def evaluate_each(self, nodes_of: Callable[[int], Iterable[Node]]) -> Evaluation:
        """`evaluate`, for outputs that differ from split to split."""
        matrices: Iterable[Array] = (
            self.fitter(split).matrix(list(nodes_of(split))) for split in range(len(self.splits))
        )
        if self.journal is not None:
            matrices = list(matrices)  # They name the step. Otherwise, few are held at a time.
        # A fit that Ctrl-C cut short would make the best candidate so far look poor.
        patient = attrs.evolve(self, clock=self.clock.uninterrupted())

        def predict() -> Array:
            jobs = (
                (self.model, matrix, train, scored, patient.training(train))
                for matrix, (train, scored) in zip(matrices, self.splits, strict=True)
            )
            predictions, cuts = zip(*self.map(_fit_and_predict, jobs), strict=True)
            self.clock.cuts.count += sum(cuts)
            return np.concatenate(predictions)

        return self.evaluation(self.remembered("evaluation", predict, matrices))

    def remembered[T](self, name: str, compute: Callable[[], T], *inputs: Any) -> T:
        """`compute()`, or what it gave an earlier run with the same checkpoint.

        `inputs` are all that it depends on besides this task. It may return JSON values, tuples,
        arrays, nodes and trials, and must change nothing that later steps read.
        """
        if self.journal is None:
            return compute()
        space = [(t.name, t.default, [op.name for op in t.operators]) for t in self.space.types]
        own = [self.rows.target, self.splits, self.columns, self.model.name, self.seed]
        return self.journal.remembered(
            [name, inputs, own, space, self.set_aside], compute, self.clock
        )

    def evaluation(self, predicted: Array) -> Evaluation:
        losses = self.losses(predicted, self.scored)
        return Evaluation(predicted, losses, float(np.average(losses, weights=self.scored.weights)))

    def losses(self, predicted: Array, rows: Rows) -> Array:
        # Trees and neighbours predict exact zeros, which the log loss would punish without limit.
        smooth = rows.target.n_classes and self.model.family in ("linear", "network")
        return (log_loss if smooth else squared_loss)(predicted, rows.target)

    def score(self, evaluation: Evaluation) -> float:
        """One number that is higher for a better plan: the user's metric, or the loss negated."""
        if self.metric is not None:
            return self.metric.score(evaluation.predicted, self.scored)
        target = self.scored.target
        return -evaluation.loss / (1 if target.n_classes else float(target.values.var()) or 1)

    def improves(self, new: Evaluation, old: Evaluation, errors: float = 1.0) -> bool:
        """Whether `new` beats `old` by more than this many standard errors."""
        if self.metric is not None:
            gain, error, _ = self.metric.gain(new.predicted, old.predicted, self.scored)
            if np.isfinite(gain) and np.isfinite(error):
                return gain > errors * error
        from prepkit_core.search.scoring import mean_and_error

        gain, error = mean_and_error(old.losses - new.losses, self.scored)
        return gain > errors * error

    def map[T](self, function: Callable[..., T], jobs: Iterable[tuple[Any, ...]]) -> list[T]:
        """Call a function on each tuple of arguments, on `n_jobs` threads or joblib's backend."""
        from prepkit_core.workers import run_jobs

        return list(run_jobs(function, jobs, self.n_jobs, prefer="threads"))


def _fit_and_predict(
    model: EndModel, features: Array, train: Array, scored: Array, training: Training
) -> tuple[Array, bool]:
    """Also whether the fit was cut short, since another process has its own clock."""
    cuts = training.clock.cuts.count
    predicted = model.fit(features[train], training).predict(features[scored])
    return predicted, training.clock.cuts.count > cuts
