"""Running every entry on every split, and scoring them side by side."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from prepkit_core.comparing.jobs import Answers, search_and_predict
from prepkit_core.comparing.results import Comparison, Entry, Estimate
from prepkit_core.errors import PrepkitError
from prepkit_core.plugins.registry import Registry, default_registry
from prepkit_core.rows import Rows, Split
from prepkit_core.search.problem import Problem
from prepkit_core.search.run import MIN_SEARCH_ROWS
from prepkit_core.search.scoring import Metric, jackknife, margin
from prepkit_core.search.settings import Settings, seed_of
from prepkit_core.search.splits import automatic_splits
from prepkit_core.search.strategy import build_chain, parameter_keys
from prepkit_core.search.task import no_progress
from prepkit_core.workers import run_jobs

logger = logging.getLogger("prepkit")

STRATEGIES = ("fix", "auto")
DEFAULT, BOOSTING = "default", "plain boosting"


def compare(
    X: Any,
    y: Any,
    strategies: str | Sequence[str] = STRATEGIES,
    *,
    strategy_params: Mapping[str, Any] | None = None,
    model: Any = "linear",
    scoring: Any = None,
    splits: float | None = None,
    time_limit: float | None = None,
    column_types: Mapping[str, str] | None = None,
    task: str | None = None,
    sample_weight: Any = None,
    groups: Any = None,
    times: Any = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    registry: Registry | None = None,
) -> Comparison:
    """Score `strategies`, the default pipeline and plain boosting on the same held-out rows.

    `splits` is a number of folds, or the share of rows that one split holds out. `"greedy+fix"`
    is a chain. The other arguments are those of the estimators.
    """
    seed = seed_of(random_state)
    problem = Problem.of(
        X,
        y,
        task=task,
        types=column_types,
        weights=sample_weight,
        groups=groups,
        times=times,
        seed=seed,
    )
    settings = Settings(
        strategy_params=strategy_params or {},
        model=model,
        scoring=scoring,
        time_limit=time_limit,
        seed=seed,
        n_jobs=n_jobs,
        registry=registry or default_registry(),
    )
    names = [strategies] if isinstance(strategies, str) else strategies
    return compare_on(problem, settings, names, splits)


def compare_on(
    problem: Problem, settings: Settings, strategies: Sequence[str], splits: float | None
) -> Comparison:
    rows = problem.rows
    model = settings.end_model(rows.target)
    metric = Metric.of(settings.scoring, rows.target.n_classes > 0)
    entries = _entries(settings, strategies)
    parts = automatic_splits(rows, splits, settings.seed + 1, "splits")
    # In time order, the earliest folds can have too little past to search on.
    parts = [(train, held) for train, held in parts if len(train) >= MIN_SEARCH_ROWS]
    if not parts:
        raise PrepkitError(
            f"Too few rows or groups to compare: a split needs {MIN_SEARCH_ROWS} rows to train on."
        )
    scored = rows.only().take(np.concatenate([held for _, held in parts]))
    results = _run(problem, parts, entries, settings)
    if all(isinstance(result, str) for result in results.values()):
        raise PrepkitError(f"Every entry failed. The default pipeline: {results[DEFAULT]}")
    return Comparison(
        metric=metric.name,
        model=model.name,
        rows=len(scored),
        splits=len(parts),
        entries=[_entry(name, results, metric, scored) for name in entries],
    )


def _entries(settings: Settings, strategies: Sequence[str]) -> dict[str, Settings]:
    chains = {name: name.split("+") for name in (DEFAULT, *strategies)}
    given, registry = settings.strategy_params, settings.registry
    # A misspelt name or parameter is refused now, and not counted as one entry's failure.
    build_chain([link for chain in chains.values() for link in chain], given, registry)
    common = attrs.evolve(settings, strategy_params={}, n_jobs=None, progress=no_progress)
    entries = {}
    for name, chain in chains.items():
        known = {key for link in chain for key in parameter_keys(link, registry)}
        own = {key: value for key, value in given.items() if key in known}
        entries[name] = attrs.evolve(common, strategy=chain, strategy_params=own)
    return entries | {BOOSTING: attrs.evolve(common, strategy=DEFAULT, model="boosting")}


def _run(
    problem: Problem, parts: list[Split], entries: dict[str, Settings], settings: Settings
) -> dict[str, Answers | str]:
    """Each entry's answers for all splits together, or its first error."""
    jobs = (
        (problem.only_rows(train), problem.rows.table.take(held), own)
        for own in entries.values()
        for train, held in parts
    )
    finished = run_jobs(search_and_predict, jobs, settings.n_jobs, prefer="processes")
    results: dict[str, Answers | str] = {}
    for place, name in enumerate(entries):
        logger.info("Comparing %s.", name)
        answers: list[Any] = []
        for done in range(len(parts)):
            settings.progress(name, (place + done / len(parts)) / len(entries))
            answers.append(next(finished))
        errors = [each for each in answers if isinstance(each, str)]
        results[name] = errors[0] if errors else _pooled(answers)
    next(finished, None)  # Only then does joblib know that nothing was abandoned.
    return results


def _pooled(answers: list[Answers]) -> Answers:
    means = np.mean([(each.outputs, each.constructed, each.seconds) for each in answers], axis=0)
    return Answers(np.concatenate([each.predicted for each in answers]), *means.tolist())


def _entry(name: str, results: dict[str, Answers | str], metric: Metric, scored: Rows) -> Entry:
    own, default = results[name], results[DEFAULT]
    if isinstance(own, str):
        return Entry(name=name, error=own)
    score = jackknife(lambda index: metric.score(own.predicted[index], scored.take(index)), scored)
    gain = None
    if name != DEFAULT and not isinstance(default, str):
        gain = _estimate(*metric.gain(own.predicted, default.predicted, scored))
    return Entry(
        name=name,
        score=_estimate(*score),
        gain=gain,
        outputs=own.outputs,
        constructed=own.constructed,
        seconds=own.seconds,
    )


def _estimate(value: float, error: float, freedom: int) -> Estimate:
    return Estimate(value, value - margin(error, freedom), value + margin(error, freedom))
