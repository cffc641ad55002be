"""A whole recipe as expressions."""

from typing import TYPE_CHECKING, Any

import numpy as np

from prepkit_core.arrays import bounded
from prepkit_core.errors import PrepkitError
from prepkit_core.export.expressions import column, number
from prepkit_core.export.tracing import Traced
from prepkit_core.models.network import Network
from prepkit_core.models.trees import Trees

if TYPE_CHECKING:
    from prepkit_core.recipe.recipe import Recipe


def feature_expressions(recipe: Recipe) -> dict[str, Any]:
    """An Expression, or a constant, for each output column."""
    specs = {spec.name: spec for spec in recipe.schema.columns}
    blocks: list[Any] = []
    for step in recipe.graph.steps:
        if step.column is not None:
            blocks.append(Traced([[column(specs[step.column])]]))
            continue
        try:
            with np.errstate(all="ignore"):
                result = step.operator.transform_many(step.state, [blocks[i] for i in step.inputs])
            blocks.append(
                Traced(result)
                if step.operator.returns == "category"
                else Traced(result).astype(float)
            )
        except Exception as error:
            raise PrepkitError(
                f"The operator {step.operator.name!r} cannot be exported: {error}. "
                f"Fit again with --set forbid={step.operator.name}."
            ) from error
    with np.errstate(all="ignore"):
        outputs: Any = bounded(np.hstack([blocks[output.step] for output in recipe.graph.outputs]))
    return dict(zip(recipe.graph.names, outputs.cells[0], strict=True))


def prediction_expressions(recipe: Recipe, features: dict[str, Any]) -> list[Any]:
    """The end model's value, or its probability of each class."""
    traced: Any = Traced([list(features.values())])
    with np.errstate(all="ignore"):
        return list(map(number, Traced(end_model(recipe).predict(traced)).cells.flat))


def end_model(recipe: Recipe) -> Network | Trees:
    if not isinstance(recipe.predictor, Network | Trees):
        raise PrepkitError(
            "This recipe holds no built-in end model, so only its features can be exported."
        )
    return recipe.predictor
