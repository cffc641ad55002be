"""A recipe's outputs, gathered by the column or the constructed value that they come from."""

import attrs

from prepkit_core.recipe import text
from prepkit_core.recipe.graph import Graph, Output


@attrs.frozen(eq=False)
class Feature:
    name: str
    origin: int
    """The step that all its outputs are functions of."""
    outputs: list[Output]
    places: list[int]
    """Its columns of the recipe's matrix."""


def features_of(graph: Graph) -> list[Feature]:
    features: dict[int, Feature] = {}
    start = 0
    for output in (output for output in graph.outputs if output.names):
        origin = graph.origins[output.step]
        if origin not in features:
            features[origin] = Feature(graph.steps[origin].column or _stem(output), origin, [], [])
        features[origin].outputs.append(output)
        features[origin].places.extend(range(start, start + len(output.names)))
        start += len(output.names)
    return list(features.values())


def _stem(output: Output) -> str:
    """The name of a block without the levels of its columns."""
    first, *others = output.names
    return (first.rpartition("=")[0] or first) if others else first


def in_words(graph: Graph, output: Output) -> tuple[str, str]:
    """The output's name and its steps."""
    return text.pipelines(attrs.evolve(graph, outputs=(output,))).popitem()


def formula(graph: Graph, output: Output) -> str:
    """The formula of the output's first column."""
    first = Output(output.step, output.names[:1])
    return text.formulas(attrs.evolve(graph, outputs=(first,))).popitem()[1]
