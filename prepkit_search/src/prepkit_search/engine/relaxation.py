"""Every lane's pipeline as one differentiable function of operator and order logits."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import scipy.optimize
import torch
from torch import Tensor

from prepkit_core import Operator, TFType
from prepkit_search.engine.pruning import closest_blend
from prepkit_search.engine.step import EPSILON, Step, moments
from prepkit_search.sketch import Sketch

Refresh = Literal["fit", "evaluate", "none"]
SINKHORN_ROUNDS = 6
# How strongly Flex starts from the default order.
ORDER_PRIOR = 2.0


def start_logits(count: int, default: int) -> Tensor:
    """The default has probability one half, and the others share the rest."""
    logits = torch.zeros(count, dtype=torch.float64)
    logits[default] = np.log(max(count - 1, 1))
    return logits


def sinkhorn(logits: Tensor, rounds: int = SINKHORN_ROUNDS) -> Tensor:
    """Doubly stochastic matrices over the first two axes: positions by types."""
    matrix = logits.softmax(1)
    for _ in range(rounds):
        matrix = matrix / matrix.sum(0, keepdim=True)
        matrix = matrix / matrix.sum(1, keepdim=True)
    return matrix


class Relaxation:
    """Fix is the case where the order is frozen, so a position needs only its own type."""

    def __init__(
        self,
        types: Sequence[TFType],
        sketch: Sketch,
        *,
        flexible: bool,
        shared: bool = False,
        seed: int = 0,
        device: str = "cpu",
        epsilon: float = EPSILON,
    ) -> None:
        self.types, self.flexible, self.shared, self.seed = types, flexible, shared, seed
        self.lanes = len(sketch.knots)
        self.knots = torch.as_tensor(sketch.knots, device=device)
        self.mass = torch.as_tensor(sketch.mass, device=device)
        copies = 1 if shared else self.lanes
        self.operator_logits = [
            start_logits(len(t.choices), t.choices.index(t.default_operator))[:, None]
            .repeat(1, copies)
            .to(device)
            .requires_grad_()
            for t in types
        ]
        order = ORDER_PRIOR * torch.eye(len(types), dtype=torch.float64, device=device)
        self.order_logits = order[:, :, None].repeat(1, 1, copies).requires_grad_()
        listed = [operator for tf_type in types for operator in tf_type.choices]
        # Identity belongs to every type, but is called once per position.
        union = list({operator.name: operator for operator in listed}.values())
        self._union_index = torch.tensor(
            [union.index(op) for op in listed], dtype=torch.long, device=device
        )
        self.steps = [Step(union if flexible else t.choices, sketch, epsilon) for t in types]
        self.step_logits: list[Tensor] = []
        """Once pruning starts, each position has logits of its own."""
        self._anchors: list[tuple[Tensor, Tensor]] = []

    def parameters(self) -> list[Tensor]:
        return self.step_logits or self.operator_logits + [self.order_logits] * self.flexible

    def order(self) -> Tensor:
        """Positions by types by lanes."""
        return sinkhorn(self.order_logits)

    def probabilities(self) -> list[Tensor]:
        """For each position, operators by lanes."""
        if self.step_logits:
            return [logits.softmax(0).expand(-1, self.lanes) for logits in self.step_logits]
        within = [logits.softmax(0) for logits in self.operator_logits]
        if self.flexible and within:
            order = self.order()
            joint = torch.cat([order[:, [kind]] * part for kind, part in enumerate(within)], dim=1)
            merged = joint.new_zeros(len(joint), len(self.steps[0].operators), joint.shape[2])
            within = list(merged.index_add(1, self._union_index, joint))
        return [part.expand(-1, self.lanes) for part in within]

    def table(self, refresh: Refresh) -> Tensor:
        """Each lane's standardized output at its knots."""
        values = self.knots
        if refresh == "fit":
            self._anchors = []
        for place, (step, shares) in enumerate(zip(self.steps, self.probabilities(), strict=True)):
            # The first step's input never moves, so one fit serves throughout.
            if refresh == "fit" and (place or not step.fits):
                step.refit(values.detach().cpu().numpy(), self.seed)
                step.evaluate(values)
                step.measure(self.mass)
            elif refresh == "evaluate" and place:
                step.evaluate(values)
            values = step.mix(values, step.weights(shares))
            mean, deviation = moments(values, self.mass)
            if refresh == "fit":
                self._anchors.append((mean.detach(), deviation.detach()))
            values = (values - mean) / deviation
            if place < len(self.steps) - 1:
                # Later operators would follow a shift or stretch when refitted, so none counts.
                values = values * self._anchors[place][1] + self._anchors[place][0]
        if not self.steps:
            mean, deviation = moments(values, self.mass)
            values = (values - mean) / deviation
        return values

    def harden_order(self) -> None:
        """Replace each lane's doubly stochastic matrix with the nearest permutation."""
        with torch.no_grad():
            for lane, matrix in enumerate(self.order().permute(2, 0, 1).cpu().numpy()):
                positions, kinds = scipy.optimize.linear_sum_assignment(matrix, maximize=True)
                self.order_logits[:, :, lane] = -60
                self.order_logits[positions, kinds, lane] = 0

    def prune(self, keep: int) -> None:
        """At each position, keep the operators whose blend is closest to the mixture."""
        shares = [part.detach() for part in self.probabilities()]
        self.step_logits = list(shares)
        for place, (step, part) in enumerate(zip(self.steps, shares, strict=True)):
            centered = step.outputs - moments(step.outputs, self.mass)[0]
            shapes = centered / step.units[:, :, None] * self.mass.sqrt()
            by_lane = shapes.flatten(1)[None] if self.shared else shapes.transpose(0, 1)
            pairs = zip(by_lane.cpu().numpy(), part.T.cpu().numpy(), strict=False)
            blends = np.array([closest_blend(*pair, keep) for pair in pairs])
            self.set_step(place, torch.as_tensor(blends.T, device=part.device).log())

    def set_step(self, place: int, logits: Tensor) -> None:
        """Operators whose logit is minus infinity are no longer called."""
        self.steps[place].live = logits.isfinite().expand(-1, self.lanes).cpu().numpy()
        self.step_logits[place] = logits.clone().requires_grad_()

    def mixtures(self) -> list[list[list[tuple[float, Operator]]]]:
        """For each lane and position, the live operators and their weights."""
        weights = [
            step.weights(shares).detach().cpu().numpy()
            for step, shares in zip(self.steps, self.probabilities(), strict=True)
        ]
        return [
            [
                [
                    (float(w[i, lane]), step.operators[i])
                    for i in np.flatnonzero(step.live[:, lane]).tolist()
                ]
                for step, w in zip(self.steps, weights, strict=True)
            ]
            for lane in range(self.lanes)
        ]
