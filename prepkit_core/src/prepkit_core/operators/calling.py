"""The one place where operators are called, so that every breach of contract gets a name."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from prepkit_core.arrays import Array
from prepkit_core.errors import OperatorError
from prepkit_core.operators.operator import FitContext, Operator, State


def fit_operator(operator: Operator, blocks: Sequence[Array], context: FitContext) -> State:
    """Fit, showing the operator only what it declared that it uses."""
    allowed = attrs.evolve(
        context,
        weights=context.weights if operator.weighted else None,
        target=context.target if operator.uses_target else None,
    )
    try:
        with np.errstate(all="ignore"):
            return operator.fit_many([_read_only(block) for block in blocks], allowed)
    except (Exception, SystemExit) as error:
        raise _failure(operator, "fit", error) from error


def apply_operator(operator: Operator, state: State, blocks: Sequence[Array]) -> Array:
    """Transform, and check the result's shape and that it has no gaps of its own making."""
    try:
        with np.errstate(all="ignore"):
            values = operator.transform_many(state, [_read_only(block) for block in blocks])
        values = np.asarray(values, dtype=object if operator.returns == "category" else float)
    except (Exception, SystemExit) as error:
        raise _failure(operator, "transform", error) from error
    rows, width = blocks[0].shape
    if values.ndim != 2 or len(values) != rows or not (operator.widens or values.shape[1] == width):
        raise OperatorError(operator.name, f"returned shape {values.shape} for {(rows, width)}")
    if values.dtype != object and not np.isfinite(values).all():
        broken = ~np.isfinite(values).all(axis=1)
        for block in blocks:
            if block.dtype != object:
                broken &= ~np.isnan(block).any(axis=1)
        if broken.any() or np.isinf(values).any():
            raise OperatorError(operator.name, "returned NaN or infinity for finite input")
    return values


def _read_only(block: Array) -> Array:
    view: Array = block.view()
    view.flags.writeable = False
    return view


def _failure(operator: Operator, stage: str, error: Any) -> OperatorError:
    if "read-only" in str(error):
        return OperatorError(operator.name, f"wrote to its input in {stage}")
    return OperatorError(operator.name, f"raised in {stage}: {type(error).__name__}: {error}")
