"""CSV and TSV.

The separator and the header are found here rather than by a library's sniffer, which takes the
rows above a ragged one for a title and silently skips them.
"""

import collections
import csv
import io
import itertools
import re
from collections.abc import Iterable, Iterator
from typing import Any, TextIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from prepkit_core.errors import PrepkitError
from prepkit_core.files.batches import Notes, batch_cells
from prepkit_core.files.decoding import Text
from prepkit_core.files.grid import HEAD_ROWS, data_batches, filled, find_header, usual_width

_SEPARATORS = "\t;|,"  # The comma loses a tie, as it also occurs in numbers and names.
_NO_SEPARATOR = "\x1f"
_HEAD_CHARACTERS = 1 << 21
_BLOCK_BYTES = 1 << 24
_CHARACTERS_PER_CELL = 8
_SEPARATOR_HINT = re.compile(r'"?sep=([\t;|, ])"?[\r\n]+')

# A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
# Apostrophes that are there already get one more, so that reading can undo it.
_FORMULA_START = r"'*[\t\r ]*[-=+@]"
_SIGNED_NUMBER = r"^ *[-+](\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?%? *$"


def read_delimited(text: Text, notes: Notes) -> Iterator[pd.DataFrame]:
    """Read every cell as text."""
    head = text.read(_HEAD_CHARACTERS)
    hint = _SEPARATOR_HINT.match(head)
    start = hint.end() if hint else 0
    head = head[start:]
    notes.separator = separator = hint[1] if hint else _find_separator(head)
    rows = _head_rows(head, separator)
    position = find_header(rows)
    header = rows[position]
    padded = bool(re.search(rf'[{separator}\n] +"', head))

    def read() -> Iterator[pd.DataFrame]:
        with text.open() as stream:
            stream.read(start)
            records = _records(stream, separator)
            next(itertools.islice(records, position, None))
            yield from _bodies(stream, separator, padded, len(header), records.line_num)

    return data_batches(_unguard(pa.array(header)).to_pylist(), read, notes)


def _bodies(
    stream: TextIO, separator: str, padded: bool, width: int, lines_above: int
) -> Iterator[pd.DataFrame]:
    rows_above, size = lines_above, batch_cells(width) * _CHARACTERS_PER_CELL
    text = _whole_rows(stream, size, separator, padded)
    while True:
        text = _without_padding(text, separator) if padded else text
        body, n_rows = _parse(text.encode(), separator, width, rows_above)
        end = "\n" if "\n" in text else "\r"
        if '"' in text and any(pc.any(pc.match_substring(cells, end)).as_py() for cells in body):
            _check_quotes(text, separator, lines_above)
        rows_above, lines_above = rows_above + n_rows, lines_above + text.count(end)
        yield pa.table(list(map(_unguard, body.columns)), names=body.column_names).to_pandas()
        if not (text := _whole_rows(stream, size, separator, padded)):
            return


def _whole_rows(stream: TextIO, size: int, separator: str, padded: bool) -> str:
    """About `size` characters, up to a line's end that is not inside quotes."""
    cell_start = rf"(?<![^{separator}\r\n])"
    opening = f'{cell_start} *"' if padded else rf'"(?<![^{separator}\r\n]")'
    quoted_cell = re.compile(rf'{opening}[^"]*(?:""[^"]*)*("?)')

    def unclosed(text: str) -> str:
        last = collections.deque(quoted_cell.finditer(text) if '"' in text else (), maxlen=1)
        return last[0][0] if last and not last[0][1] else ""

    parts = [stream.read(size) + stream.readline()]
    cell = unclosed(parts[0])
    # A longer cell is refused by `_check_quotes`.
    while cell and len(cell) <= csv.field_size_limit() and (line := stream.readline()):
        parts.append(line)
        cell = unclosed(cell + line) if '"' in line else cell + line
    return "".join(parts)


def delimited_blocks(tables: Iterable[pa.Table], separator: str) -> Iterator[bytes]:
    """The header and then each batch, as UTF-8 text."""
    for place, table in enumerate(tables):
        if place == 0:
            header = io.StringIO()
            names = _guard(pa.array(table.column_names, pa.string())).to_pylist()
            csv.writer(header, delimiter=separator).writerow(names)
            yield header.getvalue().removesuffix("\r\n").encode() + b"\n"
        yield _lines(table, separator)


