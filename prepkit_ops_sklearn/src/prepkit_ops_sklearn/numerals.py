"""Numbers as they stand in formulas."""

import math


def numeral(value: float, scale: float) -> str:
    """With enough digits that the rounding is small beside `scale`."""
    extra = math.log10(abs(value) / scale + 1) if scale > 0 else 0
    return f"{value:.{int(min(4 + extra, 15))}g}"
