"""The fitted steps of a recipe, and how they turn a table into a matrix."""

import functools
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import attrs
import numpy as np

from prepkit_core.arrays import OUTPUT_BOUND, Array, bounded
from prepkit_core.models.protocol import Predictor
from prepkit_core.operators.calling import apply_operator
from prepkit_core.operators.operator import Operator, State
from prepkit_core.recipe.fitting import input_block
from prepkit_core.table import Table

MAX_OUTPUT_COLUMNS = 100_000
# Rows per pass: intermediate columns then stay in the processor's cache.
CHUNK_ROWS = 32_768
CHUNK_CELLS = 8_000_000


@attrs.frozen(eq=False)
class Step:
    operator: Operator
    inputs: tuple[int, ...]
    """Positions of earlier steps."""
    state: State
    column: str | None = None
    """The input column, for a step that only reads one."""

    @property
    def own_inputs(self) -> tuple[int, ...]:
        """An imputer that consults other columns still gives its own column."""
        return self.inputs[:1] if self.operator.reads_others else self.inputs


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
    def sources(self) -> list[set[str]]:
        """For each step, the input columns that it is made of."""
        sources: list[set[str]] = []
        for step in self.steps:
            own = set() if step.column is None else {step.column}
            sources.append(own.union(*(sources[earlier] for earlier in step.own_inputs)))
        return sources

    @functools.cached_property
    def origins(self) -> list[int]:
        """For each step, the last one on its path that reads a column or combines several.

        Each part of a date is an origin too, since a month is no curve over time.
        """
        origins: list[int] = []
        for position, step in enumerate(self.steps):
            earlier = {origins[part] for part in step.own_inputs}
            takes_apart = step.operator.accepts == ("date",) and step.operator.returns != "date"
            origins.append(earlier.pop() if len(earlier) == 1 and not takes_apart else position)
        return origins

    @functools.cached_property
    def places(self) -> dict[int, list[slice]]:
        """For each step that is an output, its columns of the matrix."""
        places: dict[int, list[slice]] = {}
        start = 0
        for output in self.outputs:
            places.setdefault(output.step, []).append(slice(start, start + len(output.names)))
            start += len(output.names)
        return places

    def matrix(
        self, table: Table, n_jobs: int | None = None, known: Mapping[int, Array] | None = None
    ) -> Array:
        """`known` holds values that stand in for those of some steps."""
        matrix = np.empty((table.n_rows, len(self.names)), order="F")

        def fill(rows: slice) -> None:
            for position, values in self._outputs(table, rows, known or {}):
                for place in self.places[position]:
                    values.clip(-OUTPUT_BOUND, OUTPUT_BOUND, out=matrix[rows, place])

        by_chunk(fill, table.n_rows, n_jobs)
        return matrix

    def sparse_matrix(
        self, table: Table, n_jobs: int | None = None, known: Mapping[int, Array] | None = None
    ) -> Any:
        from scipy import sparse

        def compressed(rows: slice) -> Any:
            outputs = self._outputs(table, rows, known or {})
            blocks = {position: sparse.csr_array(values) for position, values in outputs}
            matrix = sparse.hstack([blocks[output.step] for output in self.outputs], "csr")
            matrix.data = bounded(matrix.data)
            return matrix

        return sparse.vstack(by_chunk(compressed, table.n_rows, n_jobs), "csr")

    def predicted(self, predictor: Predictor, table: Table, n_jobs: int | None = None) -> Array:
        """The model's output, without ever holding all rows' features."""

        def predict(rows: slice) -> Array:
            return predictor.predict(self.matrix(table.take(rows)))

        size = min(CHUNK_ROWS, max(CHUNK_CELLS // len(self.names), 1_000))
        return np.concatenate(by_chunk(predict, table.n_rows, n_jobs, size))

    def _outputs(
        self, table: Table, rows: slice, known: Mapping[int, Array]
    ) -> Iterator[tuple[int, Array]]:
        chunk = table.take(rows)
        values: dict[int, Array] = {}
        for position, step in enumerate(self.steps):
            if step.column is not None:
                values[position] = input_block(chunk, step.column)
            elif position in known:
                values[position] = known[position][rows]
            else:
                blocks = [values[earlier] for earlier in step.inputs]
                width = self.widths.get(position)
                values[position] = apply_operator(step.operator, step.state, blocks, width)
            if position in self.places:
                yield position, values[position]
            for earlier in self._spent[position]:
                del values[earlier]

    @functools.cached_property
    def widths(self) -> dict[int, int]:
        """The number of columns of each step, where the outputs' names tell it."""
        widths = {output.step: len(output.names) for output in self.outputs}
        for position, step in reversed(list(enumerate(self.steps))):
            if position in widths and step.inputs and not step.operator.widens:
                widths[step.inputs[0]] = widths[position]
        return widths

    @functools.cached_property
    def _spent(self) -> list[list[int]]:
        return spent_after([step.inputs for step in self.steps])


def by_chunk[T](
    function: Callable[[slice], T], count: int, n_jobs: int | None = None, size: int = CHUNK_ROWS
) -> list[T]:
    """The function of each stretch of `count` rows, on `n_jobs` threads."""
    chunks = [slice(start, start + size) for start in range(0, max(count, 1), size)]
    if len(chunks) < 2 or n_jobs in (None, 1):
        return list(map(function, chunks))
    from joblib import Parallel, delayed

    return list(Parallel(n_jobs, backend="threading")(map(delayed(function), chunks)))


def spent_after(inputs: list[tuple[int, ...]]) -> list[list[int]]:
    """For each step, the steps whose values nothing later reads."""
    last_use = list(range(len(inputs)))
    for position, earlier_steps in enumerate(inputs):
        for earlier in earlier_steps:
            last_use[earlier] = position
    spent: list[list[int]] = [[] for _ in inputs]
    for position, last in enumerate(last_use):
        spent[last].append(position)
    return spent
