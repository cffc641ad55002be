"""Excel workbooks."""

import contextlib
import io
import math
import warnings
from collections.abc import Iterable, Iterator
from datetime import date, datetime
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from prepkit_core.errors import PrepkitError
from prepkit_core.files.batches import Notes
from prepkit_core.files.grid import HEAD_ROWS, data_batches, find_header
from prepkit_core.files.packing import Packed

_MAX_ROWS, _MAX_COLUMNS, _MAX_CHARACTERS = 1_048_575, 16_384, 32_767


def read_workbook(file: Packed, notes: Notes) -> Iterator[pd.DataFrame]:
    """Read the visible sheet with the most cells. Numbers and dates keep their types."""
    data = file.read()
    rows, formulas, others = _sheet_rows(data, computed=False)
    if formulas:
        rows = _sheet_rows(data, computed=True)[0]
        if all(rows[row][column] is None for row, column in formulas):
            raise PrepkitError(
                "its formulas have no values yet. Open and save it in a spreadsheet."
            )
    grid = pd.DataFrame(rows, dtype=object)
    head = [["" if cell is None else str(cell) for cell in row] for row in grid.values[:HEAD_ROWS]]
    position = find_header(head)
    yield from data_batches(head[position], lambda: [grid.iloc[position + 1 :]], notes)
    notes.left_out += [f"the sheet {title!r}" for title in others]


def _sheet_rows(
    data: bytes, computed: bool
) -> tuple[list[list[Any]], list[tuple[int, int]], list[str]]:
    """The cells' values, where the formulas are, and the other sheets that hold cells."""
    import openpyxl  # Slow to import, and seldom needed.

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # About styles and other parts left unread.
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=computed)
        with contextlib.closing(book):
            visible = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
            sheets = {sheet.title: _cells(sheet) for sheet in visible}
    rows = max(sheets.values(), key=lambda rows: sum(map(len, rows)), default=[])
    others = [title for title, its in sheets.items() if its and its is not rows]
    cells = (cell for row in rows for cell in row)
    formulas = [(cell.row - 1, cell.column - 1) for cell in cells if cell.data_type == "f"]
    width = max(map(len, rows), default=0)
    values = [[cell.value for cell in row] + [None] * (width - len(row)) for row in rows]
    return values, formulas, others


def _cells(sheet: Any) -> list[Any]:
    sheet.reset_dimensions()  # Some programs store a wrong size, which would cut rows off.
    return list(sheet.rows)


def write_workbook(tables: Iterable[pa.Table], path: Path) -> None:
    """Write one sheet, in which text is never a formula."""
    import openpyxl
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    rows: list[Any] = []
    for table in tables:
        rows = rows or [table.column_names]
        if len(rows) - 1 + table.num_rows > _MAX_ROWS or table.num_columns > _MAX_COLUMNS:
            raise PrepkitError(
                f"A workbook holds at most {_MAX_ROWS:,} rows and {_MAX_COLUMNS:,} columns, and"
                " the table has more. Write .csv or .parquet."
            )
        rows += zip(*(cells.to_pylist() for cells in table), strict=True)
    for text in (value for row in rows for value in row if isinstance(value, str)):
        if len(text) > _MAX_CHARACTERS or ILLEGAL_CHARACTERS_RE.search(text):
            raise PrepkitError(f"A workbook cannot hold {text!r:.80}. Write .csv or .parquet.")
    with path.open("wb") as file:
        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet("data")
        for row in rows:
            blank = all(value is None for value in row)  # It would not be read as a row.
            sheet.append(["#N/A"] if blank else [_cell(sheet, value) for value in row])
        book.save(file)


def _cell(sheet: Any, value: Any) -> Any:
    from openpyxl.cell import WriteOnlyCell

    if isinstance(value, datetime) and value.tzinfo:
        value = value.isoformat()  # A workbook has no time zones.
    if value is None or isinstance(value, bool | date):
        return value
    # Given a float, openpyxl would write 16 of its 17 digits.
    cell = WriteOnlyCell(sheet, str(value))
    cell.data_type = "n" if isinstance(value, int | float) and math.isfinite(value) else "s"
    return cell
