"""CAFEM's operators. Its other two, z-score and min-max, are the pipeline's own scalers."""

from collections.abc import Sequence

import attrs
import numpy as np

from prepkit_core import INPUT_BOUND, Array, FitContext, Kind, Operator, State, as_operator, bounded

LEAST_FLOOR = 1e-100


def _floor(block: Array) -> Array:
    """What stands in for zero: half the smallest magnitude seen, so that order is kept."""
    sizes = np.abs(block)
    smallest = np.min(sizes, axis=0, where=sizes > 0, initial=np.inf)
    floors: Array = np.where(np.isfinite(smallest), np.maximum(smallest / 2, LEAST_FLOOR), 1.0)
    return floors


@attrs.frozen(kw_only=True)
class OfMagnitude(Operator):
    """A function of the magnitude. The formula says so if training rows were negative."""

    def fit(self, block: Array, context: FitContext) -> State:
        return {"negative": (block < 0).any(axis=0)}

    def formula(self, state: State, inputs: Sequence[str], part: int) -> str:
        return f"{self.name}({f'abs({inputs[0]})' if state['negative'][part] else inputs[0]})"


@attrs.frozen(kw_only=True)
class Root(OfMagnitude):
    def transform(self, state: State, block: Array) -> Array:
        roots: Array = np.sqrt(np.abs(block))
        return roots


@attrs.frozen(kw_only=True)
class Log(OfMagnitude):
    def fit(self, block: Array, context: FitContext) -> State:
        return super().fit(block, context) | {"floor": _floor(block)}

    def transform(self, state: State, block: Array) -> Array:
        logs: Array = np.log(np.maximum(np.abs(block), state["floor"]))
        return logs


@attrs.frozen(kw_only=True)
class Division(Operator):
    def fit_many(self, blocks: Sequence[Array], context: FitContext) -> State:
        return {"floor": _floor(blocks[1])}

    def transform_many(self, state: State, blocks: Sequence[Array]) -> Array:
        top, bottom = blocks
        safe = np.maximum(np.abs(bottom), state["floor"]) * np.where(bottom < 0, -1, 1)
        return bounded(top / safe, INPUT_BOUND)


def product(left: Array, right: Array) -> Array:
    return bounded(left * right, INPUT_BOUND)


def square(values: Array) -> Array:
    return product(values, values)


def sigmoid(values: Array) -> Array:
    shares: Array = 0.5 + 0.5 * np.tanh(0.5 * values)
    return shares


def rounded(values: Array) -> Array:
    """Halves go up, which every SQL engine can repeat."""
    whole: Array = np.floor(values + 0.5)
    return whole


TWO_NUMBERS: tuple[Kind, ...] = ("number", "number")
SUM = as_operator(np.add, "sum", accepts=TWO_NUMBERS, text="{0} + {1}", commutative=True)
DIFFERENCE = as_operator(np.subtract, "difference", accepts=TWO_NUMBERS, text="{0} - {1}")
PRODUCT = as_operator(product, "product", accepts=TWO_NUMBERS, text="{0} * {1}", commutative=True)
ARITHMETIC = [
    Log(name="log", words="take the log"),
    as_operator(rounded, "round", words="round to a whole number"),
    as_operator(sigmoid, "sigmoid", words="squash by a sigmoid"),
    as_operator(np.tanh, "tanh", words="squash by tanh"),
    as_operator(square, "square", words="square", text="{0}^2"),
    Root(name="sqrt", words="take the square root"),
    SUM,
    DIFFERENCE,
    PRODUCT,
    Division(name="division", accepts=("number", "number"), text="{0} / {1}"),
]
PAPER = frozenset([*(operator.name for operator in ARITHMETIC), "standardize", "min-max"])
