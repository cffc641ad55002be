"""The few operators whose blend comes closest to a mixture of many.

Keeping the likeliest ones would not do: nine similar operators share a probability that one of
them should inherit.
"""

import numpy as np
from scipy.optimize import nnls

from prepkit_core import Array

# With more operators left than this, the one with the least share goes without a trial.
TRY_EACH = 6


def closest_blend(shapes: Array, shares: Array, keep: int) -> Array:
    """New shares, at most `keep` above zero. `shapes` is operators by points."""
    aim = shares @ shapes

    def solve(kept: Array) -> tuple[float, Array]:
        blend = np.zeros(len(shares))
        # A slight pull towards the old shares settles ties between equal operators.
        pull = 1e-3 * np.eye(len(kept))
        system = np.vstack([shapes[kept].T, pull]), np.r_[aim, pull @ shares[kept]]
        blend[kept], error = nnls(*system, maxiter=1_000)
        return error, blend

    blend = np.where(shapes.any(axis=1), shares, 0)
    while len(kept := np.flatnonzero(blend > 1e-9)) > keep:
        kept = kept[np.argsort(blend[kept], kind="stable")]
        if len(kept) > TRY_EACH:
            blend = solve(kept[-max(TRY_EACH, keep, len(kept) * 2 // 3) :])[1]
        else:
            trials = [solve(np.delete(kept, place)) for place in range(len(kept))]
            blend = min(trials, key=lambda trial: round(trial[0], 5))[1]
    if not len(kept):
        blend[shares.argmax()] = 1
    return np.where(blend > 1e-9, blend, 0)
