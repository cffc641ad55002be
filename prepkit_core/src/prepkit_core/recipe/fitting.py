"""Fitting nodes on rows. Whatever learns from the target is cross-fitted here."""

import functools
from collections.abc import Sequence

import attrs
import numpy as np

from prepkit_core.arrays import INPUT_BOUND, OUTPUT_BOUND, Array, bounded
from prepkit_core.operators.calling import apply_operator, fit_operator, operator_labels
from prepkit_core.operators.operator import FitContext, State
from prepkit_core.recipe.plan import Node, Plan
from prepkit_core.rows import Rows
from prepkit_core.table import Table

CROSS_FIT_FOLDS = 5


@attrs.frozen(eq=False)
class Fitted:
    state: State
    labels: tuple[str, ...]
    values: Array
    """One row for each row of the fitter, whether it was trained on or not."""


def input_block(table: Table, column: str) -> Array:
    block = table.columns[column][:, None]
    return block if block.dtype == object else bounded(block, INPUT_BOUND)


class Fitter:
    """Fits nodes on the `train` rows, evaluates them on all rows, and remembers the results."""

    def __init__(self, rows: Rows, train: Array | None = None, seed: int = 0) -> None:
        self.rows = rows
        self.train: Array | slice = slice(None) if train is None else train
        self.seed = seed
        self._labelled = rows.only() if train is None else rows.only().take(train)
        self.fitted: dict[Node, Fitted] = {}

    def __call__(self, node: Node) -> Fitted:
        if node not in self.fitted:
            self.fitted[node] = self._fit(node)
        return self.fitted[node]

    def column(self, node: Node) -> Array:
        return self(node).values[:, 0]

    def matrix(self, nodes: Sequence[Node], rows: Array | slice = slice(None)) -> Array:
        blocks = [self(node).values[rows].T for node in nodes]
        matrix: Array = np.vstack(blocks).T if blocks else np.zeros((len(self.rows), 1))[rows]
        return matrix.clip(-OUTPUT_BOUND, OUTPUT_BOUND, out=matrix)

    def anchored(self, plan: Plan) -> Plan:
        """The plan, with the statistics beneath its curves and thresholds kept as they are here."""

        @functools.cache
        def rebuilt(node: Node, beneath: bool) -> Node:
            inputs = tuple(rebuilt(part, beneath or node.operator.anchors) for part in node.inputs)
            learns = node.inputs and not node.settings and not node.operator.uses_target
            keeps = node.operator.anchors or (beneath and learns and node.kind == "number")
            return attrs.evolve(
                node, inputs=inputs, anchor=self(node).state if keeps else node.anchor
            )

        return {name: rebuilt(node, False) for name, node in plan.items()}

    def state(self, node: Node) -> State:
        if node.column is not None or node.anchor is not None:
            return dict(node.anchor or {})
        return fit_operator(node.operator, self._training(node), self._context(node))

    def evaluated(self, node: Node, state: State) -> Fitted:
        """With this state, and so without cross-fitting."""
        if node.column is not None:
            return Fitted(state, ("",), input_block(self.rows.table, node.column))
        values = apply_operator(node.operator, state, [self(part).values for part in node.inputs])
        labels = self(node.inputs[0]).labels
        if node.operator.widens:
            labels = operator_labels(node.operator, state, values.shape[1])
        return Fitted(state, labels, values)

    def _fit(self, node: Node) -> Fitted:
        fitted = self.evaluated(node, self.state(node))
        if not node.operator.uses_target:
            return fitted
        values = fitted.values.copy()
        values[self.train] = self._cross_fit(
            node, self._training(node), self._context(node), values.shape[1]
        )
        return attrs.evolve(fitted, values=values)

    def _training(self, node: Node) -> list[Array]:
        return [self(part).values[self.train] for part in node.inputs]

    def _context(self, node: Node) -> FitContext:
        return FitContext(
            weights=self._labelled.weights,
            target=self._labelled.target,
            settings=node.settings,
            labels=self(node.inputs[0]).labels,
            seed=self.seed,
        )

    def _cross_fit(self, node: Node, blocks: list[Array], context: FitContext, width: int) -> Array:
        values = np.empty(
            (len(self._labelled), width), object if node.kind == "category" else float
        )
        for train, scored in self._labelled.folds(CROSS_FIT_FOLDS, self.seed):
            known = self._labelled.take(train)
            if not len(train):
                # Nothing earlier to learn from: a shuffled target gives values that say nothing.
                train = scored
                known = self._labelled.take(np.random.default_rng(self.seed).permutation(scored))
            fold = attrs.evolve(context, weights=known.weights, target=known.target)
            state = fit_operator(node.operator, [block[train] for block in blocks], fold)
            unseen = [block[scored] for block in blocks]
            values[scored] = apply_operator(node.operator, state, unseen, width)
        return values
