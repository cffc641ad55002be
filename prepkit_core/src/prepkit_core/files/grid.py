"""Find the table in a grid of cells that may also hold titles and blank rows or columns."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd

from prepkit_core.errors import PrepkitError
from prepkit_core.files.batches import Batches, Notes, joined
from prepkit_core.files.margins import NEARBY_ROWS, ends_with_totals, starts_with_units
from prepkit_core.table.names import refuse_repeated
from prepkit_core.table.numbers import number_readings

Row = Sequence[str]

HEAD_ROWS = 200
"""How many rows are looked at to find the separator and the header."""


def filled(row: Row) -> list[str]:
    """A row's cells that are not blank."""
    return [cell for cell in row if cell.strip()]


def usual_width(rows: Sequence[Row]) -> tuple[int, int]:
    """The commonest number of cells in a row that is not blank, and how many rows have it."""
    counts = Counter(len(row) for row in rows if filled(row))
    return max(counts.items(), key=lambda entry: entry[::-1], default=(0, 0))


def find_header(rows: Sequence[Row]) -> int:
    """The position of the header among the first rows: what stands above it is a title."""
    used = [position for position, row in enumerate(rows) if filled(row)]
    if not used:
        raise PrepkitError("it is empty.")
    width = usual_width(rows)[0]
    n_columns = len({at for row in rows for at, cell in enumerate(row[:width]) if cell.strip()})
    for position in used:
        row = rows[position]
        n_filled = len(filled(row))
        index_and_one_name = len(row) == n_columns == 2 and row[1].strip()
        if len(row) == width and (2 * n_filled > n_columns or index_and_one_name):
            below = rows[position + 1 :]
            if position > used[0] and _are_titles(rows[:position], row, below) and _are_names(row):
                return position
            break
    return used[0]


def _are_titles(rows: Sequence[Row], header: Row, below: Sequence[Row]) -> bool:
    """Set apart by a blank row, or comments, or short and not a header with gaps."""
    surely_header = _heads_numbers(header, below)
    return not filled(rows[-1]) or all(
        not filled(row)
        or row[0].startswith("# ")
        or (
            2 * len(filled(row)) <= len(filled(header))
            and (surely_header or not filled(row[len(header) - 1 :]))
        )
        for row in rows
    )


def _heads_numbers(row: Row, below: Sequence[Row]) -> bool:
    """Whether several of a row's words have nothing but numbers under them."""
    columns = zip(row, *(other for other in below if len(other) == len(row)), strict=True)
    headed = (filled(cells) for name, *cells in columns if any(map(str.isalpha, name)))
    return sum(bool(cells) and all(map(number_readings, cells)) for cells in headed) > 1


def _are_names(row: Row) -> bool:
    """Words, or numbers that count up as positions and years do, rather than a row of data."""
    cells = filled(row)
    numbers = [next(iter(found.values())) for found in map(number_readings, cells) if found]
    steps = np.diff(numbers)
    counting = len(numbers) > 2 and bool(steps[0] > 0 and (steps == steps[0]).all())
    return 2 * len(numbers) < len(cells) or counting


def data_batches(header: Row, read: Batches, notes: Notes) -> Iterator[pd.DataFrame]:
    """Name the columns, and leave out the rows and the empty unnamed columns that are no data."""
    given = [name.strip() for name in header]
    if all(map(number_readings, given)) and not _are_names(given) and not _are_positions(given):
        raise PrepkitError(f"its first row, {given[:5]}, is numbers. Add a row of column names.")
    names = [name or f"Unnamed: {position}" for position, name in enumerate(given)]
    refuse_repeated(names)
    empty = [position for position, name in enumerate(given) if not name]
    for body in read() if empty else ():
        if not (empty := [at for at in empty if body.iloc[:, at].isna().all()]):
            break

    def below_units(notes: Notes) -> Iterator[tuple[pd.DataFrame, bool]]:
        named = (body.set_axis(names, axis=1) for body in read())
        narrowed = (body.drop(columns=body.columns[empty]) for body in named)
        for place, (body, is_last) in enumerate(_sizeable(_without_blank_rows(narrowed, notes))):
            if place == 0 and starts_with_units(body):
                body = body.iloc[1:]
                notes.left_out.append("the row of units below the header")
            yield body, is_last

    for body, is_last in below_units(notes):
        if is_last and ends_with_totals(body, lambda: (part for part, _ in below_units(Notes()))):
            body = body.iloc[:-1]
            notes.left_out.append("the row of totals at the end")
        yield body


def _without_blank_rows(bodies: Iterable[pd.DataFrame], notes: Notes) -> Iterator[pd.DataFrame]:
    start, after_data = 0, 0  # Positions of this batch, and of the row after the last with data.
    for body in bodies:
        names = list(body.columns)
        body.index = pd.RangeIndex(start, start := start + len(body))
        repeats = body.index[_rows_equal(body, names)]
        if len(names) > 1 and len(repeats) and not _are_positions(names):
            raise PrepkitError(
                f"the header is repeated as row {repeats[0] + 1:,} of the data. Remove that row."
            )
        if (blank := _rows_equal(body, [None] * len(names))).any():
            body = body[~blank]
        if len(body):
            end = int(body.index[-1]) + 1
            if len(names) == 1:
                # With one column, a blank row above a value is a missing cell.
                body = body.reindex(range(after_data, end))
            else:
                notes.blank_rows += end - (after_data or int(body.index[0])) - len(body)
            after_data = end
        yield body


def _sizeable(bodies: Iterator[pd.DataFrame]) -> Iterator[tuple[pd.DataFrame, bool]]:
    """Batches with enough rows to judge a margin by, and whether each is the last."""
    ready, filling = None, next(bodies)
    for body in bodies:
        if len(filling) <= NEARBY_ROWS:
            filling = joined([filling, body])
            continue
        if ready is not None:
            yield ready, False
        ready, filling = filling, body
    if ready is not None and len(filling) <= NEARBY_ROWS:
        filling = joined([ready, filling])
    elif ready is not None:
        yield ready, False
    yield filling, True


def _are_positions(names: Row) -> bool:
    return list(names) == list(map(str, range(len(names))))


def _rows_equal(body: pd.DataFrame, cells: Sequence[str | None]) -> np.ndarray:
    equal = np.ones(len(body), dtype=bool)
    for name, cell in zip(body.columns, cells, strict=True):
        if not equal.any():
            break
        equal &= (body[name].isna() if cell is None else body[name] == cell).to_numpy()
    return equal
