"""The container of saved files: a zip of JSON and raw arrays, versioned and checksummed."""

import hashlib
import json
import math
import os
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from prepkit_core.errors import PrepkitError
from prepkit_core.files import atomic_path

FORMAT_VERSION = 1
MAX_JSON_BYTES = 256 * 2**20
MAX_ARRAY_BYTES = 4 * 2**30
# A file may unpack to this many times its size, and a small one to FREE_BYTES.
MAX_EXPANSION, FREE_BYTES = 100, 4 * 2**20
MAX_NESTING = 100
_TOO_DEEP = f"its values are nested over {MAX_NESTING} deep"
_DTYPES = {np.dtype(code).str for code in "?bBhHiIqQefd"}


def write_archive(path: Path, kind: str, content: Any) -> None:
    arrays = bytearray()
    document = json.dumps(encode(content, arrays), allow_nan=False).encode()
    if len(document) > MAX_JSON_BYTES or len(arrays) > MAX_ARRAY_BYTES:
        raise PrepkitError(f"Cannot save {path}: it is past the size limit of a saved file.")
    header = {"kind": kind, "version": FORMAT_VERSION, "sha256": _digest(document, arrays)}
    members = {"header.json": json.dumps(header), "content.json": document, "arrays.bin": arrays}
    with atomic_path(path) as temporary:
        for compression in (zipfile.ZIP_DEFLATED, zipfile.ZIP_STORED):
            with zipfile.ZipFile(temporary, "w") as archive:
                for name, data in members.items():
                    # A bare ZipInfo has a fixed date, so equal content gives equal bytes.
                    archive.writestr(zipfile.ZipInfo(name), data, compression, 1)  # type: ignore[arg-type]
            if not _expands_too_much(archive, temporary):
                break


def refuse_other_files(path: Path) -> None:
    """Refuse to replace a file that was never a saved one. A damaged one may go."""
    if path.is_file() and os.access(path, os.R_OK):
        with path.open("rb") as file:
            start = file.read(64)
        if start and not (start.startswith(b"PK") and b"header.json" in start):
            raise PrepkitError(
                f"{path} exists and is not a recipe. Name another file, or delete it."
            )


def read_archive(path: Path, kind: str) -> Any:
    try:
        with zipfile.ZipFile(path) as archive:
            header = json.loads(_member(archive, "header.json", 4096))
            if header["kind"] != kind:
                raise ValueError(f"it holds a {header['kind']}")
            if header["version"] > FORMAT_VERSION:
                raise PrepkitError(
                    f"{path} has format version {header['version']}, and this prepkit reads up "
                    f"to {FORMAT_VERSION}. Upgrade prepkit."
                )
            if _expands_too_much(archive, path):
                raise ValueError(f"it unpacks to over {MAX_EXPANSION} times its size")
            document = _member(archive, "content.json", MAX_JSON_BYTES)
            arrays = _member(archive, "arrays.bin", MAX_ARRAY_BYTES)
        if header["sha256"] != _digest(document, arrays):
            raise ValueError("its checksum does not match, so it was altered")
        return decode(json.loads(document), arrays)
    except PrepkitError:
        raise
    except RecursionError as error:
        raise PrepkitError(f"{path} is not a valid prepkit {kind}: {_TOO_DEEP}.") from error
    except OSError as error:
        raise PrepkitError(f"Cannot read {path}: {error.strerror or error}.") from error
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise PrepkitError(
            f"{path} is truncated, damaged or not a prepkit {kind}: {error}."
        ) from error
    except (ValueError, LookupError, TypeError, RuntimeError, OverflowError) as error:
        raise PrepkitError(f"{path} is not a valid prepkit {kind}: {error}.") from error


def encode(value: Any, arrays: bytearray, depth: int = 0) -> Any:
    """JSON for `value`. Numeric arrays are appended to `arrays` and referred to by offset."""
    if depth > MAX_NESTING:
        raise TypeError(_TOO_DEEP)
    if isinstance(value, np.ndarray):
        if value.dtype.str not in _DTYPES:
            cells = encode(value.ravel().tolist(), arrays, depth + 1)
            return {"$objects": cells, "shape": value.shape}
        arrays.extend(bytes(-len(arrays) % 8))
        reference = {"$array": len(arrays), "dtype": value.dtype.str, "shape": value.shape}
        arrays.extend(value.tobytes())
        return reference
    if isinstance(value, np.generic):
        return encode(value.item(), arrays)
    if isinstance(value, float) and not math.isfinite(value):
        return {"$float": str(value)}
    if isinstance(value, dict):
        if all(isinstance(key, str) and not key.startswith("$") for key in value):
            return {key: encode(item, arrays, depth + 1) for key, item in value.items()}
        if any(isinstance(key, tuple) for key in value):
            raise TypeError("a tuple cannot be the key of a saved dict")
        return {"$pairs": encode(list(value.items()), arrays, depth + 1)}
    if isinstance(value, list | tuple):
        return [encode(item, arrays, depth + 1) for item in value]
    if value is None or isinstance(value, str | int | float):
        return value
    raise TypeError(f"a {type(value).__name__} is neither JSON nor an array")


def decode(value: Any, arrays: bytes, depth: int = 0) -> Any:
    if depth > MAX_NESTING:
        raise ValueError(_TOO_DEEP)
    if isinstance(value, list):
        return [decode(item, arrays, depth + 1) for item in value]
    if not isinstance(value, dict):
        return value
    if "$array" in value:
        if value["dtype"] not in _DTYPES:
            raise ValueError(f"arrays of type {value['dtype']} are not allowed")
        shape = _shape(value["shape"], len(arrays))
        return np.frombuffer(arrays, value["dtype"], math.prod(shape), value["$array"]).reshape(
            shape
        )
    if "$objects" in value:
        cells = np.fromiter(decode(value["$objects"], arrays, depth + 1), object)
        return cells.reshape(_shape(value["shape"], len(cells)))
    if "$float" in value:
        return float(value["$float"])
    if "$pairs" in value:
        return dict(decode(value["$pairs"], arrays, depth + 1))
    return {key: decode(item, arrays, depth + 1) for key, item in value.items()}


def _shape(sides: Any, room: int) -> Any:
    """An empty array could claim any length at no cost, so a side of 0 counts as 1."""
    whole = len(sides) <= 32 and all(type(side) is int and side >= 0 for side in sides)
    if not whole or math.prod(side or 1 for side in sides) > max(room, 2**20):
        raise ValueError("an array claims more cells than the file holds")
    return sides


def _expands_too_much(archive: zipfile.ZipFile, path: Path) -> bool:
    unpacked = sum(member.file_size for member in archive.infolist())
    return unpacked > max(MAX_EXPANSION * path.stat().st_size, FREE_BYTES)


def _member(archive: zipfile.ZipFile, name: str, limit: int) -> bytes:
    info = archive.getinfo(name)
    if info.file_size > limit:
        raise ValueError(f"{name} is larger than the limit of {limit:,} bytes")
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"{name} has an unknown compression")
    with archive.open(info) as member:
        return member.read(info.file_size)


def _digest(document: bytes, arrays: bytes | bytearray) -> str:
    digest = hashlib.sha256(document)
    digest.update(arrays)
    return digest.hexdigest()