def _lines(table: pa.Table, separator: str) -> bytes:
    """Quoted only if a cell has to be."""
    columns = [_guard(cells) if _is_text(cells) else cells for cells in table.columns]
    quoted = any(
        pc.any(pc.match_substring_regex(cells, '[\r\n"\t;|,]')).as_py()
        for cells in filter(_is_text, columns)
    )
    if all(cells.null_count or _is_text(cells) for cells in columns) and _has_blank_row(columns):
        # An empty pair of quotes tells a row of missing cells from a blank line.
        columns[0], quoted = columns[0].cast(pa.string()).fill_null(""), True
    sink = io.BytesIO()
    options = pyarrow.csv.WriteOptions(
        include_header=False, delimiter=separator, quoting_style="needed" if quoted else "none"
    )
    pyarrow.csv.write_csv(pa.table(columns, names=table.column_names), sink, options)
    return sink.getvalue()


def _records(lines: TextIO, separator: str, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _head_rows(head: str, separator: str) -> list[list[str]]:
    rows: list[list[str]] = []
    try:
        rows.extend(itertools.islice(_records(io.StringIO(head, newline=""), separator), HEAD_ROWS))
    except csv.Error:  # A very long cell: the rows above it have to do.
        return rows
    return rows


def _find_separator(head: str) -> str:
    """The separator that gives the largest share of rows the same width as their header."""
    scores = {}
    for separator in filter(head.__contains__, _SEPARATORS):
        rows = _head_rows(head, separator)
        if any(map(filled, rows)) and (width := len(rows[find_header(rows)])) > 1:
            usual, n_usual = usual_width(rows)
            scores[separator] = n_usual / sum(1 for row in rows if filled(row)) * (width == usual)
    return max(scores, key=scores.__getitem__, default=_NO_SEPARATOR)


def _without_padding(text: str, separator: str) -> str:
    """Arrow sees an opening quote only directly after the separator."""
    padded_cell = rf'(?<![^{separator}\r\n]) *("[^"]*(?:""[^"]*)*") *(?![^{separator}\r\n])'
    return re.sub(padded_cell, r"\1", text)


def _parse(data: bytes, separator: str, width: int, rows_above: int) -> tuple[pa.Table, int]:
    """The cells, and the number of rows with the blank ones that are skipped."""
    names = list(map(str, range(width)))
    # A row that starts with empty quotes is a row of missing cells, so it must not look blank.
    marks_rows = data.startswith(b'""') or b'\n""' in data
    ragged: list[Any] = []
    blank: list[Any] = []

    def skip_if_blank(row: Any) -> str:
        (ragged if row.text.replace(separator, "").strip() else blank).append(row)
        return "error" if ragged else "skip"

    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(data or b"\n"),
            # One thread, since only then does Arrow know the number of a ragged row.
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=_BLOCK_BYTES),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=skip_if_blank,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()),
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=width > 1 and not marks_rows,
            ),
        )
    except pa.ArrowInvalid as error:
        if not ragged:
            raise
        row = ragged[0]
        raise PrepkitError(
            f"row {row.number + rows_above:,} has {row.actual_columns} cells but the header has"
            f" {width}: {row.text!r:.100}. Complete or remove the row, and put quotes around"
            f" any cell that contains {separator!r}."
        ) from error
    return table, len(table) + len(blank)


def _check_quotes(text: str, separator: str, lines_above: int) -> None:
    """A quote that is never closed would swallow the rows below it into one cell."""
    records = _records(io.StringIO(text, newline=""), separator, strict=True)
    line = 0
    try:
        for _ in records:
            line = records.line_num
    except csv.Error as error:
        raise PrepkitError(
            f"a quoted cell in line {lines_above + line + 1:,} is not closed properly"
            f' ({error}). Close the quote, and write a quote inside a cell as "".'
        ) from error


def _is_text(cells: pa.ChunkedArray) -> bool:
    return bool(pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type))


def _has_blank_row(columns: list[pa.ChunkedArray]) -> bool:
    blank = pa.scalar(True)
    for cells in columns:
        blank = pc.and_(blank, pc.equal(cells.cast(pa.string()).fill_null(""), ""))
    return bool(columns and pc.any(blank).as_py())


def _guard(text: pa.Array) -> pa.Array:
    guarded = pc.replace_substring_regex(text, f"^({_FORMULA_START})", r"'\1", max_replacements=1)
    return pc.if_else(pc.match_substring_regex(text, _SIGNED_NUMBER), text, guarded)


def _unguard(text: pa.Array) -> pa.Array:
    if not pc.any(pc.starts_with(text, "'")).as_py():
        return text
    return pc.replace_substring_regex(text, f"^'({_FORMULA_START})", r"\1", max_replacements=1)
