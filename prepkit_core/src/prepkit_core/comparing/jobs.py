"""One entry on one split. Its arguments and result pickle, so any joblib backend can run it."""

import time

import attrs

from prepkit_core.arrays import Array
from prepkit_core.errors import PrepkitError
from prepkit_core.recipe.graph import Graph
from prepkit_core.search.problem import Problem
from prepkit_core.search.run import Run
from prepkit_core.search.settings import Settings
from prepkit_core.table import Table


@attrs.frozen(eq=False)
class Answers:
    predicted: Array
    outputs: float
    constructed: float
    seconds: float


def search_and_predict(training: Problem, held: Table, settings: Settings) -> Answers | str:
    """The answers for rows whose target it is never given, or why there are none."""
    started = time.perf_counter()
    try:
        recipe, _ = Run(training, settings).finish()
        seconds, graph = time.perf_counter() - started, recipe.graph
        assert recipe.predictor is not None
        predicted = recipe.predictor.predict(graph.matrix(held))
    except Exception as error:  # A plugin may raise anything, and the other entries still count.
        kind = "" if isinstance(error, PrepkitError) else f"{type(error).__name__}: "
        return f"{kind}{error}"
    return Answers(predicted, len(graph.names), count_constructed(graph), seconds)


def count_constructed(graph: Graph) -> int:
    """The formulas of several input columns. Curves and scalings of one formula count once."""
    steps = [output.step for output in graph.outputs]
    return len({graph.origins[step] for step in steps if len(graph.sources[step]) > 1})
