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


def apply_operator(
    operator: Operator, state: State, blocks: Sequence[Array], width: int | None = None
) -> Array:
    """Transform, and check the result's shape and that it has no gaps of its own making.

    `width` is how many columns an operator that widens gave before.
    """
    try:
        with np.errstate(all="ignore"):
            values = operator.transform_many(state, [_read_only(block) for block in blocks])
        values = np.asarray(values, dtype=object if operator.returns == "category" else float)
    except (Exception, SystemExit) as error:
        raise _failure(operator, "transform", error) from error
    rows, width = len(blocks[0]), width if operator.widens else blocks[0].shape[1]
    if values.ndim != 2 or len(values) != rows or width not in (None, values.shape[1]):
        raise OperatorError(
            operator.name, f"returned shape {values.shape} for {(rows, width or 1)}"
        )
    if values.dtype != object and not np.isfinite(values).all():
        broken = ~np.isfinite(values).all(axis=1)
        for block in blocks:
            if block.dtype != object:
                broken &= ~np.isnan(block).any(axis=1)
        if broken.any() or np.isinf(values).any():
            raise OperatorError(operator.name, "returned NaN or infinity for finite input")
        if operator.fills:
            raise OperatorError(operator.name, "declares fills, but left gaps")
    return values


def operator_suits(operator: Operator, block: Array) -> bool:
    return bool(_answer(operator, "suits", _read_only(block)))


def operator_labels(operator: Operator, state: State, width: int) -> tuple[str, ...]:
    """The labels of an operator that widens: its own, or numbers."""
    labels = tuple(_answer(operator, "labels", state) or (f"_{part}" for part in range(width)))
    if len(labels) != width:
        raise OperatorError(operator.name, f"has {len(labels)} labels for {width} outputs")
    return labels


def operator_formula(operator: Operator, state: State, inputs: Sequence[str]) -> str:
    return str(_answer(operator, "formula", state, inputs, 0))


def check_wording(operator: Operator, state: State, n_inputs: int) -> None:
    """A step that cannot be put into words would fail only when its recipe is shown."""
    operator_formula(operator, state, ["x"] * n_inputs)
    _answer(operator, "describe", state)


def _answer(operator: Operator, method: str, *arguments: Any) -> Any:
    try:
        return getattr(operator, method)(*arguments)
    except (Exception, SystemExit) as error:
        raise _failure(operator, method, error) from error


def _read_only(block: Array) -> Array:
    view: Array = block.view()
    view.flags.writeable = False
    return view


def _failure(operator: Operator, stage: str, error: Any) -> OperatorError:
    if "read-only" in str(error):
        return OperatorError(operator.name, f"wrote to its input in {stage}")
    return OperatorError(operator.name, f"raised in {stage}: {type(error).__name__}: {error}")
