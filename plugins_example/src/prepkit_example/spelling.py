"""A new TF type that cleans categories."""

import re

import numpy as np

from prepkit_core import Array, TFType, as_operator


def unify_spelling(block: Array) -> Array:
    def unified(level: str | None) -> str | None:
        return level and re.sub(r"[\s_.-]+", " ", level.casefold())

    levels: Array = np.vectorize(unified, otypes=[object])(block)
    return levels


UNIFY_SPELLING = as_operator(
    unify_spelling,
    "unify-spelling",
    accepts=("category",),
    returns="category",
    words="ignore case and separators",
)
SPELLING = TFType(name="spelling", accepts="category", operators=[UNIFY_SPELLING], rank=-10)
