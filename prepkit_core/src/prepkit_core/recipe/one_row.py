"""A recipe as one plain function, since NumPy's overhead is nearly all the cost of a single row."""

import bisect
import math
import weakref
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from prepkit_core.arrays import INPUT_BOUND
from prepkit_core.errors import PrepkitError
from prepkit_core.export.expressions import Expression, in_order, slopes
from prepkit_core.export.program import feature_expressions

if TYPE_CHECKING:
    from prepkit_core.recipe.recipe import Recipe

RowFunction = Callable[[Sequence[Any]], list[float]]

# Elementary functions stay NumPy's, so that a row gives the same bits alone as in a batch.
_PYTHON = {
    **{"add": "{0} + {1}", "sub": "{0} - {1}", "mul": "{0} * {1}", "div": "{0} / {1}"},
    **{"lt": "{0} < {1}", "le": "{0} <= {1}", "eq": "{0} == {1}"},
    **{"and": "{0} and {1}", "or": "{0} or {1}", "not": "not {0}"},
    **{"abs": "abs({0})", "floor": "{0} // 1.0", "pow": "float(np.power({0}, {1}))"},
    **{name: f"float(np.{name}({{0}}))" for name in ("sqrt", "log", "exp", "tanh")},
    "min": "{0} if {0} < {1} or {0} != {0} else {1}",
    "max": "{0} if {0} > {1} or {0} != {0} else {1}",
    "missing": "{0} is None or {0} != {0}",
    "fill": "{1} if {0} is None or {0} != {0} else {0}",
    "where": "{1} if {0} else {2}",
    "level": "{data}.get({0}, len({data}))",
    "take": "{data}[int({0})]",
    "curve": "curve({0}, *{data})",
}
_FUNCTIONS: weakref.WeakKeyDictionary[Recipe, RowFunction | None] = weakref.WeakKeyDictionary()


def row_features(recipe: Recipe, cells: Sequence[Any]) -> list[float] | None:
    """From one row's typed cells, in the schema's order. None leaves it to the general way."""
    if recipe not in _FUNCTIONS:
        _FUNCTIONS[recipe] = _compiled(recipe)
    if (function := _FUNCTIONS[recipe]) is None:
        return None
    try:
        with np.errstate(all="raise", under="ignore"):
            return function(cells)
    except ArithmeticError, ValueError, IndexError:
        return None


def _compiled(recipe: Recipe) -> RowFunction | None:
    try:
        outputs = list(feature_expressions(recipe).values())
    except PrepkitError:
        return None
    read = set(recipe.graph.columns)
    places = {s.name: n for n, s in enumerate(s for s in recipe.schema.columns if s.name in read)}
    # Every value enters through this namespace, so the source holds no text from the user.
    space: dict[str, Any] = {"np": np, "curve": _curve, "BOUND": INPUT_BOUND}
    names: dict[Expression, str] = {}

    def name(value: Any) -> str:
        if isinstance(value, Expression):
            return names[value]
        space[key := f"c{len(space)}"] = value
        return key

    lines = ["def features(cells):"]
    for value in in_order(outputs, lambda value: value.exact[1:] or value.arguments):
        if value.exact:
            code = f"float({name(value.exact[0])}({name(value.exact[1])}))"
        elif value.primitive == "input":
            code = f"cells[{places[value.data.name]}]"
            if value.sort == "number":
                code = f"min(max({code}, -BOUND), BOUND)"
        elif value.primitive not in _PYTHON:
            return None  # A tree, which is faster in arrays.
        else:
            code = _PYTHON[value.primitive].format(
                *map(name, value.arguments), data=name(_data(value))
            )
        names[value] = f"v{len(names)}"
        lines.append(f"    {names[value]} = {code}")
    exec("\n".join([*lines, f"    return [{', '.join(map(name, outputs))}]"]), space)
    function: RowFunction = space["features"]
    return function


def _data(value: Expression) -> Any:
    match value.primitive:
        case "level":
            return {level: float(place) for place, level in enumerate(value.data)}
        case "take":
            return value.data.tolist()
        case "curve":
            return [part.tolist() for part in (*value.data, slopes(*value.data))]
    return None


def _curve(value: float, x: list[float], y: list[float], slopes: list[float]) -> float:
    if math.isnan(value):
        return value
    left = bisect.bisect_right(x, value) - 1
    return y[0] if left < 0 else slopes[left] * (value - x[left]) + y[left]
