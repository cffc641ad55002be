"""Other ways to prepare one input column than the default pipeline's."""

from prepkit_core import Node, Operator, Plan, Task, operator_suits, single_columns

# A category of more levels is combined through its summaries, not level by level.
FEW_LEVELS = 8


def summaries(task: Task, category: Node) -> Plan:
    """Narrow encodings, such as counts and mean targets, by what they add to a name."""
    cleaned = category if category.complete else task.space.cleaned(category)
    fitter = task.fitter()
    nodes = {_suffix(encoder): cleaned.then(encoder) for encoder in task.space.encoders()[1:]}
    return {
        suffix: node
        for suffix, node in nodes.items()
        if operator_suits(node.operator, fitter(cleaned).values)
        and not (node.operator.for_trees or node.operator.name.startswith("one-hot"))
        and len(fitter(node).labels) <= FEW_LEVELS
    }


def variants_of(task: Task, columns: Plan) -> dict[Node, str]:
    """Single numbers without gaps. Built-in curves are left out: a learned shape does as much."""
    plan: Plan = {}
    for name, column in columns.items():
        own = _of_category(task, column) if column.kind == "category" else _of_number(task, column)
        plan |= {name + suffix: node for suffix, node in own.items()}
    return {node: name for name, node in single_columns(task, plan).items()}


def _of_number(task: Task, column: Node) -> Plan:
    space, plan = task.space, {}
    for tf_type in space.types:
        if tf_type.accepts != "number":
            continue
        source = column if column.complete else space.cleaned(column, before=tf_type.rank)
        for operator in tf_type.operators:
            adds = tf_type in space.expanding("number") or not task.registry.is_built_in(operator)
            alone = adds and not operator.reads_others
            if alone and operator_suits(operator, task.fitter()(source).values):
                node = source.then(operator)
                plan[_suffix(operator)] = node if node.complete else space.cleaned(node)
    return plan


def _of_category(task: Task, column: Node) -> Plan:
    """With each choice of cleaning that changes it, and then each encoder."""
    space, fitter = task.space, task.fitter()
    usual = space.cleaned(column)
    cleanings = {"": usual}
    for tf_type in space.pinned("category"):
        for operator in tf_type.operators:
            node = column
            for step in space.pinned("category"):
                node = node.then(operator if step is tf_type else step.default_operator)
            if not operator.reads_others and (fitter(node).values != fitter(usual).values).any():
                cleanings[_suffix(operator)] = node
    plan: Plan = {}
    for suffix, node in cleanings.items():
        if len(fitter(levels := node.then(space.encoders()[0])).labels) <= 3 * FEW_LEVELS:
            plan[suffix] = levels
        plan |= {suffix + more: summary for more, summary in summaries(task, node).items()}
    return plan


def _suffix(operator: Operator) -> str:
    return "_" + operator.name.replace("-", "_")
