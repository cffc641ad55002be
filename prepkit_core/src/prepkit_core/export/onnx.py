"""A recipe as an ONNX model in double precision, with an input for each column."""

import json

import numpy as np
from onnx import TensorProto, helper

from prepkit_core.export.expressions import in_order
from prepkit_core.export.onnx_graph import OnnxGraph
from prepkit_core.export.program import end_model, feature_expressions, prediction_expressions
from prepkit_core.models.network import Network
from prepkit_core.recipe.plan import unique_name
from prepkit_core.recipe.recipe import Recipe

OPSETS = {"": 20, "ai.onnx.ml": 3}
IR_VERSION = 9


def to_onnx(recipe: Recipe, *, predict: bool = False) -> bytes:
    columns, features = recipe.graph.columns, feature_expressions(recipe)
    model = end_model(recipe) if predict else None
    # One matrix product says more than an expression for each weight.
    by_matrix = model is None or isinstance(model, Network)
    values = list(features.values()) if by_matrix else prediction_expressions(recipe, features)
    graph = OnnxGraph(prefix="_" * (1 + max(len(n) - len(n.lstrip("_")) for n in columns)))
    for spec in recipe.schema.columns:
        if spec.name in columns:
            graph.input(spec)
    for value in in_order(values):
        graph.add(value)
    matrix = graph.matrix(values)
    if isinstance(model, Network):
        matrix = _through_network(graph, matrix, model)
    outputs = []

    def output(name: str, source: str, kind: int, *shape: int) -> None:
        name = graph.node("Identity", source, out=unique_name(name, columns))
        outputs.append(helper.make_tensor_value_info(name, kind, ["rows", *shape]))

    if model is None:
        output("features", matrix, TensorProto.DOUBLE, len(values))
    elif (classes := recipe.classes) is None:
        output("prediction", graph.node("Squeeze", matrix, graph.constant([1])), TensorProto.DOUBLE)
    else:
        whole = classes.dtype.kind in "iu"
        labels = graph.constant(classes.astype(np.int64) if whole else list(map(str, classes)))
        best = graph.node("Gather", labels, graph.node("ArgMax", matrix, axis=1, keepdims=0))
        output("prediction", best, TensorProto.INT64 if whole else TensorProto.STRING)
        output("probabilities", matrix, TensorProto.DOUBLE, len(classes))
    exported = helper.make_model(
        helper.make_graph(
            graph.nodes, "recipe", list(graph.inputs.values()), outputs, graph.constants
        ),
        opset_imports=[helper.make_opsetid(*opset) for opset in OPSETS.items()],
        ir_version=IR_VERSION,
        producer_name="prepkit",
    )
    known = [] if recipe.classes is None else list(map(str, recipe.classes))
    helper.set_model_props(
        exported, {"features": json.dumps(list(features)), "classes": json.dumps(known)}
    )
    serialized: bytes = exported.SerializeToString()
    return serialized


def _through_network(graph: OnnxGraph, matrix: str, network: Network) -> str:
    layers = list(zip(network.weights, network.biases, strict=True))
    if network.classifies and len(network.biases[-1]) == 1:
        weights, bias = layers[-1]
        layers[-1] = np.hstack([0 * weights, weights]), np.r_[0, bias]
    for place, (weights, bias) in enumerate(layers):
        if place:
            matrix = graph.node("Max", matrix, graph.constant(0.0))
        product = graph.node("MatMul", matrix, graph.constant(weights, float))
        matrix = graph.node("Add", product, graph.constant(bias, float))
    return graph.node("Softmax", matrix, axis=1) if network.classifies else matrix
