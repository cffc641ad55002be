"""What the page shows of each feature."""

from collections.abc import Sequence

import attrs
import numpy as np

from prepkit_core.arrays import Array
from prepkit_core.operators.structural import CURVE
from prepkit_core.recipe.fitting import input_block
from prepkit_core.recipe.graph import Graph, Output
from prepkit_core.report.features import Feature, formula, in_words
from prepkit_core.report.miniatures import (
    Curves,
    Histogram,
    Levels,
    commonest,
    curves,
    histogram,
    levels,
)
from prepkit_core.table import Table

# The style sheet has a colour for each.
MOST_OUTPUTS = 6


@attrs.frozen
class Pipeline:
    name: str
    words: str
    formula: str


@attrs.frozen
class Card:
    feature: Feature
    constructed: bool
    pipelines: list[Pipeline]
    before: Histogram | Levels | None = None
    after: Histogram | Levels | None = None
    """Of the first output. None if that is the only one and repeats its input."""
    curves: Curves | None = None


def cards(graph: Graph, features: Sequence[Feature], table: Table | None) -> list[Card]:
    if table is None:
        return [attrs.evolve(_card(graph, f), curves=_stored_curves(graph, f)) for f in features]
    made = [feature.origin for feature in features if _is_made_number(graph, feature.origin)]
    extended = attrs.evolve(graph, outputs=(*graph.outputs, *(Output(s, ("",)) for s in made)))
    matrix = extended.matrix(table)

    def values(step: int) -> Array | None:
        if (column := graph.steps[step].column) is not None:
            return input_block(table, column)[:, 0]
        return matrix[:, extended.places[step][0].start] if step in made else None

    return [
        _with_charts(
            _card(graph, feature),
            values(feature.origin),
            [matrix[:, graph.places[output.step][0]] for output in _shown(feature)],
        )
        for feature in features
    ]


def _shown(feature: Feature) -> list[Output]:
    return feature.outputs[:MOST_OUTPUTS]


def _is_made_number(graph: Graph, position: int) -> bool:
    """Whether the step computes a single column of numbers."""
    step = graph.steps[position]
    return step.column is None and step.operator.returns == "number" and _is_narrow(graph, position)


def _is_narrow(graph: Graph, position: int) -> bool:
    step = graph.steps[position]
    if step.operator.widens:
        return len(step.operator.labels(step.state) or ()) == 1
    return not step.inputs or _is_narrow(graph, step.inputs[0])


def _card(graph: Graph, feature: Feature) -> Card:
    pipelines = [Pipeline(*in_words(graph, o), formula(graph, o)) for o in _shown(feature)]
    return Card(feature, graph.steps[feature.origin].column is None, pipelines)


def _with_charts(card: Card, origin: Array | None, blocks: list[Array]) -> Card:
    after: Histogram | Levels | None = histogram(blocks[0][:, 0])
    if blocks[0].shape[1] > 1 and (blocks[0] == 0).any():
        counts = np.count_nonzero(blocks[0], axis=0).tolist()
        names = _shown(card.feature)[0].names
        after = commonest(dict(zip(names, counts, strict=True)), len(blocks[0]))
    if origin is None:
        return attrs.evolve(card, after=after)
    if origin.dtype == object:
        return attrs.evolve(card, before=levels(origin), after=after)
    if len(blocks) == 1 and np.array_equal(blocks[0], origin[:, None], equal_nan=True):
        return attrs.evolve(card, before=after)
    single = {number: block[:, 0] for number, block in enumerate(blocks) if block.shape[1] == 1}
    return attrs.evolve(card, before=histogram(origin), after=after, curves=curves(origin, single))


def _stored_curves(graph: Graph, feature: Feature) -> Curves | None:
    """Without rows, a learned curve's own knots say where to draw it."""
    steps = dict(enumerate(graph.steps[output.step] for output in _shown(feature)))
    learned = {number: step for number, step in steps.items() if step.operator == CURVE}
    if not learned:
        return None
    first = next(iter(learned.values()))
    knots = np.asarray(first.state["x"], dtype=float)
    alike = {n: step for n, step in learned.items() if step.inputs == first.inputs}
    return curves(knots, {n: CURVE.transform(step.state, knots) for n, step in alike.items()})
