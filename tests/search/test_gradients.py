"""The engine's numerical gradients against autograd."""

import numpy as np
import pytest
import torch

from prepkit_core import Target, TFType, as_operator
from prepkit_search.engine.learner import Learner, Loss, layers
from prepkit_search.engine.relaxation import Relaxation, sinkhorn
from prepkit_search.sketch import Sketch

SMOOTH = {"identity": lambda x: x, "tanh": torch.tanh, "sin": torch.sin, "asinh": torch.asinh}
TYPES = [
    TFType(name="a", operators=[as_operator(np.tanh, "tanh"), as_operator(np.sin, "sin")]),
    TFType(name="b", operators=[as_operator(np.arcsinh, "asinh")]),
]


def in_torch(relaxation):
    """The same pipeline with every operator written in torch."""
    values, mass = relaxation.knots, relaxation.mass
    for step, shares in zip(relaxation.steps, relaxation.probabilities(), strict=True):
        outputs = torch.stack([SMOOTH[operator.name](values) for operator in step.operators])
        mixed = (step.weights(shares)[:, :, None] * outputs).sum(0)
        mean = (mixed * mass).sum(1, keepdim=True)
        deviation = ((mixed - mean) ** 2 * mass).sum(1, keepdim=True).sqrt()
        standard = (mixed - mean) / deviation
        values = standard * deviation.detach() + mean.detach()
    return standard


@pytest.mark.parametrize("flexible", [False, True])
def test_black_box_gradient_matches_autograd(flexible):
    rng = np.random.default_rng(0)
    sketch = Sketch.of(rng.normal(size=(3, 40)) * 2, None)
    relaxation = Relaxation(TYPES, sketch, flexible=flexible, epsilon=1e-5)
    for logits in relaxation.parameters():
        logits.data += torch.tensor(rng.normal(size=logits.shape))
    probe = torch.tensor(rng.normal(size=(3, 40)))

    numerical = torch.autograd.grad(
        (relaxation.table("fit") * probe).sum(), relaxation.parameters()
    )
    exact = torch.autograd.grad((in_torch(relaxation) * probe).sum(), relaxation.parameters())

    for found, wanted in zip(numerical, exact, strict=True):
        assert wanted.abs().max() > 1e-3
        np.testing.assert_allclose(found, wanted, rtol=1e-5, atol=1e-7)


@pytest.mark.parametrize("classes", [2, 4])
def test_second_order_term_matches_autograd(classes):
    rng = np.random.default_rng(1)
    loss = Loss.of(Target(rng.integers(classes, size=60), np.arange(classes)), None)
    module = layers([3, classes if classes > 2 else 1], 0).double()
    for weight in module.parameters():
        weight.data = torch.tensor(rng.normal(size=weight.shape))
    train, validation = (torch.tensor(rng.normal(size=(30, 3)), requires_grad=True) for _ in "ab")
    rows, rate = torch.arange(60), 0.5

    weights = list(module.parameters())
    slopes = torch.autograd.grad(loss(module(train), rows[:30]), weights, create_graph=True)
    matrix, bias = (weight - rate * slope for weight, slope in zip(weights, slopes, strict=True))
    exact = torch.autograd.grad(loss(validation @ matrix.T + bias, rows[30:]), [train, validation])
    learner = Learner(module, loss, 0.1, 0.0)
    found = learner.look_ahead((train, rows[:30]), (validation, rows[30:]), rate, nudge=1e-5)

    for numerical, wanted in zip(found, exact, strict=True):
        np.testing.assert_allclose(numerical, wanted, rtol=1e-4, atol=1e-9)


def test_sinkhorn_gives_doubly_stochastic_matrices():
    matrices = sinkhorn(torch.tensor(np.random.default_rng(2).normal(size=(4, 4, 5))), rounds=30)
    np.testing.assert_allclose(matrices.sum(0), 1, atol=1e-6)
    np.testing.assert_allclose(matrices.sum(1), 1, atol=1e-6)
