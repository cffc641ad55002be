"""Operators that replace a value with the number of its bin.

The edges are KBinsDiscretizer's. They are computed here because it fits one column at a time,
and because it gives a mostly-zero column a single bin.
"""

from collections.abc import Sequence

import attrs
import numpy as np

from prepkit_core import Array, FitContext, Operator, State
from prepkit_ops_sklearn.statistics import quantiles


@attrs.frozen(kw_only=True)
class Binner(Operator):
    bins: int

    def fit(self, block: Array, context: FitContext) -> State:
        low, high = block.min(axis=0), block.max(axis=0)
        edges = self.edges(block, np.arange(1, self.bins) / self.bins)
        # A value on an edge must stay in its bin when rounding moves it down a little. The
        # allowance follows the edges, or one huge value would push them all below the data.
        slack = 1e-10 * np.minimum(high - low, np.abs(edges).max(axis=0))
        # Tied edges merge. An edge on the minimum moves up, to part it from the next value.
        above = np.where(block > low, block, np.inf).min(axis=0)
        edges = np.where(edges <= low, (low + above) / 2, edges)
        edges[1:][edges[1:] == edges[:-1]] = np.inf
        return {"edges": np.sort(edges, axis=0) - slack}

    def edges(self, block: Array, shares: Array) -> Array:
        raise NotImplementedError

    def transform(self, state: State, block: Array) -> Array:
        number = np.sum(block >= state["edges"][:, None, :], axis=0, dtype=np.int8)
        bins: Array = np.where(np.isnan(block), np.nan, number)
        return bins

    def formula(self, state: State, inputs: Sequence[str], part: int) -> str:
        return f"{self.name.partition('-')[0]}_bin({inputs[0]}, {self.bins})"


@attrs.frozen(kw_only=True)
class UniformBinner(Binner):
    weighted: bool = True

    def edges(self, block: Array, shares: Array) -> Array:
        edges: Array = block.min(axis=0) + shares[:, None] * np.ptp(block, axis=0)
        return edges


@attrs.frozen(kw_only=True)
class QuantileBinner(Binner):
    def edges(self, block: Array, shares: Array) -> Array:
        return quantiles(block, shares)


BINNERS = [
    kind(name=f"{name}-{bins}", bins=bins, words=f"number {bins} bins of equal {equal}")
    for kind, name, equal in (
        (UniformBinner, "uniform", "width"),
        (QuantileBinner, "quantile", "size"),
    )
    for bins in (5, 10, 20)
]
