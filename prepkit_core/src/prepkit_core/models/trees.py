"""A forest or boosted trees, as arrays."""

from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

from prepkit_core.arrays import Array
from prepkit_core.models.losses import probabilities
from prepkit_core.table import Target

PATHS_AT_ONCE = 2**16


@attrs.frozen(eq=False)
class Trees:
    """All nodes of all trees in flat arrays. A leaf is its own child."""

    roots: Array
    feature: Array
    threshold: Array
    children: Array
    """Nodes by (left, right). Left takes values up to the threshold."""
    gaps_go_right: Array
    values: Array
    """Nodes by outputs; or by 1 for boosting, whose trees take the outputs in turn."""
    offset: Array
    logits: bool = False
    single_precision: bool = False
    """scikit-learn's forests round their input to float32 before comparing."""

    def __attrs_post_init__(self) -> None:
        own = np.arange(len(self.children))[:, None]
        if not ((self.children > own).all(axis=1) | (self.children == own).all(axis=1)).all():
            raise ValueError("a tree has a cycle")
        sizes = {*map(len, (self.feature, self.threshold, self.gaps_go_right, self.values, own))}
        if len(sizes) > 1 or max(self.children.max(), self.roots.max()) >= len(own):
            raise ValueError("a tree names a node that does not exist")

    def leaves(self, features: Array) -> Array:
        """Rows by trees: the node where each row ends."""
        flat = np.ravel(features.astype(np.float32) if self.single_precision else features)
        starts = np.repeat(np.arange(len(features)) * features.shape[1], len(self.roots))
        ends = np.tile(self.roots, len(features))
        paths, nodes = np.arange(len(ends)), ends.copy()
        has_gaps = np.isnan(flat).any()
        while len(paths):
            for _ in range(4):
                cells = flat[starts + self.feature[nodes]]
                right = cells > self.threshold[nodes]
                if has_gaps:
                    right |= np.isnan(cells) & self.gaps_go_right[nodes]
                nodes = self.children.ravel()[2 * nodes + right]
            ends[paths] = nodes
            moving = self.children.ravel()[2 * nodes] != nodes
            paths, nodes, starts = paths[moving], nodes[moving], starts[moving]
        return ends.reshape(len(features), len(self.roots))

    def predict(self, features: Array) -> Array:
        chunk = max(PATHS_AT_ONCE // len(self.roots), 1)
        starts = range(0, max(len(features), 1), chunk)
        totals = np.concatenate([self._totals(features[start : start + chunk]) for start in starts])
        if self.logits:
            return probabilities(totals)
        return totals[:, 0] if len(self.offset) == 1 else totals

    def _totals(self, features: Array) -> Array:
        if isinstance(features, np.ndarray):
            reached = self.values[self.leaves(features)]
        else:
            reached = features.leaf_values(self)  # An export is tracing the model.
        rounds = len(self.roots) * self.values.shape[1] // len(self.offset)
        by_output = reached.reshape(len(reached), rounds, len(self.offset))
        totals: Array = by_output.sum(axis=1) + self.offset
        return totals


def in_usual_units(fit: Callable[[Array, Array], Trees], features: Array, target: Target) -> Trees:
    """`fit(features, target values)`, with those of extreme size scaled for the fit alone.

    scikit-learn's trees take a tiny column or target for a constant, and overflow on a huge target.
    """
    # Never down: beside one huge outlier, the rest of a column would become tiny.
    units = np.minimum(_unit(np.fmax.reduce(features) - np.fmin.reduce(features)), 1)
    unit = 1.0 if target.n_classes else float(_unit(np.ptp(target.values)))
    if unit == 1 and (units == 1).all():
        return fit(features, target.values)
    trees = fit(features / units, target.values if unit == 1 else target.values / unit)
    threshold = trees.threshold * units[trees.feature]
    return attrs.evolve(
        trees, threshold=threshold, values=trees.values * unit, offset=trees.offset * unit
    )


def _unit(span: Array) -> Array:
    """A power of two, so that scaling loses nothing."""
    extreme = (span > 1e-30) & ((span < 1e-3) | (span > 1e18))
    return np.where(extreme, np.ldexp(1.0, np.frexp(span)[1]), 1.0)


def from_sklearn_trees(trees: list[Any], n_classes: int = 0, present: Any = None) -> Trees:
    """The mean of fitted decision trees. `present` lists the classes that they saw."""
    parts = [tree.tree_ for tree in trees]
    values = np.concatenate([part.value[:, 0, :] for part in parts]) / len(parts)
    if n_classes:
        seen, values = values, np.zeros((len(values), n_classes))
        values[:, present] = seen
    layout = _layout(
        [
            (
                p.children_left < 0,
                p.feature,
                p.threshold,
                p.children_left,
                p.children_right,
                p.missing_go_to_left,
            )
            for p in parts
        ]
    )
    return Trees(**layout, values=values, offset=np.zeros(values.shape[1]), single_precision=True)


def from_sklearn_boosting(model: Any, classifies: bool) -> Trees:
    # scikit-learn has no public view of these trees; a test compares the predictions.
    parts = [tree.nodes for stage in model._predictors for tree in stage]
    fields = ("is_leaf", "feature_idx", "num_threshold", "left", "right", "missing_go_to_left")
    layout = _layout([tuple(part[field] for field in fields) for part in parts])
    values = np.concatenate([part["value"] for part in parts])[:, None]
    return Trees(
        **layout, values=values, offset=model._baseline_prediction.ravel(), logits=classifies
    )


def _layout(trees: list[tuple[Array, ...]]) -> dict[str, Any]:
    sizes = np.array([len(tree[0]) for tree in trees])
    roots = np.cumsum(sizes) - sizes
    leaf, feature, threshold, left, right, gaps_go_left = map(
        np.concatenate, zip(*trees, strict=True)
    )
    leaf = leaf.astype(bool)
    children = np.column_stack([left, right]) + np.repeat(roots, sizes)[:, None]
    return {
        "roots": roots,
        "feature": np.where(leaf, 0, feature).astype(np.int32),
        "threshold": threshold,
        "children": np.where(leaf[:, None], np.arange(len(leaf))[:, None], children),
        "gaps_go_right": gaps_go_left == 0,
    }
