import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.preprocessing import PowerTransformer

from prepkit_core import (
    CURVE,
    FitContext,
    Operator,
    OperatorError,
    Target,
    apply_operator,
    as_operator,
    fit_operator,
)

BLOCK = np.array([[-1.0], [0.5], [2.0], [9.0]])


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (np.log, "returned NaN or infinity"),
        (np.ravel, r"returned shape \(4,\)"),
        (lambda x: np.negative(x, out=x), "wrote to its input"),
        (lambda x: 1 / 0, "raised in transform: ZeroDivisionError"),
    ],
)
def test_a_breach_of_contract_names_the_operator(function, cause):
    with pytest.raises(OperatorError, match=f"Operator 'mine' {cause}"):
        apply_operator(as_operator(function, "mine"), {}, [BLOCK])


def test_an_operator_sees_only_what_it_declared():
    class Peek(Operator):
        def fit(self, block, context):
            return {"seen": [context.target, context.weights]}

    context = FitContext(target=Target(BLOCK[:, 0], None), weights=np.ones(4))
    assert fit_operator(Peek(name="peek"), [BLOCK], context) == {"seen": [None, None]}


def test_a_transformer_becomes_an_operator():
    operator = as_operator(PowerTransformer(), "power")
    state = fit_operator(operator, [BLOCK], FitContext())
    expected = PowerTransformer().fit(BLOCK).transform(BLOCK + 1)
    assert_allclose(apply_operator(operator, state, [BLOCK + 1]), expected)


def test_a_curve_is_straight_between_knots_and_level_beyond():
    state = {"x": [0, 1, 3], "y": [0, 4, 2]}
    assert apply_operator(CURVE, state, [BLOCK])[:, 0].tolist() == [0, 2, 3, 2]
    assert CURVE.formula(state, ["a"], 0) == "hump(a)"
