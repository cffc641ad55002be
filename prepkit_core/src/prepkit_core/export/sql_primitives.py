"""Each primitive in SQL. A gap is NULL."""

import functools
from collections import Counter
from collections.abc import Callable
from typing import Any

from sqlglot import exp

from prepkit_core.export.expressions import Expression, has_gaps, slopes
from prepkit_core.export.sql_dialects import Dialect, Sql, call, case, double, literal

# Beyond this, PostgreSQL's EXP raises an error.
MAX_EXPONENT = 700.0
_INFIX = {
    **{"add": exp.Add, "sub": exp.Sub, "mul": exp.Mul, "and": exp.And, "or": exp.Or},
    **{"lt": exp.LT, "le": exp.LTE, "eq": exp.EQ},
}
_CALLS = {"abs": "ABS", "floor": "FLOOR", "tanh": "TANH", "pow": "POWER", "fill": "COALESCE"}

Writer = Callable[[Any], Sql]
"""Gives the SQL of an argument. Only a named one may be asked for twice."""


def repeats_arguments(value: Expression) -> bool:
    guarded = value.primitive in ("min", "max", "sqrt", "log", "exp") and value.gaps
    return guarded or value.primitive in ("curve", "leaf", "level")


def translated(value: Expression, write: Writer, dialect: Dialect) -> Sql:
    primitive, arguments = value.primitive, value.arguments
    if primitive in _INFIX:
        return _infix(_INFIX[primitive], *map(write, arguments))
    if primitive in _CALLS:
        return call(_CALLS[primitive], *map(write, arguments))
    match primitive:
        case "input":
            return dialect.read(value.data)
        case "div":
            top, bottom = map(write, arguments)
            if isinstance(arguments[1], Expression):
                bottom = call("NULLIF", bottom, literal(0))
            return _infix(functools.partial(exp.Div, typed=True), top, bottom)
        case "missing":
            return _is_null(write(arguments[0]))
        case "not":
            return exp.Not(this=call("COALESCE", write(arguments[0]), literal(False)))
        case "where":
            condition, chosen, otherwise = map(write, arguments)
            return _typed(value, case([(condition, chosen)], otherwise))
        case "level":
            return _level(value, write)
        case "take":
            return _typed(value, _lookup(write(arguments[0]), value.data.tolist()))
        case "curve":
            return _curve(value, write)
        case "leaf":
            return _leaf(value, write)
    return _bounded_call(value, write, dialect)


def _infix(kind: Any, left: Sql, right: Sql) -> Sql:
    left, right = (
        exp.Paren(this=s) if isinstance(s, exp.Binary | exp.Not) else s for s in (left, right)
    )
    return kind(this=left, expression=right)


def _is_null(value: Sql) -> Sql:
    return _infix(exp.Is, value, exp.Null())


def _typed(value: Expression, sql: Sql) -> Sql:
    """To PostgreSQL, a choice among constants would be a decimal."""
    return sql if value.sort == "text" else double(sql)


def _bounded_call(value: Expression, write: Writer, dialect: Dialect) -> Sql:
    """NumPy computes a branch that is not chosen without an error, so SQL must too."""
    first, *others = map(write, value.arguments)
    match value.primitive:
        case "min" | "max":
            sql = call(
                dialect.least if value.primitive == "min" else dialect.greatest, first, *others
            )
        case "sqrt":
            sql = call("SQRT", call(dialect.greatest, first, literal(0)))
        case "log":
            sql = call("LN", call(dialect.greatest, first, literal(1e-307)))
        case _:
            raised = call(dialect.greatest, first, literal(-MAX_EXPONENT))
            sql = call("EXP", call(dialect.least, raised, literal(MAX_EXPONENT)))
    # LEAST and GREATEST pass over a NULL.
    gaps = [(_is_null(write(part)), exp.Null()) for part in value.arguments if has_gaps(part)]
    return case(gaps, sql)


def _level(value: Expression, write: Writer) -> Sql:
    known = [
        (literal(level), literal(at)) for at, level in enumerate(value.data) if level is not None
    ]
    sql = case(known, literal(len(value.data)), write(value.arguments[0]))
    if None in value.data:
        sql = case([(_is_null(write(value.arguments[0])), literal(value.data.index(None)))], sql)
    return double(sql)


def _lookup(index: Sql, table: list[Any]) -> Sql:
    usual = Counter(reversed(table)).most_common(1)[0][0]
    others = [(literal(at), literal(entry)) for at, entry in enumerate(table) if entry != usual]
    return case(others, literal(usual), index)


def _curve(value: Expression, write: Writer) -> Sql:
    (x, y), position = value.data, functools.partial(write, value.arguments[0])
    branches = [(_is_null(position()), exp.Null())] if value.gaps else []
    branches.append((_infix(exp.LT, position(), literal(x[0])), literal(y[0])))
    for start, stop, height, slope in zip(x, x[1:], y, slopes(x, y), strict=False):
        rise = _infix(exp.Mul, _infix(exp.Sub, position(), literal(start)), literal(slope))
        branches.append(
            (_infix(exp.LT, position(), literal(stop)), _infix(exp.Add, rise, literal(height)))
        )
    return double(case(branches, literal(y[-1])))


def _leaf(value: Expression, write: Writer) -> Sql:
    """The first leaf whose left turns all hold. Nesting would overflow SQLite's parser."""
    tree = value.data

    def goes_left(node: int) -> Sql:
        argument = value.arguments[tree.argument[node]]
        sql = _infix(exp.LTE, write(argument), literal(tree.threshold[node]))
        open_to_gaps = has_gaps(argument) and not tree.gaps_go_right[node]
        return call("COALESCE", sql, literal(True)) if open_to_gaps else sql

    *paths, (last, _, _) = tree.paths()
    branches = [
        (
            functools.reduce(lambda a, b: exp.And(this=a, expression=b), map(goes_left, turns)),
            literal(leaf),
        )
        for leaf, _, turns in paths
    ]
    return double(case(branches, literal(last)))
