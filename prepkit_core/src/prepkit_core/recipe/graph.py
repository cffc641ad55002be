"""The fitted steps of a recipe, and how they turn a table into a matrix."""

import functools

import attrs
import numpy as np

from prepkit_core.arrays import Array, bounded
from prepkit_core.errors import PrepkitError
from prepkit_core.operators.calling import apply_operator
from prepkit_core.operators.operator import Operator, State
from prepkit_core.recipe.fitting import Fitter, input_block
from prepkit_core.recipe.plan import Plan, in_order, unique_name
from prepkit_core.rows import Rows
from prepkit_core.table import Table

MAX_OUTPUT_COLUMNS = 100_000
# Rows per pass: intermediate columns then stay in the processor's cache.
CHUNK_ROWS = 32_768


@attrs.frozen(eq=False)
class Step:
    operator: Operator
    inputs: tuple[int, ...]
    """Positions of earlier steps."""
    state: State
    column: str | None = None
    """The input column, for a step that only reads one."""


@attrs.frozen
class Output:
    step: int
    names: tuple[str, ...]


@attrs.frozen(eq=False, slots=False)
class Graph:
    steps: tuple[Step, ...]
    outputs: tuple[Output, ...]

    @functools.cached_property
    def names(self) -> list[str]:
        return [name for output in self.outputs for name in output.names]

    @functools.cached_property
    def columns(self) -> list[str]:
        """The input columns that it reads."""
        return [step.column for step in self.steps if step.column is not None]

    @property
    def uses_target(self) -> bool:
        return any(step.operator.uses_target for step in self.steps)

    @functools.cached_property
    def places(self) -> dict[int, list[slice]]:
        """For each step that is an output, its columns of the matrix."""
        places: dict[int, list[slice]] = {}
        start = 0
        for output in self.outputs:
            places.setdefault(output.step, []).append(slice(start, start + len(output.names)))
            start += len(output.names)
        return places

    def matrix(self, table: Table) -> Array:
        matrix = np.empty((table.n_rows, len(self.names)), order="F")
        spent = _spent_after([step.inputs for step in self.steps])
        for start in range(0, table.n_rows, CHUNK_ROWS):
            rows = slice(start, start + CHUNK_ROWS)
            chunk = table.take(rows)
            values: dict[int, Array] = {}
            for position, step in enumerate(self.steps):
                if step.column is not None:
                    values[position] = input_block(chunk, step.column)
                else:
                    blocks = [values[earlier] for earlier in step.inputs]
                    values[position] = apply_operator(step.operator, step.state, blocks)
                for place in self.places.get(position, ()):
                    matrix[rows, place] = bounded(values[position])
                for earlier in spent[position]:
                    del values[earlier]
        return matrix


def fit_graph(plan: Plan, rows: Rows, seed: int) -> tuple[Graph, Array]:
    """The fitted graph and its cross-fitted output on `rows`, holding few columns at a time."""
    nodes = in_order(plan.values())
    positions = {node: position for position, node in enumerate(nodes)}
    inputs = [tuple(positions[earlier] for earlier in node.inputs) for node in nodes]
    wanted = set(plan.values())
    fitter = Fitter(rows, seed=seed)
    steps, results = [], {}
    for node, earlier, spent in zip(nodes, inputs, _spent_after(inputs), strict=True):
        steps.append(Step(node.operator, earlier, fitter(node).state, node.column))
        if node in wanted:
            results[node] = fitter(node)
        for position in spent:
            del fitter.fitted[nodes[position]]

    taken: set[str] = set()
    outputs = []
    for name, node in plan.items():
        names = []
        for label in results[node].labels:
            # Names in the plan come first, so a generated name never displaces an input's.
            names.append(unique_name(name + label, taken, plan if label else ()))
            taken.add(names[-1])
        outputs.append(Output(positions[node], tuple(names)))
    if len(taken) > MAX_OUTPUT_COLUMNS:
        raise PrepkitError(
            f"The recipe has {len(taken):,} outputs; the limit is {MAX_OUTPUT_COLUMNS:,}."
        )
    graph = Graph(tuple(steps), tuple(outputs))
    matrix = np.empty((len(rows), len(taken)), order="F")
    for position, places in graph.places.items():
        values = bounded(results.pop(nodes[position]).values)
        for place in places:
            matrix[:, place] = values
    return graph, matrix


def _spent_after(inputs: list[tuple[int, ...]]) -> list[list[int]]:
    """For each step, the steps whose values nothing later reads."""
    last_use = list(range(len(inputs)))
    for position, earlier_steps in enumerate(inputs):
        for earlier in earlier_steps:
            last_use[earlier] = position
    spent: list[list[int]] = [[] for _ in inputs]
    for position, last in enumerate(last_use):
        spent[last].append(position)
    return spent
