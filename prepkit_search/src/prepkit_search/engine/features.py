"""The model's input for a batch of rows, differentiable in every choice."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from prepkit_core import IDENTITY, Array, Node, Plan, Task, bounded, locate
from prepkit_search.candidates import Candidates, Choice
from prepkit_search.engine.relaxation import Refresh, Relaxation, start_logits
from prepkit_search.parameters import EngineParameters
from prepkit_search.sketch import Sketch
from prepkit_search.tidying import tidy_pipeline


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


class Features:
    """The lanes' outputs, then the choices' blocks. Holds every logit of the search."""

    def __init__(self, task: Task, candidates: Candidates, parameters: EngineParameters) -> None:
        self.task, self.candidates, self.settings = task, candidates, parameters
        self.flexible = parameters.flexible
        fitter, device = task.fitter(), parameters.device
        # Flex mixes raw with normalized values, so it starts from a common range.
        self.first = task.registry.operator("min-max") if self.flexible else IDENTITY
        self.choices = ChoiceFeatures(
            candidates.choices, lambda node: fitter(node).values, len(task.rows), device
        )
        self.width = len(candidates.lanes) + self.choices.values.shape[1]
        self.lanes: LaneFeatures | None = None
        self.relaxation: Relaxation | None = None
        if candidates.lanes:
            variants = [
                self.first.transform(
                    fitter(lane.variants[0].then(self.first)).state,
                    np.array([fitter.column(variant) for variant in lane.variants]),
                )
                for lane in candidates.lanes
            ]
            training = np.array([values[0, fitter.train] for values in variants])
            self.sketch = Sketch.of(training, parameters.knots)
            self.lanes = LaneFeatures(variants, self.sketch, device)
        self._choosing = [part.logits for part in (self.choices, self.lanes) if part is not None]
        self._start = [logits.detach().clone() for logits in self._choosing]

    def reset(self) -> None:
        """Back to the default pipeline."""
        for logits, start in zip(self._choosing, self._start, strict=True):
            logits.data = start.clone()
        if self.lanes is not None:
            self.relaxation = Relaxation(
                self.settings.ordered(self.task.space.free),
                self.sketch,
                flexible=self.flexible,
                shared=self.settings.shared,
                seed=self.task.seed,
                device=self.settings.device,
            )

    def parameters(self) -> list[Tensor]:
        return self._choosing + (self.relaxation.parameters() if self.relaxation else [])

    def table(self, refresh: Refresh) -> Tensor:
        return self.relaxation.table(refresh).float() if self.relaxation else torch.empty(0)

    def __call__(self, table: Tensor, rows: Tensor) -> Tensor:
        parts = [] if self.lanes is None else [self.lanes(table, rows)]
        if not parts or self.choices.values.shape[1]:
            parts.append(self.choices(rows))
        return parts[0] if len(parts) == 1 else torch.cat(parts, dim=1)

    def probabilities(self) -> dict[str, Any]:
        """Each column's operator and order probabilities, as JSON values."""
        if (relaxation := self.relaxation) is None:
            return {}
        names = [lane.name for lane in self.candidates.lanes]

        def by_lane(values: Tensor) -> dict[str, Any]:
            spread = values.detach().expand(*values.shape[:-1], len(names)).movedim(-1, 0)
            return dict(zip(names, spread.cpu().numpy().round(3).tolist(), strict=True))

        details: dict[str, Any] = {
            "operators": [
                {
                    "type": tf_type.name,
                    "choices": [operator.name for operator in tf_type.choices],
                    "columns": by_lane(logits.softmax(0)),
                }
                for tf_type, logits in zip(
                    relaxation.types, relaxation.operator_logits, strict=True
                )
            ]
        }
        if self.flexible and relaxation.types:
            types = [tf_type.name for tf_type in relaxation.types]
            details["order"] = {"types": types, "columns": by_lane(relaxation.order())}
        return details

    def plan(self) -> Plan:
        """The live operators, with the likeliest of each column's variants and choices."""
        plan: Plan = {}
        if self.relaxation is not None and self.lanes is not None:
            chosen = dict(zip(self.lanes.mixed, self.lanes.logits.argmax(1).tolist(), strict=True))
            for number, mixtures in enumerate(self.relaxation.mixtures()):
                lane = self.candidates.lanes[number]
                source = lane.variants[chosen.get(number, 0)]
                plan[lane.name] = tidy_pipeline(self.task, source, [[(1, self.first)], *mixtures])
        places = self.choices.logits.argmax(1).tolist()
        for choice, place in zip(self.candidates.choices, places, strict=True):
            if (option := choice.options[place]) is not None:
                plan[choice.name] = option
        return plan | self.candidates.unsearched
