"""All that decides a search's result."""

from collections.abc import Mapping

import attrs

from prepkit_core.checkpoints.digests import digest
from prepkit_core.search.problem import Problem
from prepkit_core.search.settings import Settings
from prepkit_core.search.strategy import Strategy


def fingerprint(
    problem: Problem, settings: Settings, chain: Mapping[str, Strategy]
) -> dict[str, str]:
    """A digest of each part, under the name that a refusal gives it."""
    rows, plugins = problem.rows, settings.registry.plugins.loaded
    # A strategy's fields also stand for the files that they name, such as a policy.
    strategies = [strategy for strategy in chain.values() if attrs.has(type(strategy))]
    parts = {
        "data": rows.table,
        "target": rows.target,
        "weights": rows.weights,
        "groups": rows.groups,
        "times": rows.times,
        "validation rows": [settings.cv, problem.splits, problem.validation],
        "holdout": settings.holdout or 0.0,
        "strategy": list(chain),
        "strategy parameters": [sorted(settings.strategy_params.items()), strategies],
        "model": settings.model,
        "metric": settings.scoring,
        "time limit": float(settings.time_limit or 0),
        "seed": settings.seed,
        "plugins or their versions": sorted((p.name, p.distribution, p.version) for p in plugins),
    }
    return {name: digest(part) for name, part in parts.items()}
