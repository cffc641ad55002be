"""Where along each column the target changes, as read from the splits of a small forest."""

import attrs
import numpy as np

from prepkit_core import Array, Node, Plan, Task, spread

TREES = 8
ROWS_PER_TREE = 3_000
MAX_LEAVES = 150
QUANTILES = 16
SHARP_SPLITS = 24
RANK_SHARE = 0.3


def bends(values: Array) -> bool:
    """Whether a block is one column with enough different values for a curve to matter."""
    return values.shape[1] == 1 and len(np.unique(values)) > 2


@attrs.frozen(eq=False)
class Profile:
    """One output of a plan, and the gain of each split that the forest made on it."""

    node: Node
    values: Array
    """Its training rows by its columns."""
    thresholds: Array
    gains: Array

    def stretch(self) -> tuple[Array, Array]:
        """Knots of a curve from 0 to 1 that rises with the rank, and faster where splits gain."""
        ordered = np.sort(self.values[:, 0])
        above = np.searchsorted(ordered, self.thresholds, "right").clip(1, len(ordered) - 1)
        gains = np.bincount(above, self.gains, len(ordered))
        sharp = np.argsort(-gains, kind="stable")[:SHARP_SPLITS]
        sharp = sharp[gains[sharp] > 0.01 * gains.sum()]
        even = np.linspace(0, len(ordered) - 1, QUANTILES + 1).astype(int)
        x = np.unique(ordered[np.r_[even, sharp - 1, sharp]])
        first, last = np.searchsorted(ordered, x), np.searchsorted(ordered, x, "right") - 1
        y = RANK_SHARE * (first + last) / (2 * len(ordered))
        if gains.any():
            y = y + (1 - RANK_SHARE) * gains.cumsum()[last] / gains.sum()
        return x, (y - y[0]) / np.ptp(y)


def profiles(task: Task, plan: Plan, split: int) -> dict[str, Profile]:
    """Learned from one split's training rows. All gains add up to 1, unless there are none."""
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    rng, train = np.random.default_rng(task.seed), task.splits[split][0]
    blocks = [task.fitter(split)(node).values[train] for node in plan.values()]
    owners = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])
    features, training = np.hstack(blocks), task.training(train)
    # Trees work in single precision, which would blur a column far from zero.
    center = np.median(features[:ROWS_PER_TREE], axis=0)
    unit = spread(features.std(axis=0), center)
    features = ((features - center) / unit).astype(np.float32)
    kind = DecisionTreeClassifier if training.target.n_classes else DecisionTreeRegressor
    found = []
    for _ in range(TREES):
        rows = rng.integers(len(train), size=min(len(train), ROWS_PER_TREE))
        model = kind(
            max_features=0.5,
            max_leaf_nodes=MAX_LEAVES,
            min_samples_leaf=max(len(rows) // 1_000, 5),
            random_state=rng.integers(2**31),
        )
        weights = None if training.weights is None else training.weights[rows] + 1e-12
        tree = model.fit(features[rows], training.target.values[rows], weights).tree_
        cost, inner = tree.impurity * tree.weighted_n_node_samples, tree.feature >= 0
        gains = cost - cost[tree.children_left] - cost[tree.children_right]
        used = tree.feature[inner]
        thresholds = tree.threshold[inner] * unit[used] + center[used]
        found.append((owners[used], thresholds, gains[inner].clip(0)))
        if task.clock.expired():
            break
    owner, thresholds, gains = map(np.concatenate, zip(*found, strict=True))
    gains = gains / (gains.sum() or 1)
    return {
        name: Profile(node, block, thresholds[owner == place], gains[owner == place])
        for place, ((name, node), block) in enumerate(zip(plan.items(), blocks, strict=True))
    }
