"""What a file's name says about its format, and the way through its compression."""

import bz2
import contextlib
import gzip
import io
import lzma
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from prepkit_core.errors import PrepkitError

_COMPRESSIONS = (".gz", ".bz2", ".xz", ".zip", ".zst")


def extensions(path: Path) -> tuple[str, str]:
    """The extensions of the format and of the compression; either may be empty."""
    last = path.suffix.lower()
    return (Path(path.stem).suffix.lower(), last) if last in _COMPRESSIONS else (last, "")


class Packed:
    """A file whose uncompressed bytes can be read again and again."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.extension, self.compression = extensions(path)
        self._piped = None if path.is_file() else path.read_bytes()  # A pipe gives them once.
        if self.compression == ".zip":
            with self.open() as member:
                self.extension = Path(member.name).suffix.lower()

    @contextlib.contextmanager
    def open(self) -> Iterator[Any]:
        with self.path.open("rb") if self._piped is None else io.BytesIO(self._piped) as file:
            if self.compression != ".zip":
                with _through(self.compression, file, "r") as stream:
                    yield stream
                return
            with zipfile.ZipFile(file) as archive:
                names = [name for name in archive.namelist() if not _is_zip_clutter(name)]
                if len(names) != 1:
                    raise PrepkitError(
                        f"it holds {len(names)} files. Unpack the one with the table."
                    )
                with archive.open(names[0]) as stream:
                    yield stream

    def read(self, size: int | None = None) -> bytes:
        with self.open() as stream:
            return bytes(stream.read(size))


@contextlib.contextmanager
def packing(path: Path) -> Iterator[Any]:
    """A stream into a new file, compressed as its name asks."""
    compression = extensions(path)[1]
    if compression == ".zip":
        with (
            zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive,
            archive.open(path.stem, "w", force_zip64=True) as stream,
        ):
            yield stream
    else:
        with path.open("wb") as file, _through(compression, file, "w") as stream:
            yield stream


def _through(compression: str, file: Any, mode: Any) -> Any:
    match compression:
        case ".gz":
            return gzip.GzipFile("", mode, compresslevel=6, fileobj=file, mtime=0)
        case ".bz2":
            return bz2.BZ2File(file, mode)
        case ".xz":
            return lzma.LZMAFile(file, mode)
        case ".zst":
            kind = pa.CompressedInputStream if mode == "r" else pa.CompressedOutputStream
            return kind(file, "zstd")
    return file


def _is_zip_clutter(name: str) -> bool:
    return name.endswith(("/", ".DS_Store")) or name.startswith("__MACOSX/")
