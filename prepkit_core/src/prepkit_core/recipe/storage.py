"""A recipe to and from the content of a saved file."""

from pathlib import Path

import attrs
import numpy as np

from prepkit_core.errors import PrepkitError
from prepkit_core.models.network import Network
from prepkit_core.models.trees import Trees
from prepkit_core.operators.calling import check_wording
from prepkit_core.plugins.registry import Registry
from prepkit_core.recipe.archive import encode, read_archive, write_archive
from prepkit_core.recipe.graph import MAX_OUTPUT_COLUMNS, Graph, Output, Step
from prepkit_core.recipe.recipe import Recipe
from prepkit_core.recipe.summary import Summary
from prepkit_core.table import Schema, Table

MAX_DEPTH = 200
_PREDICTORS: dict[str, type[Network] | type[Trees]] = {"network": Network, "trees": Trees}


def save_recipe(recipe: Recipe, path: Path, registry: Registry) -> None:
    model = None
    for kind, stored_class in _PREDICTORS.items():
        if isinstance(recipe.predictor, stored_class):
            model = {"kind": kind, **attrs.asdict(recipe.predictor, recurse=False)}
    content = {
        "schema": recipe.schema.to_json(),
        "operators": {step.operator.name: _origin(step, registry) for step in recipe.graph.steps},
        "steps": [
            {**attrs.asdict(step, recurse=False), "operator": step.operator.name}
            for step in recipe.graph.steps
        ],
        "outputs": [attrs.asdict(output) for output in recipe.graph.outputs],
        "model": model,
        "classes": recipe.classes,
        "summary": attrs.asdict(recipe.summary),
    }
    if _depth(recipe.graph) > MAX_DEPTH:
        raise PrepkitError(f"Cannot save the recipe: it is over {MAX_DEPTH} steps deep.")
    try:
        write_archive(path, "recipe", content)
    except TypeError as error:
        raise PrepkitError(f"Cannot save the recipe: {error}.") from error


def load_recipe(path: Path, registry: Registry) -> Recipe:
    content = read_archive(path, "recipe")
    try:
        for name, origin in content["operators"].items():
            if name not in registry.operators:
                raise PrepkitError(
                    f"{path} needs the operator {name!r}. Install {origin['distribution']} "
                    f"(it was saved with version {origin['version']})."
                )
        steps = tuple(
            Step(registry.operators[s["operator"]], tuple(s["inputs"]), s["state"], s["column"])
            for s in content["steps"]
        )
        outputs = tuple(Output(o["step"], tuple(o["names"])) for o in content["outputs"])
        model = content["model"]
        recipe = Recipe(
            Schema.from_json(content["schema"]),
            Graph(steps, outputs),
            Summary.from_json(content["summary"]),
            _PREDICTORS[model.pop("kind")](**model) if model else None,
            content["classes"],
        )
        _check(recipe)
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError) as error:
        if isinstance(error, PrepkitError) and str(path) in str(error):
            raise
        raise PrepkitError(f"{path} is not a valid prepkit recipe: {error!s}.") from error
    return recipe


def _origin(step: Step, registry: Registry) -> dict[str, str]:
    plugin = registry.origin(step.operator)
    if plugin is None:
        raise PrepkitError(
            f"Cannot save: no installed plugin registers the operator {step.operator.name!r}. "
            "Return it from the prepkit_operators hook of a package with a 'prepkit' entry point."
        )
    try:
        encode(step.state, bytearray())
    except TypeError as error:
        raise PrepkitError(f"Cannot save the state of {step.operator.name!r}: {error}.") from error
    return {"distribution": plugin.distribution or plugin.name, "version": plugin.version}


def _depth(graph: Graph) -> int:
    depths: list[int] = []
    for step in graph.steps:
        if not all(0 <= earlier < len(depths) for earlier in step.inputs):
            raise ValueError("a step reads one that does not come before it")
        depths.append(1 + max((depths[earlier] for earlier in step.inputs), default=0))
    return max(depths)


def _check(recipe: Recipe) -> None:
    """Refuse at load what would otherwise fail, or never end, at the first use."""
    graph = recipe.graph
    if _depth(graph) > MAX_DEPTH or len(graph.names) > MAX_OUTPUT_COLUMNS:
        raise ValueError(
            f"it is past {MAX_DEPTH} steps deep or {MAX_OUTPUT_COLUMNS:,} outputs wide"
        )
    if not all(0 <= output.step < len(graph.steps) for output in graph.outputs):
        raise ValueError("an output names a step that does not exist")
    named = [(output.step, len(output.names)) for output in graph.outputs]
    read = [(place, 1) for place, step in enumerate(graph.steps) if step.column is not None]
    passed_on = [
        (graph.steps[place].inputs[0], width)
        for place, width in graph.widths.items()
        if graph.steps[place].inputs and not graph.steps[place].operator.widens
    ]
    if any(graph.widths.get(step, width) != width for step, width in named + read + passed_on):
        raise ValueError("an output has more or fewer names than columns")
    if len({name.encode() for name in graph.names}) < len(graph.names):
        raise ValueError("two outputs have the same name")
    if isinstance(trees := recipe.predictor, Trees):
        tested = trees.feature
        if tested.min() < 0 or tested.max() >= len(graph.names):
            raise ValueError("a tree reads an output that does not exist")
    kinds = {column.name: column.kind for column in recipe.schema.columns}
    gaps = {n: np.array([None if kinds[n] == "category" else np.nan]) for n in graph.columns}
    features = graph.matrix(Table(gaps, {name: kinds[name] for name in gaps}, 1))
    if recipe.predictor is not None:
        output = recipe.predictor.predict(features)
        if output.shape[1:] != (() if recipe.classes is None else recipe.classes.shape):
            raise ValueError("its model does not fit its classes")
    for step in graph.steps:
        check_wording(step.operator, step.state, len(step.inputs) or 1)
    "".join(recipe.summary.lines())
