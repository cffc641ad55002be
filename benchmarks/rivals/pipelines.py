"""What DiffPrep's rivals have in common: they score pipelines that all columns share."""

from collections.abc import Collection

import attrs
import numpy as np

from prepkit_core import Array, Found, Node, Plan, PrepkitError, Space, Task

Pipeline = tuple[tuple[str, str], ...]
"""The names of a TF type and of its operator, for each step in order."""


class Pipelines:
    """Trains the end model once on each distinct pipeline, and remembers what it predicted."""

    def __init__(self, task: Task, allowed: Collection[str]) -> None:
        if not task.rows.target.n_classes:
            raise PrepkitError("The rivals are for classification only.")
        space = task.space.keeping(lambda op: op.name in allowed and not op.reads_others)
        self.task = attrs.evolve(task, space=space)
        self.choices = {
            tf_type.name: [operator.name for operator in tf_type.choices]
            for tf_type in space.types
            if tf_type.accepts != "date" and len(tf_type.choices) > 1
        }
        self._predicted: dict[tuple[Node, ...], Array] = {}

    def plan(self, pipeline: Pipeline) -> Plan:
        types = {tf_type.name: tf_type for tf_type in self.task.space.types}
        for place, (name, operator) in enumerate(pipeline):
            types[name] = attrs.evolve(types[name], default=operator, rank=place)
        return self.task.default_plan(Space(types.values()))

    def predicted(self, pipeline: Pipeline) -> Array:
        """The class of each validation row."""
        nodes = tuple(self.plan(pipeline).values())
        if nodes not in self._predicted:
            self._predicted[nodes] = self.task.evaluate(nodes).predicted.argmax(axis=1)
            self.task.forget()
        return self._predicted[nodes]

    def accuracy(self, pipeline: Pipeline) -> float:
        scored = self.task.scored
        right = self.predicted(pipeline) == scored.target.values
        return float(np.average(right, weights=scored.weights))

    def best(self, tried: Collection[Pipeline]) -> Found:
        return Found(self.plan(max(tried, key=self.accuracy)))


@attrs.frozen(kw_only=True)
class Rival:
    allowed: Collection[str]
    """The names of the operators that it may use."""
    trials: int = attrs.field(default=50, validator=attrs.validators.ge(1))
