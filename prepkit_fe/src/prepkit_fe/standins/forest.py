"""The stand-in for models that are not linear: a small forest, judged on rows that trees missed."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from prepkit_core import Array, Node, outcomes, spread
from prepkit_fe.standins.base import StandIn
from prepkit_fe.standins.residuals import Residuals

TREES = 32
ROWS_PER_TREE = 3_000
TIME_BLOCKS = 30


class ForestStandIn(StandIn):
    """Each tree is judged on the rows that it never saw, so one fit replaces five."""

    predicted: Array

    def fit(self, features: Sequence[Node]) -> None:
        from sklearn import config_context

        self.features = list(features)
        matrix = self.bench.fitter.matrix(self.features, self.bench.train)
        center = np.median(matrix[:200], axis=0)
        # Trees work in single precision, which would blur a column far from zero.
        matrix = np.ascontiguousarray(matrix - center, dtype=np.float32)
        target = self.rows.target
        aims = outcomes(target).T
        aims = aims if target.n_classes else aims / spread(aims.std(), aims.mean())
        sums, counts = np.tile(aims.mean(axis=0), (len(aims), 1)), np.ones(len(aims))
        gains, rng = np.zeros(matrix.shape[1]), np.random.default_rng(self.task.seed)
        blocks, grown = self._blocks(), 0
        with config_context(skip_parameter_validation=True):
            while grown < (4 if self.task.clock.expired() else TREES):
                grown += 1
                drawn = rng.poisson(min(1, ROWS_PER_TREE / len(aims)), blocks.max() + 1)[blocks]
                if drawn.any() and len(unseen := np.flatnonzero(drawn == 0)):
                    tree = self._tree(matrix, aims, drawn, int(rng.integers(2**31)))
                    sums[unseen] += tree.predict(matrix[unseen]).reshape(len(unseen), -1)
                    counts[unseen] += 1
                    unseen = rng.permutation(unseen)[:ROWS_PER_TREE]
                    gains += _gains(tree, matrix[unseen], aims[unseen]) * len(aims) / len(unseen)
        means = sums / counts[:, None]
        noise = max(((means - aims) ** 2).mean(), 1e-12)
        if not target.n_classes:
            self.predicted = means[:, 0] * spread(target.values.std(), target.values.mean())
        else:
            self.predicted = np.hstack([1 - means, means]) if means.shape[1] == 1 else means
        self.residuals = Residuals.of(self.predicted, self.rows)
        gains /= 2 * noise * grown
        # Useless columns scatter evenly around zero, so those below it show how far.
        scatter = np.sqrt((np.minimum(gains, 0) ** 2).sum() / max(int((gains < 0).sum()), 1))
        self.worth = {node: gain - 2 * scatter - 0.5 for node, gain in self.totals(gains).items()}

    def _blocks(self) -> Array:
        """Rows that a tree sees or misses together."""
        if self.rows.groups is not None:
            return self.rows.groups
        if self.rows.times is not None:
            return (self.rows.positions(0) * TIME_BLOCKS).astype(int)
        return np.arange(len(self.rows))

    def _tree(self, matrix: Array, aims: Array, drawn: Array, seed: int) -> Any:
        from sklearn.tree import DecisionTreeRegressor

        # On indicators of the classes, squared error is the Gini criterion.
        model = DecisionTreeRegressor(
            max_features="sqrt" if self.rows.target.n_classes else 1 / 3,
            min_samples_leaf=2,
            random_state=seed,
        )
        seen = np.flatnonzero(drawn)
        weights = drawn[seen] * (1.0 if self.rows.weights is None else self.rows.weights[seen])
        return model.fit(matrix[seen], aims[seen], weights, check_input=False).tree_


def _gains(tree: Any, matrix: Array, aims: Array) -> Array:
    """For each column, how far its splits move new rows towards their targets."""
    passed = tree.decision_path(matrix).T @ np.column_stack([aims, np.ones(len(aims))])
    sums, counts, values = passed[:, :-1], passed[:, -1:], tree.value[:, :, 0]
    inner = np.flatnonzero(tree.feature >= 0)
    left, right = tree.children_left[inner], tree.children_right[inner]
    surplus = sums[left] - counts[left] * sums[inner] / np.maximum(counts[inner], 1)
    gains = ((values[left] - values[right]) * surplus).sum(axis=1)
    return np.bincount(tree.feature[inner], gains, matrix.shape[1])
