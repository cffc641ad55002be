"""Choose a file's reader, and turn every way in which reading can fail into one message."""

import contextlib
import functools
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import pandas as pd

from prepkit_core.errors import PrepkitError
from prepkit_core.files.arff import read_arff
from prepkit_core.files.batches import Notes, joined
from prepkit_core.files.decoding import Text
from prepkit_core.files.delimited import read_delimited
from prepkit_core.files.json_lines import read_json_lines
from prepkit_core.files.packing import Packed
from prepkit_core.files.parquet import read_parquet, read_parquet_folder
from prepkit_core.files.workbook import read_workbook
from prepkit_core.table.conventions import note_conventions
from prepkit_core.table.names import fold_case

_BINARY_READERS = {
    ".parquet": read_parquet,
    ".pq": read_parquet,
    ".xlsx": read_workbook,
    ".xlsm": read_workbook,
}
_WHOLE_TEXT_READERS = {
    ".arff": read_arff,
    ".jsonl": read_json_lines,
    ".ndjson": read_json_lines,
    ".json": read_json_lines,
}
_OTHER_SPREADSHEETS = (".xls", ".xlsb", ".ods", ".numbers")
_MAX_WITNESS_ROWS = 399


def read_frame(path: Path, encoding: str | None = None) -> pd.DataFrame:
    """Read a table by its extension; an unknown one means CSV. Text cells are left to `Schema`."""
    file = TableFile(path, encoding)
    return file.noted(joined(list(file.scan())))


class TableFile:
    """A table on disk, read in batches that are indexed by their rows' positions in it."""

    def __init__(self, path: Path, encoding: str | None = None) -> None:
        self.path, self.notes = Path(path), Notes()
        with self._explained():
            self._read = _reader(self.path, encoding)
        self._only_batch: pd.DataFrame | None = None
        self._witnesses: pd.DataFrame | None = None

    def scan(self) -> Iterator[pd.DataFrame]:
        """The batches, without the file's conventions: only its end settles those."""
        if self._only_batch is not None:
            yield self._only_batch
            return
        self.notes = Notes()
        count, stride = 0, 1
        evenly_spaced: list[pd.DataFrame] = []
        with self._explained():
            for frame in self._read(self.notes):
                frame.index = pd.RangeIndex(count, count := count + len(frame))
                while count > stride * _MAX_WITNESS_ROWS:
                    stride *= 2
                if self._witnesses is None:
                    parts = [*evenly_spaced, _text_columns(frame)]
                    evenly_spaced = [joined([part[part.index % stride == 0] for part in parts])]
                yield frame
        if len(frame) == count:
            self._only_batch = frame
        if self._witnesses is None:
            self._witnesses = evenly_spaced[0]
            self._witnesses.attrs["separator"] = self.notes.separator
            note_conventions(self._witnesses)

    def noted(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Rows from a finished scan, with what it found out in their `attrs`."""
        frame = frame.copy(deep=False)
        frame.attrs = {"blank_rows": self.notes.blank_rows, "left_out": self.notes.left_out}
        frame.attrs |= {} if self._witnesses is None else self._witnesses.attrs
        return frame

    def batches(self, spelt: Iterable[str]) -> Iterator[pd.DataFrame]:
        """Batches that read as the whole does, given which columns are numbers or dates."""
        folded = set(map(fold_case, spelt))
        for frame in self.scan() if self._witnesses is None else ():
            if self.notes.types and folded.isdisjoint(map(fold_case, _text_columns(frame))):
                break  # They are stored as such, so no convention matters.
        return map(self.noted, self.scan())

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        path = self.path
        try:
            yield
        except OSError as error:
            raise PrepkitError(f"Cannot read {path}: {error.strerror or error}.") from error
        except PrepkitError as error:
            raise PrepkitError(f"Cannot read {path}: {error}") from error
        except UnicodeError as error:
            raise PrepkitError(f"Cannot read {path}: {error}. Check --encoding.") from error
        except Exception as error:  # Each format's library has its own errors for a damaged file.
            cause = str(error) or type(error).__name__
            raise PrepkitError(f"Cannot read {path}: {cause:.300}") from error


def _reader(path: Path, encoding: str | None) -> Callable[[Notes], Iterable[pd.DataFrame]]:
    if path.is_dir():
        return functools.partial(read_parquet_folder, path)
    file = Packed(path)
    if not file.read(1):
        raise PrepkitError("it is empty.")
    if file.extension in _OTHER_SPREADSHEETS:
        raise PrepkitError(f"{file.extension} files are not supported. Save it as .xlsx or .csv.")
    if file.extension in _BINARY_READERS:
        return functools.partial(_BINARY_READERS[file.extension], file)
    text = Text.of(file, encoding)
    if file.extension in _WHOLE_TEXT_READERS:
        return lambda _: [_WHOLE_TEXT_READERS[file.extension](text.read())]
    return functools.partial(read_delimited, text)


def _text_columns(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.select_dtypes(["str", object])
