import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def shoppers():
    """A small table with gaps, an outlier, categories and dates, and a two-class target."""
    rng = np.random.default_rng(0)
    rows = 240
    income = rng.lognormal(10, 1.5, rows)
    city = rng.choice(["Oslo", "Lima", "Pune"], rows)
    frame = pd.DataFrame(
        {
            "income": income,
            "age": np.where(rng.random(rows) < 0.1, np.nan, rng.normal(40, 10, rows)),
            "city": np.where(rng.random(rows) < 0.1, None, city),
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, rows), "D"),
        }
    )
    frame.loc[5, "income"] = 1e9
    odds = 2 * (np.log(income) - 10) + (city == "Oslo") + rng.normal(size=rows)
    return frame, pd.Series(np.where(odds > 0, "yes", "no"), name="buys")
