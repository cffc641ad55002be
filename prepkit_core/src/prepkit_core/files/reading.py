"""Choose a file's reader, and turn every way in which reading can fail into one message."""

from pathlib import Path

import pandas as pd

from prepkit_core.errors import PrepkitError
from prepkit_core.files.arff import read_arff
from prepkit_core.files.delimited import read_delimited
from prepkit_core.files.json_lines import read_json_lines
from prepkit_core.files.packing import decode, unpack
from prepkit_core.files.parquet import read_parquet, read_parquet_folder
from prepkit_core.files.workbook import read_workbook
from prepkit_core.table.conventions import note_conventions

_BINARY_READERS = {
    ".parquet": read_parquet,
    ".pq": read_parquet,
    ".xlsx": read_workbook,
    ".xlsm": read_workbook,
}
_TEXT_READERS = {
    ".arff": read_arff,
    ".jsonl": read_json_lines,
    ".ndjson": read_json_lines,
    ".json": read_json_lines,
}
_OTHER_SPREADSHEETS = (".xls", ".xlsb", ".ods", ".numbers")


def read_frame(path: Path, encoding: str | None = None) -> pd.DataFrame:
    """Read a table by its extension; an unknown one means CSV. Text cells are left to `Schema`."""
    try:
        frame = _read(Path(path), encoding)
    except OSError as error:
        raise PrepkitError(f"Cannot read {path}: {error.strerror or error}.") from error
    except PrepkitError as error:
        raise PrepkitError(f"Cannot read {path}: {error}") from error
    except UnicodeError as error:
        raise PrepkitError(f"Cannot read {path}: {error}. Check --encoding.") from error
    except Exception as error:  # Each format's library has its own errors for a damaged file.
        cause = str(error) or type(error).__name__
        raise PrepkitError(f"Cannot read {path}: {cause:.300}") from error
    note_conventions(frame)
    return frame


def _read(path: Path, encoding: str | None) -> pd.DataFrame:
    if path.is_dir():
        return read_parquet_folder(path)
    extension, data = unpack(path)
    if not data:
        raise PrepkitError("it is empty.")
    if extension in _OTHER_SPREADSHEETS:
        raise PrepkitError(f"{extension} files are not supported. Save it as .xlsx or .csv.")
    if extension in _BINARY_READERS:
        return _BINARY_READERS[extension](data)
    text = decode(data, encoding)
    del data  # A large file should not be held twice while it is parsed.
    return _TEXT_READERS.get(extension, read_delimited)(text)
