"""Summaries of measurements, as Markdown, and their places in the manual."""

import re
from pathlib import Path

import pandas as pd

from benchmarks.tools import YARDSTICK


def summary(results: pd.DataFrame, reference: str, published: pd.DataFrame | None) -> pd.DataFrame:
    """One row of text for each tool. `published` has a row for each table, a column per tool."""
    scores = results.pivot(index="table", columns="tool", values="score")
    cpu = results.groupby("tool")["cpu_s"].sum()
    rows = []
    for tool, own in results.groupby("tool", sort=False):
        row = {"Tool": tool, "Mean accuracy": f"{own['score'].mean():.4f}"}
        if published is not None and tool in published:
            row["Published"] = f"{published.loc[scores.index, tool].mean():.4f}"
        if reference in scores and tool != reference:
            gains = scores[tool] - scores[reference]
            row[f"Median difference from {reference}"] = f"{gains.median():+.4f}"
            row["Wins / losses"] = f"{(gains > 0).sum()} / {(gains < 0).sum()}"
        row["CPU s"], row["Wall s"] = f"{cpu[tool]:.1f}", f"{own['wall_s'].sum():.1f}"
        if YARDSTICK in cpu:
            row[f"CPU / {YARDSTICK}"] = f"{cpu[tool] / cpu[YARDSTICK]:.1f}"
        row["Peak MB"] = f"{own['peak_mb'].max():.0f}"
        row["Mean columns"] = f"{own['columns'].mean():.0f}"
        rows.append(row)
    fullest = max(rows, key=len)
    return pd.DataFrame(rows, columns=list(fullest)).fillna("")


def markdown(table: pd.DataFrame) -> str:
    lines = [list(table.columns), ["---"] * table.shape[1], *table.to_numpy().tolist()]
    return "\n".join(f"| {' | '.join(map(str, cells))} |" for cells in lines)


def rewrite(page: Path, suite: str, table: str) -> bool:
    """Replace what lies between the suite's marks. False if the page has no such marks."""
    start, end = f"<!-- {suite}: start -->", f"<!-- {suite}: end -->"
    text, found = re.subn(
        f"{re.escape(start)}.*?{re.escape(end)}",
        lambda _: f"{start}\n\n{table}\n\n{end}",
        page.read_text(encoding="utf-8"),
        flags=re.DOTALL,
    )
    if found:
        page.write_text(text, encoding="utf-8")
    return bool(found)
