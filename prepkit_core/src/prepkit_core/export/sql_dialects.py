"""Where the engines differ, and how each reads an input column."""

import math
import sys
from typing import Any

import attrs
import sqlglot
from sqlglot import exp

from prepkit_core.arrays import INPUT_BOUND
from prepkit_core.errors import PrepkitError
from prepkit_core.table.spec import ColumnSpec

Sql = Any
"""A node of sqlglot's tree."""


@attrs.frozen
class Dialect:
    name: str
    max_columns: int
    least: str = "LEAST"
    greatest: str = "GREATEST"
    seconds: str = "EXTRACT(EPOCH FROM x)"
    number: str = "x"
    fence: str = ""
    """Ends a step that the planner must not paste into the next, which would repeat its work."""

    def read(self, spec: ColumnSpec) -> Sql:
        """The column as `Schema.read` gives it."""
        source = exp.column(spec.name, quoted=True)
        if spec.kind == "category":
            return _label(source, spec)
        if spec.flag:
            words = [(literal("true"), literal("1")), (literal("false"), literal("0"))]
            source = case(words, _text(source), subject=call("LOWER", _text(source)))
        template = sqlglot.parse_one(
            self.seconds if spec.kind == "date" else self.number, read=self.name
        )
        value = double(
            template.transform(lambda n: source.copy() if isinstance(n, exp.Column) else n)
        )
        if spec.kind == "date":
            return value
        finite = exp.LTE(this=call("ABS", value.copy()), expression=literal(sys.float_info.max))
        raised = call(self.greatest, value, literal(-INPUT_BOUND))
        return case([(finite, call(self.least, raised, literal(INPUT_BOUND)))])


DIALECTS = {
    "duckdb": Dialect("duckdb", 100_000),
    "postgres": Dialect("postgres", 1_664, fence="OFFSET 0"),
    "sqlite": Dialect(
        "sqlite",
        2_000,
        "MIN",
        "MAX",
        seconds="STRFTIME('%s', x) + (STRFTIME('%f', x) - STRFTIME('%S', x))",
        # SQLite would cast any text, such as the blank of an imported file, to 0.
        number="CASE WHEN x = CAST(x AS REAL) THEN x END",
        fence="LIMIT -1 OFFSET 0",
    ),
}


def literal(value: Any) -> Sql:
    if isinstance(value, bool):
        return exp.Boolean(this=value)
    if isinstance(value, str):
        return exp.Literal.string(plain_text(value))
    if value is None or math.isnan(value):
        return exp.Null()
    text = repr(max(min(float(value), sys.float_info.max), -sys.float_info.max))
    # Without an exponent, DuckDB reads a decimal, and may not round it to the nearest double.
    number = exp.Literal(
        this=text if "e" in text else f"{text.removesuffix('.0')}e0", is_string=False
    )
    return exp.Paren(this=number) if text.startswith("-") else number


def plain_text(text: str) -> str:
    if "\0" in text:
        raise PrepkitError(f"SQL cannot hold the null character in {text!r:.80}.")
    return text


def call(name: str, *arguments: Sql) -> Sql:
    return exp.Anonymous(this=name, expressions=list(arguments))


def double(value: Sql) -> Sql:
    return exp.Cast(this=value, to=exp.DataType(this=exp.DataType.Type.DOUBLE))


def case(branches: list[tuple[Sql, Sql]], otherwise: Sql = None, subject: Sql = None) -> Sql:
    if not branches:
        return otherwise
    tests = [exp.If(this=test, true=value) for test, value in branches]
    return exp.Case(this=subject, ifs=tests, default=otherwise)


def _text(source: Sql) -> Sql:
    return call("TRIM", exp.Cast(this=source.copy(), to=exp.DataType(this=exp.DataType.Type.TEXT)))


def _label(source: Sql, spec: ColumnSpec) -> Sql:
    text = _text(source)
    matches = [(literal(spelt), literal(label)) for spelt, label in spec.spellings().items()]
    blanks = list(map(literal, spec.blanks))
    return case(
        [(exp.In(this=text.copy(), expressions=blanks), exp.Null())],
        case(matches, text, subject=call("LOWER", text.copy())),
    )
