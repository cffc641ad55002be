"""Halving a field of candidates on growing samples, without training on any."""

from collections.abc import Callable

import numpy as np

from prepkit_core import Array
from prepkit_fe.greedy.pool import Pool

SIZES = (600, 2_400, 8_000)
KEPT_SHARE = 1 / 7
# Cells per pass, which then stay in the processor's cache.
CHUNK_CELLS = 120_000


def halved(
    pool: Pool, count: int, values: Callable[[Array, int], Array], kin: Array, wanted: int
) -> Array:
    """The best candidates, one of each `kin`. `values` gives some of them by the first rows."""
    field = np.arange(count)
    for size in SIZES:
        last = size * 1.5 >= len(pool.rows)
        residuals = pool.first(size := len(pool.rows) if last else size)
        chunks = np.array_split(field, len(field) * size // CHUNK_CELLS + 1)
        scores = np.concatenate([residuals.screen(values(part, size)) for part in chunks])
        field = field[np.argsort(-np.nan_to_num(scores), kind="stable")]
        if last:
            break
        field = np.sort(field[: max(int(len(field) * KEPT_SHARE), 3 * wanted)])
    best: Array = field[np.sort(np.unique(kin[field], return_index=True)[1])[:wanted]]
    return best
