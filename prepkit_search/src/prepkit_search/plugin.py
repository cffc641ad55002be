"""Registers the pipeline strategies and the networks. Nothing here imports torch."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from prepkit_core import hookimpl

if TYPE_CHECKING:
    from prepkit_core import EndModel, Operator, Strategy


@hookimpl
def prepkit_strategies() -> dict[str, Callable[..., Strategy]]:
    from prepkit_search.baselines import Default, Random
    from prepkit_search.differentiable import Fix, Flex
    from prepkit_search.forest_features import ForestFeatures

    return {
        "default": Default,
        "random": Random,
        "fix": Fix,
        "flex": Flex,
        "forest-features": ForestFeatures,
    }


@hookimpl
def prepkit_operators() -> dict[str, list[Operator]]:
    from prepkit_search.forest_operators import FORESTS, TREE_NODE

    return {"support": [*FORESTS, TREE_NODE]}


@hookimpl
def prepkit_models() -> list[EndModel]:
    from prepkit_search.networks.models import TwoLayerNetwork

    return [TwoLayerNetwork()]
