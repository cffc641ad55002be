"""Each primitive in ONNX, on vectors with an entry for each row. A gap is NaN or empty text."""

from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from prepkit_core.arrays import INPUT_BOUND
from prepkit_core.export.expressions import Expression, slopes, sort_of
from prepkit_core.table.spec import ColumnSpec

_SAME = {
    **{
        name: name.capitalize()
        for name in ["add", "sub", "mul", "div", "pow", "min", "max", "abs", "floor", "sqrt"]
    },
    **{name: name.capitalize() for name in ["log", "exp", "tanh", "and", "or", "not", "where"]},
    **{"lt": "Less", "le": "LessOrEqual", "eq": "Equal"},
}


class OnnxGraph:
    def __init__(self, prefix: str) -> None:
        self.prefix = prefix
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.inputs: dict[str, Any] = {}
        self.names: dict[Expression, str] = {}

    def node(self, kind: str, *inputs: str, out: str = "", **attributes: Any) -> str:
        out = out or f"{self.prefix}{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [out], **attributes))
        return out

    def constant(self, value: Any, dtype: Any = None) -> str:
        array = np.asarray(value, dtype)
        if array.dtype.kind in "OU":
            array = np.asarray(np.where(np.equal(array.astype(object), None), "", array), object)
        self.constants.append(
            numpy_helper.from_array(array, f"{self.prefix}c{len(self.constants)}")
        )
        return str(self.constants[-1].name)

    def name(self, value: Any) -> str:
        return self.names[value] if isinstance(value, Expression) else self.constant(value)

    def input(self, spec: ColumnSpec) -> str:
        kind = TensorProto.STRING if spec.kind == "category" else TensorProto.DOUBLE
        self.inputs[spec.name] = helper.make_tensor_value_info(spec.name, kind, ["rows"])
        return spec.name

    def matrix(self, values: list[Any], out: str = "") -> str:
        rows = self.node("Shape", next(iter(self.inputs)))
        vectors = [
            self.name(v) if isinstance(v, Expression) else self.node("Expand", self.name(v), rows)
            for v in values
        ]
        return self.node("Concat", *map(self._upright, vectors), out=out, axis=1)

    def add(self, value: Expression) -> None:
        self.names[value] = self._translated(value)

    def _translated(self, value: Expression) -> str:
        if value.primitive == "input":
            return self._read(value.data)
        if value.primitive == "leaf":
            return self._leaf(value)
        first, *others = map(self.name, value.arguments)
        match value.primitive:
            case "missing":
                return self._missing(value.arguments[0])
            case "fill":
                return self.node("Where", self._missing(value.arguments[0]), others[0], first)
            case "level":
                return self._level(first, value.data, sort_of(value.arguments[0]) == "text")
            case "take":
                return self._take(value.data, self.node("Cast", first, to=TensorProto.INT64))
            case "curve":
                return self._curve(first, *value.data)
        return self.node(_SAME[value.primitive], first, *others)

    def _read(self, spec: ColumnSpec) -> str:
        source = self.input(spec)
        if spec.kind == "category":
            return self._label(source, spec)
        raised = self.node("Max", source, self.constant(-INPUT_BOUND))
        clipped = self.node("Min", raised, self.constant(INPUT_BOUND))
        finite = self.node("Less", self.node("Abs", source), self.constant(np.inf))
        return self.node("Where", finite, clipped, self.constant(np.nan))

    def _label(self, source: str, spec: ColumnSpec) -> str:
        # Splitting nothing off strips the spaces. It gives no column at all if every cell is blank.
        split = f"{self.prefix}s{len(self.nodes)}"
        self.nodes.append(
            helper.make_node("StringSplit", [source], [split, f"{split}n"], maxsplit=0)
        )
        padded = self.node("Concat", split, self._upright(source), axis=1)
        text = self.node("Gather", padded, self.constant(0), axis=1)
        known = {
            spelt: label
            for lower, label in spec.spellings().items()
            for spelt in (lower, lower.upper(), lower.title())
        }
        known |= dict.fromkeys(spec.blanks, "")
        index = self._level(text, list(known), True)
        labels = self._take([*known.values(), ""], self.node("Cast", index, to=TensorProto.INT64))
        listed = self.node("Less", index, self.constant(len(known), float))
        text = self.node("Where", listed, labels, text)
        blank = self.node("Equal", f"{split}n", self.constant(0))
        return self.node("Where", blank, self.constant(""), text)

    def _missing(self, value: Any) -> str:
        if sort_of(value) == "text":
            return self.node("Equal", self.name(value), self.constant(""))
        return self.node("IsNaN", self.name(value))

    def _level(self, source: str, levels: list[Any], text: bool) -> str:
        keys: dict[str, Any] = {"keys_strings": [level or "" for level in levels]}
        if not text:
            keys = {"keys_int64s": list(map(int, levels))}
            source = self.node("Cast", source, to=TensorProto.INT64)
        places = {"values_int64s": range(len(levels)), "default_int64": len(levels)}
        index = self.node("LabelEncoder", source, domain="ai.onnx.ml", **keys, **places)  # type: ignore[arg-type]
        return self.node("Cast", index, to=TensorProto.DOUBLE)

    def _take(self, table: Any, index: str) -> str:
        return self.node("Gather", self.constant(table), index)

    def _upright(self, vector: str) -> str:
        return self.node("Unsqueeze", vector, self.constant([1]))

    def _curve(self, source: str, x: Any, y: Any) -> str:
        passed = self.node("GreaterOrEqual", self._upright(source), self.constant(x[1:]))
        counted = self.node("Cast", passed, to=TensorProto.INT64)
        index = self.node("ReduceSum", counted, self.constant([1]), keepdims=0)
        inside = self.node(
            "Min", self.node("Max", source, self.constant(x[0])), self.constant(x[-1])
        )
        run = self.node("Sub", inside, self._take(x, index))
        return self.node(
            "Add", self.node("Mul", run, self._take(slopes(x, y), index)), self._take(y, index)
        )

    def _leaf(self, value: Expression) -> str:
        tree, features = value.data, self.matrix(list(value.arguments))
        tables = [tree.argument, tree.threshold, tree.gaps_go_right, *tree.children.T]
        argument, threshold, gaps_go_right, left, right = map(self.constant, tables)
        node = self.node(
            "Expand", self.constant(0), self.node("Shape", self._upright(next(iter(self.inputs))))
        )
        for _ in range(max(depth for _, depth, _ in tree.paths())):
            cell = self.node(
                "GatherElements", features, self.node("Gather", argument, node), axis=1
            )
            above = self.node("Greater", cell, self.node("Gather", threshold, node))
            gap = self.node(
                "And", self.node("IsNaN", cell), self.node("Gather", gaps_go_right, node)
            )
            children = (self.node("Gather", side, node) for side in (right, left))
            node = self.node("Where", self.node("Or", above, gap), *children)
        return self.node(
            "Cast", self.node("Squeeze", node, self.constant([1])), to=TensorProto.DOUBLE
        )
