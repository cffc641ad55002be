"""A table on which the example plugin's folding helps only after outliers are removed."""

import numpy as np
import pandas as pd

SEPARATORS = [" ", "-", "_", ".", "  ", " - "]


def glitch_table(rows, seed):
    """A machine fails when its pressure is far from 50, on either side.

    The gauge sometimes reads about 9,000, which drags the mean above every true reading. Folding
    about that mean only mirrors the true readings, and no shift or stretch changes that.
    """
    rng = np.random.default_rng(seed)
    pressure, site = rng.uniform(30, 70, rows), rng.integers(30, size=rows)
    risk = np.abs(pressure - 50) - 10 + np.where(site % 2, 3, -3) + rng.normal(size=rows)
    glitch = rng.random(rows) < 0.015
    names = [
        f"{rng.choice(['north', 'North', 'NORTH'])}{rng.choice(SEPARATORS)}{number}"
        for number in site
    ]
    return pd.DataFrame(
        {
            "pressure": np.where(glitch, rng.uniform(8_000, 10_000, rows), pressure),
            "site": names,
            "failed": np.where(risk > 0, "yes", "no"),
        }
    )
