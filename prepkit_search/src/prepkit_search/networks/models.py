"""The end models that are networks. torch is imported only to fit one."""

import sys
from typing import TYPE_CHECKING, Any, Literal

import attrs
import numpy as np

from prepkit_core import Array, EndModel, Network, Predictor, Training, output_count

if TYPE_CHECKING:
    from torch import nn

HIDDEN_UNITS = 100
CHUNK_ROWS = 4_096


@attrs.frozen(kw_only=True)
class TwoLayerNetwork(EndModel):
    """The paper's network: one hidden layer of ReLU units."""

    name: str = "mlp"
    family: Literal["network"] = "network"

    def build(self, inputs: int, outputs: int, seed: int) -> nn.Module:
        from prepkit_search.engine.learner import layers

        return layers([inputs, HIDDEN_UNITS, outputs], seed)

    def fit(self, features: Array, training: Training) -> Predictor:
        from prepkit_search.engine.runtime import seeded
        from prepkit_search.networks.training import train

        # A column that the user left unscaled must not swamp the others.
        center, unit = features.mean(axis=0), np.maximum([each.std() for each in features.T], 1)
        scaled = np.empty(features.shape, np.float32)
        for start in range(0, len(features), CHUNK_ROWS):
            rows = slice(start, start + CHUNK_ROWS)
            scaled[rows] = (features[rows] - center) / unit
        with seeded(training.seed):
            module = self.build(features.shape[1], output_count(training.target), training.seed)
            loss = train(module, scaled, training)
        first, first_bias, last, last_bias = (
            weight.detach().double().numpy().T for weight in module.parameters()
        )
        first = first / unit[:, None]
        return Network(
            [first, last * loss.unit],
            [first_bias - center @ first, last_bias * loss.unit + loss.shift],
            classifies=training.target.n_classes > 0,
        )

    def adopt(self, model: Any) -> EndModel | None:
        # Whoever has a module has imported torch.
        if "torch" not in sys.modules or not isinstance(model, sys.modules["torch"].nn.Module):
            return None
        from prepkit_search.networks.modules import ModuleModel

        return ModuleModel(name=type(model).__name__, module=model)
