"""Decision trees as expressions."""

from collections.abc import Iterator

import attrs
import numpy as np

from prepkit_core.arrays import Array
from prepkit_core.export.expressions import Expression, number, take
from prepkit_core.models.trees import Trees


@attrs.frozen(eq=False)
class Tree:
    """Node 0 is the root, and a leaf is its own child. Gaps aside, left takes up to a threshold."""

    argument: Array
    threshold: Array
    children: Array
    gaps_go_right: Array

    def paths(self) -> Iterator[tuple[int, int, tuple[int, ...]]]:
        """Each leaf from left to right, its depth, and the nodes where its path turns left."""
        waiting: list[tuple[int, int, tuple[int, ...]]] = [(0, 0, ())]
        while waiting:
            node, depth, turns = waiting.pop()
            left, right = self.children[node].tolist()
            if left == node:
                yield node, depth, turns
            else:
                waiting += [(right, depth + 1, turns), (left, depth + 1, (*turns, node))]


def leaf_values(trees: Trees, features: Array) -> Array:
    """Trees by outputs."""
    thresholds = _for_doubles(trees.threshold) if trees.single_precision else trees.threshold
    values = np.empty((len(trees.roots), trees.values.shape[1]), object)
    for row, start, stop in zip(values, trees.roots, [*trees.roots[1:], None], strict=True):
        own = slice(start, stop)
        used, argument = np.unique(trees.feature[own], return_inverse=True)
        tree = Tree(
            argument, thresholds[own], trees.children[own] - start, trees.gaps_go_right[own]
        )
        inner = tree.children[:, 0] != np.arange(len(argument))
        leaf = Expression("leaf", tuple(map(number, features[used])), tree) if inner.any() else 0
        row[:] = [take(leaf, np.where(inner, 0, column)) for column in trees.values[own].T]
    return values


def _for_doubles(thresholds: Array) -> Array:
    """The largest doubles that are still at most the thresholds once rounded to single."""
    below = thresholds.astype(np.float32)
    below = np.where(below > thresholds, np.nextafter(below, np.float32(-np.inf)), below)
    middle: Array = (below.astype(float) + np.nextafter(below, np.float32(np.inf))) / 2
    rounds_up = middle.astype(np.float32) != below
    middle[rounds_up] = np.nextafter(middle[rounds_up], -np.inf)
    return middle
