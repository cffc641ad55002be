"""Features for trees that add up a few shapes, which a tree could only do in many steps."""

import numpy as np

from prepkit_core import Node, weighted_sum
from prepkit_fe.greedy.pool import MAX_LENGTH
from prepkit_fe.standins.additive import AdditiveStandIn

MOST_OUTPUTS = 6
PER_OUTPUT = 2


def indexes(stand_in: AdditiveStandIn, max_columns: int) -> list[Node]:
    """For each of the model's outputs, its strongest terms, in sums short enough to read."""
    bench, found = stand_in.bench, []
    terms = {node: stand_in.term(node) for node in stand_in.features}
    strengths = {n: t.mass @ t.heights**2 for n, t in terms.items() if t.knots is not None}
    for output in np.argsort(-sum(strengths.values(), np.zeros(1)))[:MOST_OUTPUTS]:
        left = sorted(strengths, key=lambda node: -strengths[node][output])
        for _ in range(PER_OUTPUT if len(stand_in.model.bias) == 1 else 1):
            parts: list[Node] = []
            for node in list(left):
                joined = weighted_sum((1, part) for part in [*parts, stand_in.curve(node, output)])
                if len(joined.sources) <= max_columns and bench.length(joined) <= MAX_LENGTH:
                    parts.append(stand_in.curve(node, output))
                    left.remove(node)
            if len(parts) > 1:
                found.append(weighted_sum((1, part) for part in parts))
    return found
