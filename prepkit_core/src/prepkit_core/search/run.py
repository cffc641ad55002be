"""One run: hold rows out, search, score honestly, then fit the recipe on all rows."""

import logging
import time
from typing import Any

import attrs
import numpy as np
from threadpoolctl import threadpool_limits

from prepkit_core.arrays import Array
from prepkit_core.checkpoints.fingerprint import fingerprint
from prepkit_core.checkpoints.journal import Journal
from prepkit_core.clock import Clock
from prepkit_core.errors import OperatorError, PrepkitError
from prepkit_core.models.protocol import EndModel, Predictor, Training
from prepkit_core.recipe.graph import Graph
from prepkit_core.recipe.plan import Node, Plan
from prepkit_core.recipe.recipe import Recipe
from prepkit_core.recipe.refitting import fit_graph
from prepkit_core.recipe.summary import Holdout, Summary
from prepkit_core.rows import Rows
from prepkit_core.search import splits as splitting
from prepkit_core.search.chain import search_chain
from prepkit_core.search.leaks import suspected_leaks
from prepkit_core.search.problem import Problem
from prepkit_core.search.scoring import Metric
from prepkit_core.search.settings import Settings
from prepkit_core.search.sizes import refuse_too_wide, search_rows
from prepkit_core.search.space import Space
from prepkit_core.search.strategy import build_chain, default_chain
from prepkit_core.search.task import Task
from prepkit_core.workers import cluster_for_jobs_only

logger = logging.getLogger("prepkit")

MIN_SEARCH_ROWS = 50
TIMING_ROWS = 2_000
# Past the deadline, an end model still gets this long: an untrained one is of no use.
LEAST_FIT_SECONDS = 0.15
INTERRUPTED = "The search was interrupted."
TOO_FEW_ROWS = "Too few rows or groups to validate a search, so this is the default pipeline."


def task_for(data: Any, y: Any, *, from_file: bool = False, **settings: Any) -> Task:
    """The task that a strategy would be given, for work outside a search."""
    problem = Problem.of(data, y, from_file=from_file, cv=settings.get("cv"))
    return Run(problem, Settings(**settings)).task()


