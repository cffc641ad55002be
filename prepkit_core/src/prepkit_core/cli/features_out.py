"""`prepkit fit --features-out`: every row's features, cross-fitted where the row was fitted on."""

from collections.abc import Iterator

import pandas as pd
import pyarrow as pa

from prepkit_core.arrays import Array, dense
from prepkit_core.cli.streaming import pieces
from prepkit_core.files import TableFile, to_arrow
from prepkit_core.recipe.plan import unique_name
from prepkit_core.recipe.recipe import Recipe
from prepkit_core.search.problem import Problem


def feature_tables(
    recipe: Recipe, problem: Problem, features: Array, targets: pd.Series, file: TableFile | None
) -> Iterator[pa.Table]:
    """`targets` are the cells of the problem's rows, which are a sample if there is a `file`."""
    names = recipe.feature_names

    def labelled(matrix: Array, target: pa.Table) -> pa.Table:
        table = to_arrow(pd.DataFrame(matrix, columns=names, copy=False))
        return table.append_column(unique_name(str(targets.name), names), target[0])

    if file is None:
        yield labelled(problem.on_all_rows(recipe.graph, features), to_arrow(targets.to_frame()))
        return
    fitted = targets.index.to_numpy()[problem.used]
    for rows, target in pieces(file, recipe, [str(targets.name)], len(names)):
        matrix, start = recipe.matrix(rows), rows.index[0]
        within = slice(*fitted.searchsorted([start, start + len(rows)]))
        matrix[fitted[within] - start] = dense(features[within])
        yield labelled(matrix, target)
