"""A differentiable stand-in for models that measure distances between rows.

Each row is predicted by the others, weighted by a Gaussian of their distance, as in
neighbourhood components analysis (Goldberger et al., 2004).
"""

from collections.abc import Sequence

import numpy as np
import torch

from prepkit_core import Array, Training, outcomes, standardized
from prepkit_search.engine.learner import Adam
from prepkit_search.engine.runtime import one_thread

STEPS = 80
RATE = 0.1
QUERIES = 192
REFERENCES = 1_536
REACH = 5.0
"""How many kernel widths a typical row lies from the mean, at the start."""


def distance_scales(blocks: Sequence[Array], start: Array, training: Training) -> Array:
    """A factor for each block of columns, so that near rows have the same target."""
    rng, target = np.random.default_rng(training.seed), training.target
    features = np.hstack(blocks)
    sizes = np.maximum([block.var(axis=0).sum() ** 0.5 for block in blocks], 1)
    owners = torch.tensor(np.repeat(np.arange(len(blocks)), [b.shape[1] for b in blocks]))
    aims = outcomes(target).T if target.n_classes else standardized(target.values)[:, None]
    weights = np.ones(len(aims)) if training.weights is None else training.weights
    values, aimed, counted = (
        torch.tensor(np.ascontiguousarray(array, np.float32))
        for array in (features - features.mean(axis=0), aims, weights / weights.mean())
    )
    with one_thread():
        logs = torch.tensor(np.log(start / sizes), dtype=torch.float32, requires_grad=True)
        sharpness = torch.full((1,), float(np.log(REACH / np.linalg.norm(start)))).requires_grad_()
        optimizer = Adam([logs, sharpness], RATE)
        for step in range(STEPS):
            if training.clock.expired():
                break
            drawn = torch.tensor(rng.choice(len(aims), min(len(aims), REFERENCES), replace=False))
            asked = drawn[:QUERIES]
            points = values[drawn] * (logs + sharpness).exp()[owners]
            # A query's own length is the same for all of its neighbours, so it cancels.
            offsets = counted[drawn].log() - 0.5 * points.square().sum(1)
            nearness = torch.addmm(offsets, points[:QUERIES], points.T)
            nearness.diagonal().fill_(-1e30)
            # The floor avoids denormal numbers, which are many times slower.
            nearness = nearness.clamp(min=nearness.detach().amax(1, keepdim=True) - 30)
            errors = (nearness.softmax(1) @ aimed[drawn] - aimed[asked]).square().sum(1)
            gradients = torch.autograd.grad(errors @ counted[asked], optimizer.parameters)
            optimizer.step(gradients, 1 - step / STEPS)
    scales: Array = logs.detach().double().exp().numpy()
    return scales
