"""Digests that are the same in every process, for telling whether two inputs are equal."""

import hashlib
import inspect
import re
from collections.abc import Iterator, Mapping, Set
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from prepkit_core.recipe.plan import Node

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


def digest(value: Any) -> str:
    hasher = hashlib.sha256()
    for piece in _pieces(value):
        hasher.update(len(piece).to_bytes(8))
        hasher.update(piece)
    return hasher.hexdigest()[:32]


def _pieces(value: Any) -> Iterator[bytes]:
    yield type(value).__name__.encode()
    if isinstance(value, np.ndarray):
        yield f"{value.dtype}{value.shape}".encode()
        yield ascii(value.tolist()).encode() if value.dtype == object else value.tobytes()
    elif isinstance(value, str):
        yield ascii(value).encode()
    elif isinstance(value, Path) and value.is_file():
        yield value.read_bytes()
    elif (parts := _parts(value)) is not None:
        yield str(len(parts)).encode()
        for part in parts:
            yield from _pieces(part)
    else:
        yield _ADDRESS.sub("", ascii(value)).encode()


def _parts(value: Any) -> list[Any] | None:
    """What makes a value differ from others of its type, unless its repr says so."""
    if isinstance(value, Node):
        return [value.key]
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, Mapping):
        return list(value.items())
    if isinstance(value, Set):
        return sorted(map(digest, value))
    if inspect.isclass(value):
        return None
    if inspect.isfunction(value):
        return [value.__code__, value.__defaults__]
    if inspect.iscode(value):
        return [value.co_code.hex(), value.co_consts, value.co_names]
    if attrs.has(type(value)):
        return list(attrs.astuple(value, recurse=False))
    if hasattr(value, "get_params"):
        return sorted(value.get_params(deep=False).items())
    if hasattr(value, "state_dict"):
        # A torch module trains from its own weights. A lazy layer has none yet.
        weights = [w for w in value.state_dict().values() if type(w).__name__ == "Tensor"]
        return [repr(value), *(weight.cpu().double().numpy() for weight in weights)]
    return None
