"""Both papers' rivals, as a plugin: `Registry(benchmarks.rivals)`."""

from collections.abc import Callable

from benchmarks.rivals.bayesian import Bayesian
from benchmarks.rivals.boostclean import BoostClean
from benchmarks.rivals.brute_force import BruteForce
from benchmarks.rivals.ferl import Ferl
from benchmarks.rivals.graph_random import GraphRandom
from benchmarks.rivals.learn2clean import Learn2Clean
from benchmarks.rivals.lfe import Lfe
from prepkit_core import Strategy, hookimpl


@hookimpl
def prepkit_strategies() -> dict[str, Callable[..., Strategy]]:
    return {
        "learn2clean": Learn2Clean,
        "boostclean": BoostClean,
        "bayesian": Bayesian,
        "graph-random": GraphRandom,
        "brute-force": BruteForce,
        "lfe": Lfe,
        "ferl": Ferl,
    }
