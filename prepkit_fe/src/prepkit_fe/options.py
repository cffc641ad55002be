"""The parameters that all feature strategies share."""

import attrs
from attrs.validators import ge, in_, instance_of

from prepkit_core import Operator, Task, choose, names
from prepkit_fe.operators.arithmetic import PAPER

COUNT = [instance_of(int), ge(0)]
POSITIVE = [instance_of(int), ge(1)]


def combines_numbers(operator: Operator) -> bool:
    """One or two numbers in, one out."""
    plain = not operator.widens and operator.returns == "number"
    return plain and operator.accepts in (("number",), ("number", "number"))


@attrs.frozen(kw_only=True)
class FeatureOptions:
    space: str = attrs.field(default="all", validator=in_(["all", "builtin", "paper"]))
    forbid: tuple[str, ...] = attrs.field(default=(), converter=names)
    max_features: int = attrs.field(default=100, validator=COUNT)
    """The most features to construct."""
    max_columns: int = attrs.field(default=6, validator=POSITIVE)
    """The most input columns that one of them may read."""

    def allows(self, task: Task, operator: Operator) -> bool:
        if self.space != "all" and not task.registry.is_built_in(operator):
            return False
        return operator.name not in (*self.forbid, *task.set_aside)

    def allows_support(self, task: Task, operator: Operator) -> bool:
        """The paper has no operator whose numbers a search chooses."""
        return self.space != "paper" and self.allows(task, operator)

    def operators(self, task: Task) -> list[Operator]:
        """The construction operators that this search may use."""
        for name in self.forbid:
            choose("operator or TF type", name, {**task.registry.types, **task.registry.operators})
        allowed = [op for op in task.registry.construction if self.allows(task, op)]
        return [op for op in allowed if self.space != "paper" or op.name in PAPER]

    def narrowed(self, task: Task) -> Task:
        """Without the encoders and date parts that are ruled out. Default operators stay."""
        kept = {
            op.name
            for tf_type in task.space.types
            for op in tf_type.operators
            if op.name == tf_type.default
            or (self.allows(task, op) and tf_type.name not in self.forbid)
        }
        return attrs.evolve(task, space=task.space.keeping(lambda op: op.name in kept))
