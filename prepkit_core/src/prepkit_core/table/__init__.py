"""Typed columns: decide each column's kind and spelling once, then read new rows the same way."""

from prepkit_core.table.schema import Schema
from prepkit_core.table.spec import ColumnSpec
from prepkit_core.table.table import Kind, Table
from prepkit_core.table.target import Target, read_target

__all__ = ["ColumnSpec", "Kind", "Schema", "Table", "Target", "read_target"]
