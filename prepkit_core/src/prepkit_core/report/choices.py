"""The operator and order probabilities that Fix and Flex leave in a summary."""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs

MOST_CHOICES = 3
LEAST_PROBABILITY = 0.05

Odds = list[tuple[str, float]]


@attrs.frozen
class Choices:
    types: list[str]
    operators: dict[str, list[Odds]]
    """For each column and type, the likeliest operators."""
    order: dict[str, Odds]
    """For each column, the likeliest type at each position. Empty if the order was fixed."""


def choices(details: Mapping[str, Any]) -> Choices:
    types = details.get("operators", [])
    operators: dict[str, list[Odds]] = {}
    for tf_type in types:
        for column, odds in tf_type["columns"].items():
            operators.setdefault(column, []).append(_likeliest(tf_type["choices"], odds))
    order = details.get("order", {"columns": {}})
    return Choices(
        [tf_type["type"] for tf_type in types],
        operators,
        {
            column: [_likeliest(order["types"], odds)[0] for odds in positions]
            for column, positions in order["columns"].items()
        },
    )


def _likeliest(names: Sequence[str], odds: Sequence[float]) -> Odds:
    first, *rest = sorted(zip(names, odds, strict=True), key=lambda pair: -pair[1])[:MOST_CHOICES]
    return [first, *(pair for pair in rest if pair[1] >= LEAST_PROBABILITY)]
