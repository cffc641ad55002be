"""The parameters that narrow or widen the space of a pipeline strategy."""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np
from attrs.validators import deep_iterable, deep_mapping, in_, instance_of

from prepkit_core import (
    IDENTITY,
    Node,
    Operator,
    OperatorError,
    Plan,
    PrepkitError,
    Space,
    Task,
    TFType,
    choose,
    names,
    operator_suits,
)

PAPER = frozenset(
    [
        *["fill-mean", "fill-median", "fill-mode", "fill-tree", "fill-mice"],
        *["fill-frequent", "fill-dummy", "one-hot", "elapsed"],
        *["standardize", "min-max", "robust-scale", "max-abs"],
        *["z-score-2", "z-score-3", "z-score-4", "mad-2", "mad-2.5", "mad-3"],
        *["iqr-1", "iqr-1.5", "iqr-2"],
        *[f"{edges}-{bins}" for edges in ("uniform", "quantile") for bins in (5, 10, 20)],
    ]
)


def _list_of(kind: type) -> Any:
    return deep_iterable(instance_of(kind), instance_of((list, tuple)))


def _by_name(values: Any) -> Any:
    return deep_mapping(instance_of(str), values, instance_of(dict))


def _encodable(task: Task, space: Space, node: Node) -> bool:
    return node.kind != "category" or any(
        operator_suits(encoder, task.fitter()(node).values) for encoder in space.encoders()
    )


def _check_imputers(task: Task, space: Space) -> None:
    """One that does not declare `fills` could leave gaps, and the next step would be blamed."""
    filling = {t.name for t in task.space.pinned("number") if t.default_operator.fills}
    for tf_type in (t for t in space.types if t.name in filling):
        for operator in (op for op in tf_type.operators if not (op.fills or op.reads_others)):
            for node in (node for node in task.columns.values() if node.kind == "number"):
                filled = space.cleaned(node, before=tf_type.rank).then(operator)
                if np.isnan(task.fitter()(filled).values).any():
                    raise OperatorError(operator.name, "left gaps, though it must fill them")


@attrs.frozen(kw_only=True)
class SpaceOptions:
    space: str = attrs.field(default="all", validator=in_(["all", "builtin", "paper"]))
    types: Sequence[TFType] = attrs.field(default=(), validator=_list_of(TFType))
    """More TF types, for this search only."""
    operators: Mapping[str, Sequence[Operator]] = attrs.field(
        factory=dict, validator=_by_name(_list_of(Operator))
    )
    """More operators by TF type, for this search only."""
    forbid: tuple[str, ...] = attrs.field(default=(), converter=names)
    """Operators or whole TF types."""
    pin: Mapping[str, str] = attrs.field(factory=dict, validator=_by_name(instance_of(str)))
    """The one operator that a TF type may use."""
    pin_columns: Mapping[str, Sequence[str]] = attrs.field(
        factory=dict, validator=_by_name(instance_of((str, list, tuple)))
    )
    """A column's whole pipeline, as operator names."""
    passthrough: tuple[str, ...] = attrs.field(default=(), converter=names)
    """Number columns to leave as they are, but for filling gaps."""

    def narrowed(self, task: Task) -> tuple[Task, Plan]:
        """The task with this space and only the columns left to search; and the other columns."""
        space = self._space(task)
        _check_imputers(task, space)
        fixed: Plan = {}
        for name, steps in {**dict.fromkeys(self.passthrough, ()), **self.pin_columns}.items():
            fixed[name] = self._pinned(task, space, name, names(steps))
        columns = {name: node for name, node in task.columns.items() if name not in fixed}
        if self.space == "paper":
            # The paper has one-hot encoding alone, and leaves out what has too many levels for it.
            columns = {n: node for n, node in columns.items() if _encodable(task, space, node)}
        return attrs.evolve(task, space=space, columns=columns), fixed

    def _space(self, task: Task) -> Space:
        registry = task.registry
        inside = {
            "all": lambda operator: True,
            "builtin": registry.is_built_in,
            "paper": lambda operator: operator.name in PAPER,
        }[self.space]
        types = {t.name: t for t in (*task.space.keeping(inside).types, *self.types)}
        for name, more in self.operators.items():
            tf_type = choose("TF type", name, types)
            types[name] = attrs.evolve(tf_type, operators=[*tf_type.operators, *more])
        for name, pinned in self.pin.items():
            tf_type = choose("TF type", name, types)
            only = choose(f"{name} operator", pinned, {op.name: op for op in tf_type.choices})
            types[name] = attrs.evolve(tf_type, operators=[only], default=pinned, optional=False)
        known = {op.name: op for t in types.values() for op in t.operators}
        for name in self.forbid:
            choose(
                "operator or TF type",
                name,
                {**registry.types, **registry.operators, **known, **types},
            )
        space = Space(t for t in types.values() if t.name not in self.forbid).keeping(
            lambda operator: operator.name not in (*self.forbid, *task.set_aside)
        )
        left = {tf_type.name for tf_type in space.types}
        if needed := [t.name for t in task.space.types if not t.optional and t.name not in left]:
            raise PrepkitError(f"The space needs at least one operator for {', '.join(needed)}.")
        return space

    def _pinned(self, task: Task, space: Space, name: str, steps: Sequence[str]) -> Node:
        known = task.registry.operators | {op.name: op for t in space.types for op in t.operators}
        node = choose("column", name, task.columns)
        for step in steps:
            operator = choose("operator", step, known)
            if operator != IDENTITY and operator.accepts != (node.kind,):
                raise PrepkitError(
                    f"{step!r} cannot run on {name!r}, which is a {node.kind} there."
                )
            if operator.is_curve and not (operator.fills or node.complete):
                node = space.cleaned(node)
            node = node.then(operator)
        if node.kind != "number":
            raise PrepkitError(f"{name!r} is a {node.kind}, so its pipeline must end in a number.")
        return node if node.complete or task.model.takes_gaps else space.cleaned(node)
