"""The names of a recipe's output columns."""

import re
from collections.abc import Mapping

from prepkit_core.errors import PrepkitError
from prepkit_core.recipe.fitting import Fitter
from prepkit_core.recipe.graph import MAX_OUTPUT_COLUMNS, Graph
from prepkit_core.recipe.plan import Plan, unique_name


def output_names(plan: Plan, fitter: Fitter) -> dict[str, tuple[str, ...]]:
    if (width := sum(len(fitter(node).labels) for node in plan.values())) > MAX_OUTPUT_COLUMNS:
        raise PrepkitError(
            f"The recipe has {width:,} outputs; the limit is {MAX_OUTPUT_COLUMNS:,}."
        )
    taken: set[str] = set()
    inputs = fitter.rows.table.columns

    def claimed(name: str, label: str) -> str:
        # A generated name never displaces one in the plan, nor takes that of a dropped input.
        own = not label and (name not in inputs or name in plan[name].sources)
        taken.add(free := unique_name(name + label, taken, *(() if own else (plan, inputs))))
        return free

    return {
        name: tuple(claimed(name, label) for label in fitter(node).labels)
        for name, node in plan.items()
    }


def renamed(graph: Graph, new: Mapping[str, str]) -> list[str]:
    """The output names, with new names in place of those of the input columns."""
    names: dict[str, None] = {}
    for output in graph.outputs:
        read = "|".join(map(re.escape, sorted(graph.sources[output.step], key=len, reverse=True)))
        # After "=" comes a category's level, and after "_" a bare number is a counter.
        pattern = rf"(?<=\w)=.*|(?<![^\W_])(?!(?<=_)\d)({read})(?![^\W_])"
        for name in output.names:
            changed = re.sub(pattern, lambda match: new.get(match[1], match[0]), name, flags=re.S)
            names[unique_name(changed, names)] = None
    return list(names)
