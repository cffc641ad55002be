"""The default pipeline, and random search over pipelines that all columns share."""

import attrs
import numpy as np

from prepkit_core import Found, Node, Plan, Space, Task, Trial, operator_suits
from prepkit_search.options import SpaceOptions
from prepkit_search.selection import best_or_default


@attrs.frozen(kw_only=True)
class Default(SpaceOptions):
    """Every TF type's default operator: fill gaps, one-hot encode, standardize."""

    def search(self, task: Task) -> Found:
        task, fixed = self.narrowed(task)
        return Found(task.in_column_order(task.default_plan() | fixed))


@attrs.frozen(kw_only=True)
class Random(SpaceOptions):
    """Draw one operator per TF type, train the end model, and keep the best of `trials`."""

    trials: int = attrs.field(default=20, validator=attrs.validators.ge(1))

    def search(self, task: Task) -> Found:
        task, fixed = self.narrowed(task)
        rng = np.random.default_rng(task.seed)
        plan: Plan = task.in_column_order(task.default_plan() | fixed)
        default = plan, task.evaluate(plan.values())
        rivals, history = [], []
        for trial in range(self.trials):
            if task.clock.expired():
                break
            task.progress("trying pipelines", trial / self.trials)
            plan = task.in_column_order(
                _suited(task, task.default_plan(draw(task.space, rng)), default[0]) | fixed
            )
            rivals.append((plan, task.evaluate(plan.values())))
            history.append(Trial("random", trial, rivals[-1][1].loss))
            task.forget()
        return best_or_default(task, default, rivals, history)


def _suited(task: Task, plan: Plan, default: Plan) -> Plan:
    """A column keeps its default encoder where the drawn one does not suit its levels."""

    def suits(node: Node) -> bool:
        encodes = node.inputs and node.inputs[0].kind == "category"
        return not encodes or operator_suits(node.operator, task.fitter()(node.inputs[0]).values)

    return {name: node if suits(node) else default[name] for name, node in plan.items()}


def draw(space: Space, rng: np.random.Generator) -> Space:
    """The same space with a random default for each type."""
    types = []
    for tf_type in space.types:
        choices = [operator for operator in tf_type.choices if not operator.reads_others]
        types.append(attrs.evolve(tf_type, default=choices[rng.integers(len(choices))].name))
    return Space(types)
