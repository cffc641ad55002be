"""A problem and a recipe in words."""

from typing import TYPE_CHECKING, Any

import attrs

from prepkit_core.cli.source_notes import FITTED_ROWS
from prepkit_core.cli.terminal import counted, say, section
from prepkit_core.errors import shortened
from prepkit_core.table.names import listing

if TYPE_CHECKING:
    from prepkit_core.cli.roles import Roles
    from prepkit_core.recipe.recipe import Recipe
    from prepkit_core.search.problem import Problem

MAX_PIPELINES_AFTER_FIT = 60


def describe_problem(problem: Problem, roles: Roles) -> None:
    target = problem.rows.target
    task: str = target.task
    if target.classes is not None:
        task += f", {target.n_classes:,} classes: {listing(target.classes.tolist())}"
    unlabelled = problem.table.n_rows - len(problem.rows)
    reason = "no target" if roles.weight is None else "no target or a weight of zero"
    entries = {
        "target": f"{roles.target} ({task})",
        **{
            kind: shortened([name for name, its in problem.table.kinds.items() if its == kind])
            for kind in ("number", "category", "date")
        },
        "group": roles.group,
        "time": roles.time,
        "weight": roles.weight,
        "dropped": shortened(roles.dropped),
        "left out": f"{counted(unlabelled, 'row')} with {reason}" if unlabelled else None,
    }
    size = f"{counted(len(problem.rows), 'row')}, {counted(len(problem.table.kinds), 'column')}"
    section(f"Data: {size}", {name: text for name, text in entries.items() if text})


def describe_recipe(recipe: Recipe, limit: int | None = None) -> None:
    pipelines = list(recipe.pipelines().items())
    shown = dict(pipelines[:limit])
    if hidden := len(pipelines) - len(shown):
        shown["..."] = f"and {hidden:,} more, which `prepkit show` lists"
    section("Pipelines", shown)
    say(*recipe.summary.lines())


def recipe_facts(recipe: Recipe) -> dict[str, Any]:
    """What `--json` prints."""
    facts = attrs.asdict(recipe.summary)
    facts["details"].pop(FITTED_ROWS, None)
    if recipe.summary.holdout:
        facts["holdout"]["gain"] = recipe.summary.holdout.gain
    return facts | {
        "classes": recipe.classes,
        "pipelines": recipe.pipelines(),
        "formulas": recipe.formulas(),
    }
