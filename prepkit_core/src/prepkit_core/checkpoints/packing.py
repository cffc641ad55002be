"""Values that hold nodes and trials, to and from JSON and arrays."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from prepkit_core.plugins.registry import Registry
from prepkit_core.recipe.plan import Node
from prepkit_core.recipe.summary import Trial


def pack(value: Any, registry: Registry) -> dict[str, Any]:
    """Each container becomes its kind and its parts. A TypeError means that it cannot be stored."""
    nodes: list[Any] = []
    # By identity: a*b equals b*a, but each must come back as it was written.
    places: dict[int, int] = {}

    def packed(item: Any) -> Any:
        if isinstance(item, Node):
            if id(item) not in places:
                if registry.origin(item.operator) is None:
                    raise TypeError(f"no plugin registers the operator {item.operator.name!r}")
                fields = attrs.asdict(item, recurse=False) | {"operator": item.operator.name}
                nodes.append(packed(fields))
                places[id(item)] = len(nodes) - 1
            return ["node", [places[id(item)]]]
        if isinstance(item, Trial):
            return ["trial", list(attrs.astuple(item))]
        if isinstance(item, dict):
            return ["dict", [packed(pair) for pair in item.items()]]
        if isinstance(item, list | tuple):
            return ["list" if isinstance(item, list) else "tuple", [packed(part) for part in item]]
        return item

    return {"value": packed(value), "nodes": nodes}


def unpack(content: dict[str, Any], registry: Registry) -> Any:
    nodes: list[Node] = []
    for stored in content["nodes"]:
        fields = _unpacked(stored, nodes)
        nodes.append(Node(**fields | {"operator": registry.operator(fields["operator"])}))
    return _unpacked(content["value"], nodes)


def _unpacked(item: Any, nodes: Sequence[Node]) -> Any:
    if not isinstance(item, list):
        return item.copy() if isinstance(item, np.ndarray) else item
    kind, parts = item[0], [_unpacked(part, nodes) for part in item[1]]
    if kind == "node":
        return nodes[parts[0]]
    if kind == "trial":
        return Trial(*parts)
    return {"dict": dict, "list": list, "tuple": tuple}[kind](parts)
