"""Which rows validate, which are held out, and which a search sees at all."""

import numbers
import warnings
from typing import Any

import numpy as np

from prepkit_core.arrays import Array
from prepkit_core.errors import PrepkitError
from prepkit_core.rows import Rows, Split

# With fewer rows than this, one split is too noisy to search on, so every row validates once.
ROWS_FOR_ONE_SPLIT = 3_000
FOLDS = 4


def is_automatic(cv: Any) -> bool:
    return cv is None or isinstance(cv, numbers.Real)


def is_random(cv: Any) -> bool:
    kind = type(cv).__name__.replace("Stratified", "").replace("Repeated", "")
    return is_automatic(cv) or (kind in ("KFold", "ShuffleSplit") and getattr(cv, "shuffle", True))


def automatic_splits(rows: Rows, cv: float | None, seed: int, name: str = "cv") -> list[Split]:
    """`cv` is a number of folds or the share of rows in one validation split."""
    if cv is None:
        cv = 1 / FOLDS if len(rows) >= ROWS_FOR_ONE_SPLIT or rows.times is not None else FOLDS
    if 0 < cv < 1:
        return usable(rows.splits(rows.positions(seed), 1 - cv, 1))
    if cv < 2 or cv % 1:
        raise PrepkitError(
            f"{name} must be a share between 0 and 1, or at least 2 folds, not {cv}."
        )
    return usable(rows.folds(min(int(cv) + (rows.times is not None), len(rows)), seed))


def explicit_splits(cv: Any, target: Any, groups: Any) -> list[Split]:
    """The splits of a scikit-learn splitter, or a list of (train, validation) positions."""
    positions = np.arange(len(target))
    try:
        if hasattr(cv, "split"):
            with warnings.catch_warnings():
                # Groups still serve the held-out rows and cross-fitting.
                warnings.filterwarnings("ignore", "The groups parameter is ignored")
                cv = list(cv.split(positions[:, None], target, groups))
        splits = [(positions[train], positions[scored]) for train, scored in cv]
    except (ValueError, TypeError, IndexError, AttributeError) as error:
        raise PrepkitError(f"cv cannot split these rows: {error}") from error
    if not splits:
        raise PrepkitError("cv gave no splits. A generator can be used only once: pass a list.")
    return splits


def restricted(splits: list[Split], kept: Array) -> list[Split]:
    """The same splits, as positions among the sorted rows `kept`."""
    return usable(
        [
            (np.flatnonzero(np.isin(kept, train)), np.flatnonzero(np.isin(kept, scored)))
            for train, scored in splits
        ]
    )


def usable(splits: list[Split]) -> list[Split]:
    return [(train, scored) for train, scored in splits if len(train) and len(scored)]
