"""Read and write tables as files, without ever leaving half a file or overwriting an input."""

from prepkit_core.files.outputs import atomic_path, refuse_overwrite
from prepkit_core.files.reading import TableFile, read_frame
from prepkit_core.files.writing import check_writable_format, to_arrow, write_frame, write_tables

__all__ = [
    "TableFile",
    "atomic_path",
    "check_writable_format",
    "read_frame",
    "refuse_overwrite",
    "to_arrow",
    "write_frame",
    "write_tables",
]
