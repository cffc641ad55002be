"""The user's own torch module as an end model. Only copies of it are ever run."""

import copy

import attrs
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.parameter import UninitializedBuffer, is_lazy

from prepkit_core import (
    Array,
    Predictor,
    PrepkitError,
    Training,
    bounded,
    output_count,
    probabilities,
)
from prepkit_search.engine.runtime import seeded
from prepkit_search.networks.models import TwoLayerNetwork
from prepkit_search.networks.training import train

INPUT_BOUND = 1e12
PREDICTED_ROWS = 4_096


def _padded(features: Array, width: int) -> Array:
    return np.pad(bounded(features, INPUT_BOUND), ((0, 0), (0, width - features.shape[1])))


@attrs.frozen(eq=False)
class FittedModule:
    module: nn.Module
    width: int
    classifies: bool
    shift: float
    unit: float

    def predict(self, features: Array) -> Array:
        blocks = torch.split(torch.tensor(_padded(features, self.width)).float(), PREDICTED_ROWS)
        with torch.no_grad():
            outputs = torch.cat([_as_rows(self.module(block), len(block)) for block in blocks])
        values = outputs.double().numpy()
        return probabilities(values) if self.classifies else values[:, 0] * self.unit + self.shift


def _as_rows(outputs: Tensor, rows: int) -> Tensor:
    return outputs if outputs.ndim == 2 else outputs.reshape(rows, 1)


@attrs.frozen(kw_only=True)
class ModuleModel(TwoLayerNetwork):
    module: nn.Module

    @property
    def fixed_width(self) -> int | None:
        """The input width of the first layer, unless that layer is lazy."""
        for layer in self.module.modules():
            if any(map(is_lazy, layer.parameters(recurse=False))):
                return None
            if width := getattr(layer, "in_features", getattr(layer, "num_features", None)):
                return int(width)
        return None

    def build(self, inputs: int, outputs: int, seed: int) -> nn.Module:
        """The search sees all encodings side by side, which only a lazy module has room for."""
        if self.fixed_width is not None:
            return super().build(inputs, outputs, seed)
        with seeded(seed):
            return self._copy(inputs, outputs)

    def fit(self, features: Array, training: Training) -> Predictor:
        # Columns of zeros fill spare inputs: a fold may lack a rare level's column.
        width = max(features.shape[1], self.fixed_width or 0)
        with seeded(training.seed):
            module = self._copy(width, output_count(training.target), training.target.n_classes)
            loss = train(module, _padded(features, width), training)
        return FittedModule(module, width, loss.n_classes > 0, loss.shift, loss.unit)

    def _copy(self, inputs: int, outputs: int, classes: int = 2) -> nn.Module:
        """A copy in evaluation mode, with its lazy layers made and its shapes checked."""
        # torch cannot copy a buffer that is still lazy.
        lazy = {id(b): UninitializedBuffer() for b in self.module.buffers() if is_lazy(b)}
        module = copy.deepcopy(self.module, lazy).cpu().float().eval()
        try:
            with torch.no_grad():
                shape = tuple(module(torch.zeros(3, inputs)).shape)
        except (RuntimeError, AttributeError) as error:
            raise PrepkitError(
                f"{self.name} must turn a batch of {inputs} prepared columns into one tensor. "
                f"Start it with torch.nn.LazyLinear, which takes any number. It failed: {error}"
            ) from error
        allowed = [(3, outputs)] if outputs > 1 else [(3,), (3, 1), (3, max(classes, 1))]
        if shape not in allowed:
            raise PrepkitError(
                f"{self.name} must return {outputs} number(s) per row, but for 3 rows its "
                f"output has shape {shape}."
            )
        if not any(weight.requires_grad for weight in module.parameters()):
            raise PrepkitError(f"{self.name} has no parameters to train.")
        return module
