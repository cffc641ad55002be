"""Numbers as they stand in formulas."""

import math


def numeral(value: float, scale: float) -> str:
    """With enough digits that the rounding is small beside `scale`."""
    extra = math.log10(abs(value) / scale + 1) if scale > 0 else 0
    return f"{value:.{int(min(4 + extra, 15))}g}"


def centered(text: str, center: float, scale: float) -> str:
    """The formula that subtracts `center` and divides by `scale`."""
    shifted = f"({text} {'-' if center > 0 else '+'} {numeral(abs(center), scale)})"
    return f"{shifted if abs(center) > 1e-6 * scale else text} / {scale:.4g}"
