"""The layout of the transformation graph, with the steps that have one input left out."""

from collections.abc import Sequence

import attrs

from prepkit_core.recipe.graph import Graph
from prepkit_core.report.features import Feature

MOST_BOXES = 26


@attrs.frozen
class Box:
    """Each box has a row to itself, so an edge can follow that row without crossing another box."""

    label: str
    layer: int
    row: int
    parents: list[Box]
    feature: Feature | None


def diagram(graph: Graph, ranked: Sequence[Feature]) -> list[Box]:
    """The leading constructed features that fit, each after what it is built from."""
    features = {feature.origin: feature for feature in ranked}

    def add(position: int, boxes: dict[int, Box]) -> Box:
        if position not in boxes:
            step = graph.steps[position]
            parents = [add(p, boxes) for p in dict.fromkeys(graph.origins[i] for i in step.inputs)]
            boxes[position] = Box(
                label=step.operator.name if step.column is None else step.column,
                layer=max((parent.layer + 1 for parent in parents), default=0),
                row=len(boxes),
                parents=parents,
                feature=features.get(position),
            )
        return boxes[position]

    boxes: dict[int, Box] = {}
    for feature in ranked:
        if graph.steps[feature.origin].inputs:
            add(feature.origin, wider := dict(boxes))
            if len(wider) <= MOST_BOXES:
                boxes = wider
    return list(boxes.values())
