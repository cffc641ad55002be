"""What a recipe remembers of the file that it was fitted on, in `summary.details`."""

from typing import TYPE_CHECKING, Any

import attrs
import numpy as np
import pandas as pd

from prepkit_core.cli.fitted_rows import Recognizer, trace

if TYPE_CHECKING:
    from prepkit_core.arrays import Array
    from prepkit_core.recipe.recipe import Recipe
    from prepkit_core.search.problem import Problem

FITTED_ROWS = "fitted_rows"
_SPELLINGS = "class_spellings"


def with_source_notes(recipe: Recipe, problem: Problem, target_cells: pd.Series) -> Recipe:
    notes: dict[str, Any] = {}
    if recipe.graph.uses_target:
        notes[FITTED_ROWS] = trace(problem.table, problem.rows.table, recipe.graph.columns)
    if recipe.classes is not None and pd.api.types.infer_dtype(target_cells) == "string":
        cells = target_cells.iloc[problem.used].str.strip()
        by_class = cells.groupby(problem.rows.target.values)
        spellings = [spelt.mode().iloc[0] for _, spelt in by_class]
        # Plain whole numbers stay numbers, for the formats that have types.
        if recipe.classes.dtype.kind != "i" or spellings != list(map(str, recipe.classes)):
            notes[_SPELLINGS] = spellings
    summary = attrs.evolve(recipe.summary, details=recipe.summary.details | notes)
    return attrs.evolve(recipe, summary=summary)


def leak_guard(recipe: Recipe) -> Recognizer | None:
    """Recognizes the rows from whose targets a step has learned, if one has."""
    stored = recipe.summary.details.get(FITTED_ROWS)
    return None if stored is None else Recognizer(stored, recipe.graph.columns)


def with_spelt_classes(recipe: Recipe) -> Recipe:
    """The recipe with classes as the fitted file spelt them: TRUE, 1.0 or 01 rather than 1."""
    spellings = recipe.summary.details.get(_SPELLINGS)
    if spellings is None:
        return recipe
    classes: Array = np.array(spellings, dtype=object)
    return attrs.evolve(recipe, classes=classes)
