"""The strategy of the DiffPrep paper's section 5.6: append what a forest learns to the columns."""

import functools
import importlib
import time
from collections.abc import Iterator, Sequence

import attrs
import numpy as np

from prepkit_core import FitContext, Found, Node, Plan, Task, Trees, single_columns, unique_name
from prepkit_search.forest_operators import FORESTS, ROWS_PER_TREE, TREE_NODE, grow
from prepkit_search.parameters import POSITIVE

NODE_TREES = 4
LEAVES = 8
# Leaves this large cannot single out the rows that shaped them.
LEAF_SHARE = 0.02
LEAF_ROWS = 30
# A forest is fitted once, and again on most of the rows for each fold of cross-fitting.
FITS_PER_FOREST = 6
TIMING_TREES = 2
NO_TIME = "The time limit left no room for forest features."

Path = tuple[tuple[int, float, bool], ...]
"""The tests on the way to a node: a column, a threshold, and whether the value is above it."""


@attrs.frozen(kw_only=True)
class ForestFeatures:
    """Append cross-fitted forest predictions and tree nodes. Chain it before a search."""

    trees: int = attrs.field(default=20, validator=POSITIVE)
    """In each of the two forests. A time limit can lower it."""
    nodes: bool = attrs.field(default=True, validator=attrs.validators.instance_of(bool))
    """Whether to try indicators of the leaves of a few shallow trees."""

    def search(self, task: Task) -> Found:
        inputs = {
            name: task.prepared(node) if node.kind == "category" else node
            for name, node in task.simple_columns().items()
        }
        plan = dict(task.columns)
        trees, seconds = self._affordable(task, list(inputs.values()))
        if not trees:
            return Found(plan, raw=True, notes=[NO_TIME])
        first, *others = inputs.values()
        for place, forest in enumerate(FORESTS):
            task.progress("growing forests", place / len(FORESTS))
            node = first.then(forest, *others, trees=trees)
            plan[unique_name(forest.name.replace("-", "_"), plan)] = node
            for split in range(len(task.splits)):
                task.fitter(split)(node)
        if self.nodes and not task.clock.leaving(seconds).expired():
            plan = _with_nodes(task, plan, inputs)
        return Found(plan, raw=True, refit_seconds=seconds)

    def _affordable(self, task: Task, inputs: Sequence[Node]) -> tuple[int, float]:
        """The trees that there is time for, and the seconds that the run needs to refit them."""
        if task.clock.expired():
            return 0, 0.0
        if not task.clock.limited:
            return self.trees, 0.0
        features = task.fitter().matrix(inputs)
        train = task.splits[0][0]
        known = task.rows.only().take(train)
        context = FitContext(target=known.target, settings={"trees": TIMING_TREES})
        # The first import takes longer than a small forest, and must not count as fitting.
        importlib.import_module("sklearn.ensemble")
        started = time.monotonic()
        for forest in FORESTS:
            forest.transform_many(forest.fit_many([features[train]], context), [features[train]])
        each = FITS_PER_FOREST * (time.monotonic() - started) / TIMING_TREES
        budget = task.clock.remaining() / (len(task.splits) + task.refits)
        trees = min(self.trees, int(budget / max(each, 1e-9)))
        return trees, trees * each * task.refits


def _with_nodes(task: Task, plan: Plan, inputs: Plan) -> Plan:
    """The plan with leaf indicators, if they help.

    Leaves cannot be cross-fitted, as each fold's trees would have other ones. So the trees are
    grown once, on rows that every split trains on. Folds that validate every row leave none.
    """
    unseen = functools.reduce(np.intersect1d, [train for train, _ in task.splits])
    if len(unseen) < LEAVES * LEAF_ROWS:
        return plan
    filled = {n: node if node.complete else task.space.cleaned(node) for n, node in inputs.items()}
    columns = list(single_columns(task, filled).values())
    known = task.rows.only().take(unseen)
    trees = grow(
        task.fitter().matrix(columns)[unseen],
        FitContext(target=known.target, weights=known.weights, seed=task.seed),
        n_estimators=NODE_TREES,
        max_leaf_nodes=LEAVES,
        max_features=0.5,
        min_samples_leaf=max(LEAF_ROWS, int(LEAF_SHARE * min(len(unseen), ROWS_PER_TREE))),
    )
    wider = dict(plan)
    paths = (path for root in trees.roots for path in _leaf_paths(trees, root) if path)
    for number, path in enumerate(dict.fromkeys(paths)):
        places, thresholds, above = map(list, zip(*path, strict=True))
        first, *others = (columns[place] for place in places)
        node = first.then(TREE_NODE, *others, thresholds=thresholds, above=above)
        wider[unique_name(f"leaf_{number}", wider)] = node
    old, new = (
        task.evaluate(attrs.evolve(task, columns=p).default_plan().values()) for p in (plan, wider)
    )
    return wider if task.improves(new, old) else plan


def _leaf_paths(trees: Trees, node: int, path: Path = ()) -> Iterator[Path]:
    if trees.children[node, 0] == node:
        yield path
        return
    for above, child in zip((False, True), trees.children[node], strict=True):
        test = int(trees.feature[node]), float(trees.threshold[node]), above
        yield from _leaf_paths(trees, child, (*path, test))
