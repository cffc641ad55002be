"""One row's value as a graph of primitives. Every exporter translates only these.

    input                 a column; `data` is its ColumnSpec
    add sub mul div pow min max abs floor sqrt log exp tanh     of numbers
    lt le eq missing and or not     true or false; a comparison with a gap is false
    where                 a condition and two values
    fill                  the first value or, where that is a gap, the second
    level                 the position in the list `data`, or its length
    take                  an entry of the array `data`
    curve                 straight lines through the points `data`, level beyond them
    leaf                  where a row ends in the Tree `data`

An argument is an Expression, a float or a string. A gap is NaN or None.
"""

import math
from collections.abc import Callable, Iterable
from operator import attrgetter
from typing import Any, Literal

import attrs
import numpy as np

from prepkit_core.arrays import INPUT_BOUND

Sort = Literal["number", "truth", "text"]


@attrs.frozen(eq=False, repr=False)
class Expression:
    primitive: str
    arguments: tuple[Any, ...] = ()
    data: Any = None
    sort: Sort = "number"
    gaps: bool = False
    """Whether it can be a gap."""
    size: float = math.inf
    """A limit on its magnitude, which shows the clips that can be left out."""
    exact: tuple[Any, ...] = ()
    """A NumPy function and its argument, if this spells that function out in primitives."""


def sort_of(value: Any) -> Sort:
    if isinstance(value, Expression):
        return value.sort
    return (
        "truth"
        if isinstance(value, bool)
        else "number"
        if isinstance(value, int | float)
        else "text"
    )


def has_gaps(value: Any) -> bool:
    return value.gaps if isinstance(value, Expression) else value is None or value != value


def column(spec: Any) -> Expression:
    sort: Sort = "text" if spec.kind == "category" else "number"
    return Expression("input", (), spec, sort, gaps=True, size=INPUT_BOUND)


def number(value: Any) -> Any:
    if sort_of(value) == "text":
        raise TypeError("it calculates with a category")
    if not isinstance(value, Expression):
        return float(value)
    return where(value, 1.0, 0.0) if value.sort == "truth" else value


def truth(value: Any) -> Any:
    return value if sort_of(value) == "truth" else test("not", equal(value, 0.0))


def arithmetic(primitive: str, *values: Any) -> Any:
    """At least one value is an expression."""
    arguments = tuple(map(number, values))
    last, sizes = arguments[-1], [_size(argument) for argument in arguments]
    if len(arguments) == 2 and isinstance(last, float):
        neutral = {"add": 0, "sub": 0, "mul": 1, "div": 1, "pow": 1}.get(primitive)
        clips_nothing = {"min": last >= sizes[0], "max": -last >= sizes[0]}.get(primitive)
        if last == neutral or clips_nothing:
            return arguments[0]
    if primitive in ("add", "mul") and arguments[0] == float(primitive == "mul"):
        return last
    size = {
        "add": sum(sizes),
        "sub": sum(sizes),
        "mul": math.prod(sizes) if all(sizes) else 0,
        "div": sizes[0] / abs(last) if isinstance(last, float) and last else math.inf,
        "pow": math.inf,
        "exp": math.inf,
        "log": 750,
        "tanh": 1,
    }.get(primitive, max(sizes) + 1)
    return Expression(primitive, arguments, gaps=any(map(has_gaps, arguments)), size=size)


def test(primitive: str, *values: Any) -> Any:
    if primitive == "missing" and not has_gaps(values[0]):
        return False
    if primitive in ("and", "or"):
        for known, other in (values, values[::-1]):
            if isinstance(known, bool):
                return other if known == (primitive == "and") else known
    if primitive == "not" and isinstance(values[0], bool):
        return not values[0]
    return Expression(primitive, values, sort="truth")


def equal(left: Any, right: Any) -> Any:
    if (
        isinstance(left, Expression)
        and left.primitive == "level"
        and right in range(len(left.data))
    ):
        left, right = left.arguments[0], left.data[int(right)]
    if right is None:
        return test("missing", left)
    return test("eq", *((left, right) if sort_of(left) == "text" else map(number, (left, right))))


def where(condition: Any, chosen: Any, otherwise: Any) -> Any:
    if not isinstance(condition, Expression):
        return chosen if condition else otherwise
    condition, sort = truth(condition), sort_of(chosen)
    if sort != "text":
        chosen, otherwise, sort = number(chosen), number(otherwise), "number"
    size = max(_size(chosen), _size(otherwise))
    if condition.primitive == "missing" and condition.arguments[0] is otherwise:
        return Expression("fill", (otherwise, chosen), None, sort, has_gaps(chosen), size)
    gaps = has_gaps(chosen) or has_gaps(otherwise)
    return Expression("where", (condition, chosen, otherwise), None, sort, gaps, size)


def level(value: Any, levels: list[Any]) -> Any:
    if not isinstance(value, Expression):
        return float(levels.index(value) if value in levels else len(levels))
    return Expression("level", (value,), levels, size=len(levels)) if levels else 0.0


def take(index: Any, table: Any) -> Any:
    if not isinstance(index, Expression):
        return table.tolist()[int(index)]
    if table.dtype.kind in "OU":
        return Expression("take", (index,), table.astype(object), "text", None in table.tolist())
    table = table.astype(float)
    size = float(np.fmax.reduce(np.abs(table)))
    return Expression("take", (index,), table, gaps=bool(np.isnan(table).any()), size=size)


def curve(value: Any, x: Any, y: Any) -> Any:
    if not isinstance(value, Expression):
        return float(np.interp(value, x, y))
    points = np.array(x, float), np.array(y, float)
    return Expression("curve", (number(value),), points, gaps=value.gaps, size=np.abs(y).max())


def slopes(x: Any, y: Any) -> Any:
    """Of the line after each point. Points may coincide, and the last line is level."""
    widths = np.diff(x)
    return np.append(np.diff(y) / np.where(widths > 0, widths, np.inf), 0.0)


def in_order(
    outputs: Iterable[Any], parts: Callable[[Expression], Any] = attrgetter("arguments")
) -> list[Expression]:
    """Each expression once, after its arguments."""
    done: dict[Expression, None] = {}
    waiting = [(value, False) for value in reversed(list(outputs))]
    while waiting:
        value, ready = waiting.pop()
        if ready:
            done[value] = None
        elif isinstance(value, Expression) and value not in done:
            waiting += [(value, True), *((part, False) for part in reversed(parts(value)))]
    return list(done)


def _size(value: Any) -> float:
    if isinstance(value, Expression):
        return value.size
    return abs(value) if isinstance(value, float) and value == value else 0.0
