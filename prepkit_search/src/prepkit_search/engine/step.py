"""One position of the relaxed pipeline: a mixture of black-box operators, for every lane."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from prepkit_core import (
    INPUT_BOUND,
    Array,
    FitContext,
    Operator,
    State,
    apply_operator,
    bounded,
    fit_operator,
    spread,
)
from prepkit_search.sketch import Sketch

# Equation 14's epsilon, as a share of the column's deviation: wide enough to see across bins.
EPSILON = 0.15


def moments(values: Tensor, mass: Tensor) -> tuple[Tensor, Tensor]:
    mean = (values * mass).sum(-1, keepdim=True)
    variance = ((values - mean) ** 2 * mass).sum(-1, keepdim=True)
    return mean, (variance + 1e-24 * mean.detach() ** 2 + 1e-280).sqrt()


class Step:
    """Tensors are lanes by knots, with operators in front where there is one per operator."""

    def __init__(
        self, operators: Sequence[Operator], sketch: Sketch, epsilon: float = EPSILON
    ) -> None:
        self.operators, self.sketch, self.relative_epsilon = operators, sketch, epsilon
        self.live = np.ones((len(operators), len(sketch.knots)), bool)
        self.fits: list[tuple[Array, State]] = []
        self.outputs = self.slopes = self.at = self.units = torch.empty(0)
        self.epsilon = np.empty(0)

    def refit(self, inputs: Array, seed: int) -> None:
        """Fit each operator on the lanes where it is still live."""
        sketch, self.fits = self.sketch, []
        points = {
            True: np.take_along_axis(inputs, sketch.weighted_points, 1),
            False: np.take_along_axis(inputs, sketch.equal_points, 1),
        }
        context = FitContext(weights=sketch.weights, seed=seed)
        for operator, live in zip(self.operators, self.live, strict=True):
            lanes = np.flatnonzero(live)
            block = points[operator.weighted][lanes].T
            self.fits.append(
                (lanes, fit_operator(operator, [block], context) if len(lanes) else {})
            )
        # Outliers would make an epsilon from the plain deviation wider than the bulk of the data.
        equal = points[False]
        trimmed = equal[:, len(equal[0]) // 50 : len(equal[0]) - len(equal[0]) // 50].std(axis=1)
        deviation = np.where(trimmed > 0, trimmed, inputs.std(axis=1))
        self.epsilon = self.relative_epsilon * spread(deviation, inputs.mean(axis=1))[:, None]

    def evaluate(self, inputs: Tensor) -> None:
        """Call the black boxes: outputs, and slopes by equation 14 if the input can move."""
        values = inputs.detach().cpu().numpy()
        outputs, slopes = np.zeros((2, len(self.operators), *values.shape))
        knots = values.shape[1]
        if inputs.requires_grad:
            values = np.hstack([values, values + self.epsilon, values - self.epsilon])
        for place, (lanes, state) in enumerate(self.fits):
            if not len(lanes):
                continue
            live = slice(None) if len(lanes) == len(values) else lanes
            result = apply_operator(self.operators[place], state, [values[live].T]).T
            # A plugin's output may be too large to square.
            result = bounded(result, INPUT_BOUND)
            outputs[place, live] = result[:, :knots]
            if inputs.requires_grad:
                rise = result[:, knots : 2 * knots] - result[:, 2 * knots :]
                slopes[place, live] = rise / (2 * self.epsilon[live])
        self.at = inputs.detach()
        self.outputs, self.slopes = (
            torch.from_numpy(array).to(inputs.device) for array in (outputs, slopes)
        )

    def measure(self, mass: Tensor) -> None:
        """Record each output's deviation; that of a flattened column counts as infinite."""
        mean, deviation = moments(self.outputs, mass)
        flat = deviation <= 1e-10 * mean.abs() + 1e-130
        self.units = torch.where(flat & ~flat.all(0), torch.inf, deviation)[:, :, 0]

    def weights(self, probabilities: Tensor) -> Tensor:
        """Convex weights under which each operator's share of the variation is its probability.

        Without this, an operator with large outputs would swamp the rest whatever it did.
        """
        scaled = (
            probabilities + 1e-30 * torch.as_tensor(self.live, device=self.units.device)
        ) / self.units
        return scaled / (scaled.sum(0) + 1e-300)

    def mix(self, inputs: Tensor, weights: Tensor) -> Tensor:
        """Equation 15: exact where the black boxes were last called, first-order nearby."""
        mixed = _blended(weights, self.outputs)
        if not inputs.requires_grad:
            return mixed
        return mixed + (inputs - self.at) * _blended(weights.detach(), self.slopes)


def _blended(weights: Tensor, by_operator: Tensor) -> Tensor:
    return torch.bmm(weights.T.contiguous()[:, None], by_operator.transpose(0, 1))[:, 0]
