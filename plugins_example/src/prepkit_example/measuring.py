"""A construction operator, which makes a new feature from two others."""

import numpy as np

from prepkit_core import as_operator

DISTANCE = as_operator(np.hypot, "distance", accepts=("number", "number"), commutative=True)
