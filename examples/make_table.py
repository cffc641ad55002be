"""Write two generated tables to try prepkit on: customers.csv and new_customers.csv.

Usage: python examples/make_table.py [FOLDER]

Whether a customer leaves depends on the logarithms of skewed amounts, a few of which were
entered in cents. Standardizing alone squeezes such columns into a sliver of their range.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

ROWS = 3_000
NEW_ROWS = 10
PLAN_EFFECTS = {"basic": 0.6, "plus": 0.0, "premium": -0.8}


def customers(count: int, seed: int = 0) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    wealth, spending, debt = rng.normal(size=(3, count))
    calls = rng.poisson(1.5, count)
    plan = rng.choice(list(PLAN_EFFECTS), count, p=[0.5, 0.3, 0.2])
    days = rng.integers(0, 1_500, count)
    risk = 2 * debt - 1.5 * wealth - 2 * spending + 0.4 * (calls - 1.5) + (days - 750) / 1_000
    risk += np.array([PLAN_EFFECTS[name] for name in plan]) + rng.logistic(size=count)

    def as_recorded(amounts: np.ndarray) -> np.ndarray:
        in_cents, lost = rng.random(count) < 0.02, rng.random(count) < 0.05
        return np.where(lost, np.nan, amounts * np.where(in_cents, 100, 1)).round(2)

    return pd.DataFrame(
        {
            "income": as_recorded(np.exp(10.5 + 0.7 * wealth)),
            "monthly_spend": as_recorded(np.exp(4 + 1.2 * spending)),
            "debt": as_recorded(np.exp(7 + 1.5 * debt)),
            "support_calls": calls,
            "plan": np.where(rng.random(count) < 0.03, None, plan),
            "joined": np.datetime64("2021-01-01") + days.astype("timedelta64[D]"),
            "churned": np.where(risk > 0, "yes", "no"),
        }
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Write the example tables.")
    parser.add_argument("folder", nargs="?", type=Path, default=Path())
    folder = parser.parse_args().folder
    table = customers(ROWS + NEW_ROWS)
    files = {
        folder / "customers.csv": table[:ROWS].to_csv(index=False, lineterminator="\n"),
        folder / "new_customers.csv": table[ROWS:]
        .drop(columns="churned")
        .to_csv(index=False, lineterminator="\n"),
    }
    for path, text in files.items():
        if path.exists() and path.read_bytes() != text.encode():
            parser.error(f"{path} already holds other data. Name another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for path, text in files.items():
        path.write_bytes(text.encode())
        print(f"Wrote {path}")


if __name__ == "__main__":
    main()
