"""Every built-in strategy, with parameters that make it quick."""

from prepkit_core import Registry

_REGISTRY = Registry()
STRATEGIES = [n for n in _REGISTRY.strategies if _REGISTRY.origins["strategy", n].built_in]
_DESCENT = {"steps": 8, "restarts": 1}
_PARAMETERS = {
    "random": {"trials": 3},
    "fix": _DESCENT,
    "flex": _DESCENT,
    "forest-features": {"trees": 2},
    "fel": {"evaluations": 60},
    "cafem": {"evaluations": 60},
    "greedy": {"rounds": 1},
    "auto": {"rounds": 1},
}


def quick(strategy, **parameters):
    """An estimator's arguments."""
    return {
        "strategy": strategy,
        "strategy_params": _PARAMETERS.get(strategy, {}) | parameters,
        "cv": 0.3,
    }
