"""A construction operator, which makes a new feature from two others."""

import numpy as np

from prepkit_core import as_operator

LARGER = as_operator(np.maximum, "larger", accepts=("number", "number"), commutative=True)
