"""Short numbers for formulas."""

import math


def short(value: float, digits: int = 3) -> float:
    return float(f"{value:.{digits}g}")


def shortest_between(low: float, high: float) -> float:
    """A number with few digits that is at least `low` and, if there is room, below `high`."""
    if low < high:
        middle = float(low / 2 + high / 2)
        finest = -math.floor(math.log10(high - low))
        for places in range(finest - 1, finest + 2):
            if low <= (rounded := round(middle, places)) < high:
                return rounded + 0.0
    return float(low)
