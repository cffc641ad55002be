"""Operators made from a plain function or a scikit-learn transformer."""

from collections.abc import Callable, Sequence
from typing import Any

import attrs
import numpy as np

from prepkit_core.arrays import Array
from prepkit_core.operators.operator import FitContext, Operator, State


@attrs.frozen(kw_only=True)
class FunctionOperator(Operator):
    function: Callable[..., Array]

    def transform_many(self, state: State, blocks: Sequence[Array]) -> Array:
        return self.function(*blocks)

    def transform(self, state: State, block: Array) -> Array:
        return self.function(block)


@attrs.frozen(kw_only=True)
class TransformerOperator(Operator):
    """The state is what fitting added to the transformer."""

    transformer: Any = attrs.field(eq=repr)

    def fit_many(self, blocks: Sequence[Array], context: FitContext) -> State:
        from sklearn import clone

        model = clone(self.transformer)
        if model.get_params().get("random_state", 0) is None:
            model.set_params(random_state=context.seed)
        before = dict(vars(model))
        model.fit(np.hstack(blocks), context.target.values if context.target else None)
        return {key: value for key, value in vars(model).items() if key not in before}

    def transform_many(self, state: State, blocks: Sequence[Array]) -> Array:
        from sklearn import config_context

        model = object.__new__(type(self.transformer))
        vars(model).update(vars(self.transformer), **state)
        with config_context(transform_output="default", skip_parameter_validation=True):
            values = model.transform(np.hstack(blocks))
        dense: Array = values.toarray() if hasattr(values, "toarray") else np.asarray(values)
        return dense if self.widens else dense[:, : blocks[0].shape[1]]


def as_operator(source: Any, name: str, **declarations: Any) -> Operator:
    """Make an operator from a function of arrays or from a scikit-learn transformer.

    >>> as_operator(np.cbrt, "cube-root", words="take the cube root").name
    'cube-root'
    """
    if hasattr(source, "fit"):
        return TransformerOperator(name=name, transformer=source, **declarations)
    return FunctionOperator(name=name, function=source, **{"weighted": True, **declarations})
