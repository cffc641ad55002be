"""Removing the steps of a found pipeline that change nothing, so that it reads well."""

from collections.abc import Sequence

import numpy as np

from prepkit_core import IDENTITY, Array, Node, Operator, Task, standardized, weighted_sum

Mixture = Sequence[tuple[float, Operator]]


def chained(node: Node, mixtures: Sequence[Mixture]) -> Node:
    for mixture in mixtures:
        terms = [(weight, node.then(operator)) for weight, operator in mixture]
        node = terms[0][1] if len(terms) == 1 else weighted_sum(terms)
    return node


def tidy_pipeline(task: Task, source: Node, mixtures: Sequence[Mixture]) -> Node:
    """The pipeline, ending in the default scaling, without steps that only shift or stretch.

    Such a step stays if a later operator depends on it.
    """
    fitter = task.fitter()

    def shape(steps: Sequence[Mixture]) -> Array:
        return standardized(fitter.column(chained(source, steps)))

    def same(first: Array, second: Array) -> bool:
        return bool(np.mean((first - second) ** 2) < 1e-8)

    steps = [mixture for mixture in mixtures if [op for _, op in mixture] != [IDENTITY]]
    if not any(
        tf_type.optional and tf_type.default != IDENTITY.name for tf_type in task.space.free
    ):
        return chained(source, steps)
    shapes = [shape(steps[:count]) for count in range(len(steps) + 1)]
    affine = [place for place in range(len(steps)) if same(shapes[place], shapes[place + 1])]
    essential = [mixture for place, mixture in enumerate(steps) if place not in affine]
    if affine and same(shape(essential), shapes[-1]):
        steps = essential
    node = chained(source, steps)
    for tf_type in task.space.free:
        if tf_type.optional and node.operator != tf_type.default_operator:
            node = node.then(tf_type.default_operator)
    return node
