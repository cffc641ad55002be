"""Read and write tables as files, without ever leaving half a file or overwriting an input."""

from prepkit_core.files.outputs import atomic_path, refuse_overwrite
from prepkit_core.files.reading import read_frame
from prepkit_core.files.writing import check_writable_format, write_frame

__all__ = ["atomic_path", "check_writable_format", "read_frame", "refuse_overwrite", "write_frame"]
