"""Telling what kind of table came in, and giving results back in that kind."""

import functools
import sys
from collections.abc import Mapping
from typing import Any

import pandas as pd

from prepkit_core.arrays import Array


def is_dask(data: Any) -> bool:
    """Whether it is a Dask DataFrame or Series."""
    return hasattr(type(data), "map_partitions")


def like_input(data: Any, matrix: Array, names: list[str]) -> Any:
    if isinstance(data, pd.DataFrame):
        return pd.DataFrame(
            matrix, index=data.index, columns=_index(tuple(names)).view(), copy=False
        )
    if (polars := sys.modules.get("polars")) and isinstance(data, polars.DataFrame):
        return polars.DataFrame(matrix, schema=names, orient="row")
    if isinstance(data, Mapping):
        one_row = not any(pd.api.types.is_list_like(value) for value in data.values())
        return dict(zip(names, matrix[0].tolist() if one_row else matrix.T, strict=True))
    return matrix


@functools.lru_cache(maxsize=16)
def _index(names: tuple[str, ...]) -> pd.Index:
    """Making one takes longer than transforming a row."""
    return pd.Index(names)
