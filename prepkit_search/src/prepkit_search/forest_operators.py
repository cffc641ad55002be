"""Operators that hold a forest, or one node of a tree."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from prepkit_core import (
    Array,
    FitContext,
    Operator,
    State,
    Trees,
    bounded,
    from_sklearn_trees,
    in_usual_units,
)

# Each tree draws at most this many rows, which bounds the time and the size of a saved file.
ROWS_PER_TREE = 20_000


def grow(features: Array, context: FitContext, randomized: bool = False, **shape: Any) -> Trees:
    """A random forest, or extremely randomized trees. `shape` goes to scikit-learn."""
    from sklearn import ensemble

    assert context.target is not None
    classes = context.target.n_classes
    kinds = (
        (ensemble.ExtraTreesClassifier, ensemble.ExtraTreesRegressor)
        if randomized
        else (ensemble.RandomForestClassifier, ensemble.RandomForestRegressor)
    )
    forest = kinds[not classes](random_state=context.seed, **shape)
    if len(features) > ROWS_PER_TREE:
        forest.set_params(bootstrap=True, max_samples=ROWS_PER_TREE)

    def grown(features: Array, aims: Array) -> Trees:
        forest.fit(features, aims, sample_weight=context.weights)
        return from_sklearn_trees(forest.estimators_, classes, getattr(forest, "classes_", None))

    return in_usual_units(grown, features, context.target)


@attrs.frozen(kw_only=True)
class ForestAnswer(Operator):
    """A forest's prediction from any number of inputs. Settings: `trees`."""

    widens: bool = True
    uses_target: bool = True
    weighted: bool = True
    fills: bool = True
    randomized: bool
    leaf_rows: int
    column_share: float

    def fit_many(self, blocks: Sequence[Array], context: FitContext) -> State:
        trees = grow(
            bounded(np.hstack(blocks)),
            context,
            self.randomized,
            n_estimators=context.settings["trees"],
            min_samples_leaf=self.leaf_rows,
            max_features=self.column_share,
        )
        if trees.values.shape[1] == 2:
            trees = attrs.evolve(trees, values=trees.values[:, 1:], offset=trees.offset[1:])
        return attrs.asdict(trees)

    def transform_many(self, state: State, blocks: Sequence[Array]) -> Array:
        predicted = Trees(**state).predict(bounded(np.hstack(blocks)))
        return predicted.reshape(len(predicted), len(state["offset"]))

    def labels(self, state: State) -> list[str]:
        width = len(state["offset"])
        return [""] if width == 1 else [f"_class{number}" for number in range(width)]

    def formula(self, state: State, inputs: Sequence[str], part: int) -> str:
        name = self.name.replace("-", "_") + self.labels(state)[part]
        return f"{name}({len(state['roots'])} trees on {len(inputs)} columns)"


@attrs.frozen(kw_only=True)
class TreeNode(Operator):
    """1 for the rows that reach a node. Settings: `thresholds` and `above`, one per input."""

    def transform_many(self, state: State, blocks: Sequence[Array]) -> Array:
        reached: Any = 1.0
        for block, threshold, above in zip(
            blocks, state["thresholds"], state["above"], strict=True
        ):
            reached = np.where(block > threshold if above else block <= threshold, reached, 0.0)
        indicator: Array = reached
        return indicator

    def formula(self, state: State, inputs: Sequence[str], part: int) -> str:
        tests = zip(inputs, state["thresholds"], state["above"], strict=True)
        return " and ".join(f"{x} {'>' if above else '<='} {at:.8g}" for x, at, above in tests)

    def describe(self, state: State) -> str:
        return f"test whether {self.formula(state, ['it'] * len(state['above']), 0)}"


FORESTS = [
    ForestAnswer(
        name="random-forest",
        words="predict by a random forest",
        randomized=False,
        leaf_rows=3,
        column_share=0.5,
    ),
    ForestAnswer(
        name="extra-trees",
        words="predict by extremely randomized trees",
        randomized=True,
        leaf_rows=2,
        column_share=0.7,
    ),
]
TREE_NODE = TreeNode(name="tree-node")
