"""Comparisons of feature search, summarized as points gained over the input columns."""

import attrs
import pandas as pd

from benchmarks.comparison import Comparison

# How the data folder names the tables of Friedman's generator.
FRIEDMAN = ("fri_", "openml_")


@attrs.frozen(kw_only=True)
class Gains(Comparison):
    reference: str = "baseline"
    yardstick: str = "baseline"

    def summary(self, results: pd.DataFrame, published: pd.DataFrame | None) -> pd.DataFrame:
        before = results.loc[results["tool"] == self.reference, ["table", "repeat", "score"]]
        paired = results.merge(before.rename(columns={"score": "before"}))
        paired["gain"] = 100 * (paired["score"] - paired["before"])
        rows = []
        for tool, own in paired.groupby("tool", sort=False):
            gains = _gains(own)
            if published is not None:
                gains["Published gain"] = _published(published, tool, self.reference)
            rows.append(
                {
                    "Tool": tool,
                    f"Mean {self.protocol.score.name}": f"{own['score'].mean():.4f}",
                    **(dict.fromkeys(gains, "") if tool == self.reference else gains),
                    "Gave up": f"{n:.0f} of {len(own)}" if (n := own["gave_up"].sum()) else "",
                    "Median CPU s": f"{own['cpu_s'].median():.1f}",
                    "Total CPU s": f"{own['cpu_s'].sum() / own['repeat'].nunique():.1f}",
                    "Peak MB": f"{own['peak_mb'].max():.0f}",
                }
            )
        table = pd.DataFrame(rows)
        return table.loc[:, (table != "").any()]


def with_spread(by_repeat: pd.Series) -> str:
    spread = f" ± {by_repeat.std():.2f}" if len(by_repeat) > 1 else ""
    return f"{by_repeat.mean():+.2f}{spread}"


def _gains(own: pd.DataFrame) -> dict[str, str]:
    friedman = own["table"].str.startswith(FRIEDMAN)
    parts = {"Gain, all": own, "Friedman": own[friedman], "Others": own[~friedman]}
    by_table = own.groupby("table")["gain"].mean().round(6)
    return {
        **{
            f"{name} ({part['table'].nunique()})": with_spread(
                part.groupby("repeat")["gain"].mean()
            )
            for name, part in parts.items()
            if len(part)
        },
        "All, first split": f"{own.loc[own['repeat'] == 0, 'gain'].mean():+.2f}",
        "Median gain": f"{by_table.median():+.2f}",
        "Wins / losses": f"{(by_table > 0).sum()} / {(by_table < 0).sum()}",
    }


def _published(published: pd.DataFrame, tool: str, reference: str) -> str:
    if tool not in published or published[tool].isna().all():
        return ""
    gains = 100 * (published[tool] - published[reference]).dropna()
    return f"{gains.mean():+.2f}" + (f" on {len(gains)}" if len(gains) < len(published) else "")
