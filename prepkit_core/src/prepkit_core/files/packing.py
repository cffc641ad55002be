"""What a file's name says about its format, and the way from its bytes to text."""

import bz2
import gzip
import lzma
import zipfile
from pathlib import Path

import charset_normalizer
import pyarrow as pa

from prepkit_core.errors import PrepkitError

_COMPRESSIONS = (".gz", ".bz2", ".xz", ".zip", ".zst")


def extensions(path: Path) -> tuple[str, str]:
    """The extensions of the format and of the compression; either may be empty."""
    last = path.suffix.lower()
    return (Path(path.stem).suffix.lower(), last) if last in _COMPRESSIONS else (last, "")


def unpack(path: Path) -> tuple[str, bytes]:
    """A file's format extension and its uncompressed bytes."""
    extension, compression = extensions(path)
    if compression == ".zip":
        with zipfile.ZipFile(path) as archive:
            names = [name for name in archive.namelist() if not _is_zip_clutter(name)]
            if len(names) != 1:
                raise PrepkitError(f"it holds {len(names)} files. Unpack the one with the table.")
            return Path(names[0]).suffix.lower(), archive.read(names[0])
    data = path.read_bytes()
    match compression:
        case ".gz":
            data = gzip.decompress(data)
        case ".bz2":
            data = bz2.decompress(data)
        case ".xz":
            data = lzma.decompress(data)
        case ".zst":
            data = pa.input_stream(pa.py_buffer(data), compression="zstd").read()
    return extension, data


def pack(data: bytes, path: Path) -> None:
    """Write bytes, compressed as the name asks."""
    match extensions(path)[1]:
        case ".zip":
            with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
                archive.writestr(path.stem, data)
            return
        case ".gz":
            data = gzip.compress(data, compresslevel=6, mtime=0)
        case ".bz2":
            data = bz2.compress(data)
        case ".xz":
            data = lzma.compress(data)
        case ".zst":
            data = pa.compress(data, "zstd", asbytes=True)
    path.write_bytes(data)


def decode(data: bytes, encoding: str | None) -> str:
    """Bytes as text. Guessing among more encodings than these garbles accented letters."""
    text: object
    if encoding:
        text = data.decode(encoding)
    else:
        matches = charset_normalizer.from_bytes(
            data,
            cp_isolation=["utf_8", "utf_16", "cp1252"],
            threshold=10.0,  # Tables are not prose, so never reject text for looking messy.
            preemptive_behaviour=False,
        )
        # Its own ranking puts "Â°C" above "°C", though valid UTF-8 is hardly ever an accident.
        text = min(matches, key=lambda m: "utf_8" not in m.could_be_from_charset, default=None)
    if text is not None and 0 < str(text).count("\0") < len(data) / 1_000:
        line = str(text).partition("\0")[0].count("\n") + 1
        raise PrepkitError(f"line {line:,} holds a null character. Remove it.")
    if text is None or "\0" in str(text):
        raise PrepkitError(
            f"it is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}. If it is a text"
            " file, name its encoding with --encoding; if not, give it its format's extension."
        )
    return str(text).removeprefix("\ufeff")


def _is_zip_clutter(name: str) -> bool:
    return name.endswith(("/", ".DS_Store")) or name.startswith("__MACOSX/")
