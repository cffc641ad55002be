"""The model's input for a batch of rows, differentiable in every choice."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from prepkit_core import Array, Node, bounded, locate
from prepkit_search.candidates import Choice
from prepkit_search.engine.relaxation import start_logits
from prepkit_search.sketch import Sketch


def _padded_logits(counts: Sequence[int], device: str) -> Tensor:
    logits = torch.full((len(counts), max(counts, default=1)), -torch.inf)
    for row, count in enumerate(counts):
        logits[row, :count] = start_logits(count, 0)
    return logits.to(device).requires_grad_()


class LaneFeatures:
    """Rows interpolate between knots. Where a lane has variants, the row's value is their mix."""

    def __init__(self, variants: Sequence[Array], sketch: Sketch, device: str) -> None:
        """Each of `variants` is one lane's variants by rows."""
        positions = []
        for values, knots, count in zip(variants, sketch.knots, sketch.counts, strict=True):
            left, share = locate(knots[:count], values[0])
            positions.append((left + share).astype(np.float32))
        self.positions = torch.as_tensor(np.column_stack(positions), device=device)
        self.last_left = torch.as_tensor(np.maximum(sketch.counts - 2, 0)[:, None], device=device)
        self.mixed = [lane for lane, values in enumerate(variants) if len(values) > 1]
        self.logits = _padded_logits([len(variants[lane]) for lane in self.mixed], device)
        stacked = np.zeros((len(positions[0]), *self.logits.shape))
        for row, lane in enumerate(self.mixed):
            stacked[:, row, : len(variants[lane])] = variants[lane].T
        self.variants = torch.as_tensor(stacked, device=device)
        self.knots = torch.as_tensor(sketch.knots[self.mixed], device=device)

    def __call__(self, table: Tensor, rows: Tensor) -> Tensor:
        positions = self.positions.index_select(0, rows).T.contiguous()
        if self.mixed:
            positions[self.mixed] = self._mixed_positions(rows)
        left = torch.minimum(positions.detach().long(), self.last_left)
        rises = table[:, 1:] - table[:, :-1]
        return (table.gather(1, left) + (positions - left) * rises.gather(1, left)).T

    def _mixed_positions(self, rows: Tensor) -> Tensor:
        shares = self.logits.double().softmax(1)
        values = (self.variants.index_select(0, rows) * shares).sum(2).T.contiguous()
        left = torch.searchsorted(self.knots, values.detach(), right=True) - 1
        left = torch.minimum(left.clamp(min=0), self.last_left[self.mixed])
        low, high = self.knots.gather(1, left), self.knots.gather(1, left + 1)
        return (left + ((values - low) / (high - low + 1e-300)).clamp(0, 1)).float()


class ChoiceFeatures:
    """Every option's block side by side, each scaled by its probability."""

    def __init__(
        self, choices: Sequence[Choice], values: Callable[[Node], Array], rows: int, device: str
    ) -> None:
        self.logits = _padded_logits([len(choice.options) for choice in choices], device)
        blocks, owners = [np.zeros((rows, 0), np.float32)], []
        for row, choice in enumerate(choices):
            for place, option in enumerate(choice.options):
                if option is not None:
                    blocks.append(np.nan_to_num(bounded(values(option), 1e4)).astype(np.float32))
                    owners += [row * self.logits.shape[1] + place] * blocks[-1].shape[1]
        self.values = torch.as_tensor(np.hstack(blocks), device=device)
        self.owners = torch.tensor(owners, dtype=torch.long, device=device)

    def __call__(self, rows: Tensor) -> Tensor:
        return self.values.index_select(0, rows) * self.logits.softmax(1).ravel()[self.owners]