class Run:
    def __init__(self, problem: Problem, settings: Settings, clock: Clock | None = None) -> None:
        self.problem, self.settings = problem, settings
        self.clock = clock or Clock.after(settings.time_limit)
        self.rows = problem.rows
        self.model: EndModel = settings.end_model(self.rows.target)
        self.chain = build_chain(settings.strategy, settings.strategy_params, settings.registry)
        self.metric = Metric.of(settings.scoring, self.rows.target.n_classes > 0)
        self.notes = list(problem.notes)
        self.kept, self.held = self._hold_out()
        self.journal: Journal | None = None

    def finish(self) -> tuple[Recipe, Array]:
        """The recipe, and its cross-fitted output on the fitted rows, which may be sparse."""
        # One BLAS thread, so that results do not depend on the number of cores.
        with threadpool_limits(1, user_api="blas"), cluster_for_jobs_only():
            task = self.task()
            # Opened once the settings have passed their checks, so that a typo claims no folder.
            self.journal = self._open_journal()
            task = attrs.evolve(task, journal=self.journal)
            failure = None
            while True:
                try:
                    return self._attempt(task)
                except OperatorError as error:
                    task, failure = self._without(task, error), error
                except PrepkitError as error:
                    if failure is None:
                        raise
                    raise PrepkitError(f"{failure}. Without it: {error}") from failure

    def _open_journal(self) -> Journal | None:
        settings = self.settings
        if settings.checkpoint is None:
            return None
        identity = fingerprint(self.problem, settings, self.chain)
        return Journal.open(settings.checkpoint, identity, settings.seed, settings.registry)

    def _attempt(self, task: Task) -> tuple[Recipe, Array]:
        default = task.default_plan()
        if self._can_search(task):
            found = search_chain(self.chain, attrs.evolve(task, clock=self._search_clock(default)))
        else:
            chain = default_chain(self.settings.strategy_params, self.settings.registry)
            found = attrs.evolve(search_chain(chain, task), notes=[TOO_FEW_ROWS])
        task.forget()
        if self.clock.interrupted.is_set():
            found = attrs.evolve(found, notes=[*found.notes, INTERRUPTED])
        if self.journal and self.journal.reused:
            logger.info("Reused %d steps from %s.", self.journal.reused, self.journal.folder)
        logger.info("Fitting the recipe on %d rows.", len(self.rows))
        holdout = self._score_held_out(found.plan, default) if len(self.held) else None
        self.settings.progress("fitting on all rows", 0.0)
        graph, features, predictor = self._fit(
            found.plan, self.rows, self.clock, self.settings.fit_model
        )
        used = set(graph.columns)
        summary = Summary(
            task=self.rows.target.task,
            strategy=" + ".join(self.chain),
            model=self.model.name,
            rows=len(self.rows),
            target=self.problem.target_name,
            holdout=holdout,
            validation_loss=found.loss,
            dropped=[name for name in self.rows.table.columns if name not in used],
            leaks=suspected_leaks(self.rows, self.settings.seed),
            notes=self.notes + found.notes,
            history=found.history,
            details=found.details,
        )
        return Recipe(
            self.problem.schema, graph, summary, predictor, self.rows.target.classes
        ), features

    def _without(self, task: Task, error: OperatorError) -> Task:
        origins = self.settings.registry.origins
        essential = any(
            error.operator == t.default and not t.optional and origins["TF type", t.name].built_in
            for t in self.settings.registry.types.values()
        )
        if essential or error.operator in task.set_aside:
            raise error
        self.notes.append(f"{error}. It was set aside.")
        logger.warning(self.notes[-1])
        space = task.space.keeping(lambda operator: operator.name != error.operator)
        return attrs.evolve(task, space=space, set_aside=task.set_aside | {error.operator})

    def _hold_out(self) -> tuple[Array, Array]:
        everything = np.arange(len(self.rows))
        if not self.settings.holdout:
            return everything, everything[:0]
        places = self.rows.positions(self.settings.seed + 1)
        kept, held = self.rows.splits(places, 1 - self.settings.holdout, 1)[0]
        if len(kept) < MIN_SEARCH_ROWS or len(held) < 10:
            self.notes.append("Too few rows or groups to hold any out.")
            return everything, everything[:0]
        return kept, held

    def task(self) -> Task:
        settings, problem = self.settings, self.problem
        space = Space(settings.registry.types.values())
        if self.model.family != "trees":
            space = space.keeping(lambda operator: not operator.for_trees)
        for encoder in space.encoders()[:1]:
            refuse_too_wide(problem.schema, self.rows, encoder)
        size = search_rows(problem.schema)
        seen = self.kept[self.rows.only().take(self.kept).sample(size, settings.seed)]
        if len(seen) < len(self.kept):
            self.notes.append(f"The search used a random sample of {len(seen):,} rows.")
        rows = self.rows if len(seen) == len(self.rows) else self.rows.take(seen)
        if problem.validation is not None:
            rows = rows.followed_by(problem.validation)
            splits = [(np.arange(len(seen)), np.arange(len(seen), len(rows)))]
        elif problem.splits is not None:
            splits = splitting.restricted(problem.splits, seen)
        else:
            splits = splitting.automatic_splits(rows, settings.cv, settings.seed)
        everything = np.arange(len(rows))
        splits = splits or [(everything, everything[:0])]
        refitted = len(self.rows) + (len(self.kept) if len(self.held) else 0)
        task = Task(
            rows=rows,
            splits=splits,
            refits=refitted / len(splits[0][0]),
            columns={name: Node(kind, name) for name, kind in rows.table.kinds.items()},
            model=self.model,
            registry=settings.registry,
            space=space,
            metric=None if settings.scoring is None else self.metric,
            seed=settings.seed,
            clock=self.clock,
            progress=settings.progress,
            n_jobs=settings.n_jobs,
            reserved=len(rows) - len(seen),
            interchangeable=problem.interchangeable,
        )
        if task.metric is not None and len(task.scored):
            # A metric that does not fit the target fails now, not after the search.
            classes = rows.target.n_classes
            even = (
                np.full((len(task.scored), classes), 1 / classes)
                if classes
                else task.scored.target.values
            )
            task.metric.score(even, task.scored)
        return task

    def _can_search(self, task: Task) -> bool:
        return len(task.rows) >= MIN_SEARCH_ROWS and len(task.scored) > 0

    def _search_clock(self, default: Plan) -> Clock:
        """Leaves time for the fits that follow the search, judged from a small one."""
        if not self.clock.limited:
            return self.clock
        sample = self.rows.take(self.rows.sample(TIMING_ROWS, self.settings.seed))
        started = time.monotonic()
        self._fit(default, sample, self.clock.share(0.1), self.settings.fit_model, rough=True)
        one_fit = (time.monotonic() - started) * (len(self.rows) / len(sample)) ** 0.8
        reserve = one_fit * (8 if len(self.held) else 4)
        remaining = self.clock.remaining()
        return self.clock.leaving(min(max(reserve, 0.15 * remaining), 0.7 * remaining))

    def _fit(
        self, plan: Plan, rows: Rows, clock: Clock, with_model: bool = True, rough: bool = False
    ) -> tuple[Graph, Array, Predictor | None]:
        seed = self.settings.seed
        sparse = self.model.takes_sparse or not with_model
        graph, features = fit_graph(plan, rows, seed, sparse, self.settings.n_jobs)
        if not with_model:
            return graph, features, None
        # An interruption ends the search, but the end model is still trained in full.
        training = Training(
            target=rows.target,
            weights=rows.weights,
            seed=seed,
            clock=Clock(
                max(clock.deadline, time.monotonic() + (0 if rough else LEAST_FIT_SECONDS))
            ),
            rough=rough,
        )
        return graph, features, self.model.fit(features, training)

    def _score_held_out(self, plan: Plan, default: Plan) -> Holdout | None:
        self.settings.progress("scoring held-out rows", 0.0)
        kept, held = self.rows.view(self.kept), self.rows.view(self.held)
        # Both get the same time, so that a time limit favours neither.
        seconds = (self.clock.deadline - time.monotonic()) / 4

        def predict(candidate: Plan) -> Array:
            graph, _, predictor = self._fit(candidate, kept, Clock.after(seconds))
            assert predictor is not None
            return graph.predicted(predictor, held.table, self.settings.n_jobs)

        old = predict(default)
        new = old if plan == default else predict(plan)
        holdout = self.metric.holdout(new, old, held.only())
        if holdout is None:
            self.notes.append(
                f"The held-out rows have too few classes or groups for {self.metric.name}."
            )
        return holdout
