"""A recipe as one query. A value that is used twice gets a column of its own in an earlier step."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from sqlglot import exp

from prepkit_core.errors import PrepkitError, choose
from prepkit_core.export.expressions import Expression, in_order, take, where
from prepkit_core.export.program import feature_expressions, prediction_expressions
from prepkit_core.export.sql_dialects import DIALECTS, Dialect, Sql, literal, plain_text
from prepkit_core.export.sql_primitives import repeats_arguments, translated
from prepkit_core.export.tracing import Traced
from prepkit_core.recipe.recipe import Recipe

# SQLite's parser overflows on deeper expressions.
MAX_DEPTH = 7


def to_sql(
    recipe: Recipe,
    *,
    predict: bool = False,
    dialect: str = "duckdb",
    table: str = "data",
    keep: Sequence[str] = (),
) -> str:
    engine = choose("dialect", dialect.lower().replace("postgresql", "postgres"), DIALECTS)
    outputs = feature_expressions(recipe)
    if predict:
        outputs = _predictions(recipe, prediction_expressions(recipe, outputs))
    keep = [keep] if isinstance(keep, str) else list(keep)
    if repeated := [name for name in keep if name in outputs]:
        raise PrepkitError(f"Cannot keep {repeated[0]!r}: the output has a column of that name.")
    kept = {name: Expression("kept", data=name) for name in keep}
    return _Query(kept | outputs, engine).text(table)


def _predictions(recipe: Recipe, values: list[Any]) -> dict[str, Any]:
    if recipe.classes is None:
        return {"prediction": values[0]}
    shares = Traced([values])
    on_top = (shares >= shares.max(axis=1, keepdims=True)).cells[0]
    best: Any = len(values) - 1
    for place in reversed(range(best)):
        best = where(on_top[place], place, best)
    classes = recipe.classes
    labels = classes if classes.dtype.kind in "iuf" else np.array(list(map(str, classes)), object)
    names = [f"probability_{label}" for label in classes]
    return {"prediction": take(best, labels), **dict(zip(names, values, strict=True))}


class _Query:
    def __init__(self, outputs: dict[str, Any], dialect: Dialect) -> None:
        self.outputs, self.dialect = outputs, dialect
        self.names: dict[Expression, str] = {}
        self.steps: dict[Expression, int] = {}
        """For a named value, the step that computes it; for another, the first that could."""
        self.sql: dict[Expression, Sql] = {}
        ordered = in_order(outputs.values())
        uses = Counter(outputs.values())
        for value in ordered:
            uses.update(value.arguments * (1 + repeats_arguments(value)))
        depths: dict[Any, int] = {}
        for value in ordered:
            parts = [part for part in value.arguments if isinstance(part, Expression)]
            self.steps[value] = max((self.steps[p] + (p in self.names) for p in parts), default=0)
            depths[value] = 1 + max((depths[p] for p in parts if p not in self.names), default=0)
            if value.primitive == "kept":
                self.sql[value] = exp.column(plain_text(value.data), quoted=True)
            else:
                self.sql[value] = translated(value, self._write, dialect)
            if not value.arguments or uses[value] > 1 or depths[value] >= MAX_DEPTH:
                self.names[value] = f"v{len(self.names) + 1}"

    def text(self, table: str) -> str:
        count = 1 + max((self.steps[value] for value in self.names), default=-1)
        columns = [
            self._aliased(self._write(value), name, True) for name, value in self.outputs.items()
        ]
        selects = [columns]
        for step in reversed(range(count)):
            wanted = {used.name for sql in selects[0] for used in sql.find_all(exp.Column)}
            selects.insert(
                0,
                [
                    self._aliased(self.sql[value], name)
                    if self.steps[value] == step
                    else exp.column(name)
                    for value, name in self.names.items()
                    if name in wanted
                ],
            )
        if (width := max(map(len, selects))) > self.dialect.max_columns:
            raise PrepkitError(
                f"The query needs {width:,} columns, and {self.dialect.name} allows "
                f"{self.dialect.max_columns:,}. Export it for duckdb."
            )
        source = ".".join(
            self._printed(exp.to_identifier(plain_text(p), True)) for p in table.split(".")
        )
        steps = []
        for number, columns in enumerate(selects, start=1):
            listed = ",\n  ".join(map(self._printed, columns))
            steps.append(f"SELECT\n  {listed}\nFROM {source}")
            source = f"prepkit_{number}"
        fence = f" {self.dialect.fence}".rstrip()
        named = [
            f"prepkit_{n} AS (\n{step}{fence}\n)" for n, step in enumerate(steps[:-1], start=1)
        ]
        return ("WITH " + ",\n".join(named) + "\n" if named else "") + steps[-1] + "\n"

    def _write(self, value: Any) -> Sql:
        if not isinstance(value, Expression):
            return literal(value)
        return exp.column(self.names[value]) if value in self.names else self.sql[value]

    def _aliased(self, sql: Sql, name: str, quoted: bool = False) -> Sql:
        return exp.Alias(this=sql, alias=exp.to_identifier(plain_text(name), quoted))

    def _printed(self, sql: Sql) -> str:
        text: str = sql.sql(self.dialect.name, copy=False)
        return text
