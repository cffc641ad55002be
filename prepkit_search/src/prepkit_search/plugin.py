"""Registers the pipeline strategies. Nothing here imports torch."""

from collections.abc import Callable

from prepkit_core import Strategy, hookimpl


@hookimpl
def prepkit_strategies() -> dict[str, Callable[..., Strategy]]:
    from prepkit_search.baselines import Default, Random
    from prepkit_search.differentiable import Fix, Flex

    return {"default": Default, "random": Random, "fix": Fix, "flex": Flex}
