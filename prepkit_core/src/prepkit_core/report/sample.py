"""The few rows that a fit keeps for its report."""

import attrs

from prepkit_core.arrays import Array, dense
from prepkit_core.models.protocol import Family
from prepkit_core.rows import Rows

MOST_ROWS = 2_000
LEAST_ROWS = 200
MOST_CELLS = 4_000_000


@attrs.frozen(eq=False)
class Sample:
    """A copy of the user's data, so it must never be saved or pickled with a result."""

    rows: Rows
    features: Array
    """Cross-fitted, or a step that learns from the target would seem to add more than it does."""
    family: Family

    @classmethod
    def of(cls, rows: Rows, features: Array, family: Family) -> Sample:
        affordable = MOST_CELLS // (len(rows.table.columns) + features.shape[1])
        chosen = rows.sample(min(MOST_ROWS, max(affordable, LEAST_ROWS)), seed=0)
        return cls(rows.take(chosen), dense(features[chosen]), family)
