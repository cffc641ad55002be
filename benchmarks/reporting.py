"""Summaries of measurements, as Markdown, and their places in the manual."""

import io
import re
from pathlib import Path
from typing import Any

import pandas as pd

SECTIONS = Path(__file__).parent / "sections"


def summary(
    results: pd.DataFrame,
    score: str,
    reference: str,
    yardstick: str,
    published: pd.DataFrame | None,
) -> pd.DataFrame:
    """One row of text for each tool. `published` has a row for each table, a column per tool."""
    scores = results.groupby(["table", "tool"])["score"].mean().unstack()
    rows = []
    for tool, own in results.groupby("tool", sort=False):
        error = paper = median = record = ""
        if own["repeat"].any():
            error = f"{own.groupby('repeat')['score'].mean().sem():.4f}"
        if published is not None and (original := tool.removesuffix("_stand_in")) in published:
            paper = f"{published.loc[scores.index, original].mean():.4f}"
        if reference in scores and tool != reference:
            gains = scores[tool] - scores[reference]
            median, record = f"{gains.median():+.4f}", f"{(gains > 0).sum()} / {(gains < 0).sum()}"
        cpu = own["cpu_s"].sum()
        rows.append(
            {
                "Tool": tool,
                f"Mean {score}": f"{own['score'].mean():.4f}",
                "Standard error": error,
                "Published": paper,
                f"Median difference from {reference}": median,
                "Wins / losses": record,
                "CPU s": f"{cpu:.1f}",
                "Wall s": f"{own['wall_s'].sum():.1f}",
                f"CPU / {yardstick}": f"{cpu / own['yardstick_s'].sum(skipna=False):.1f}",
                "Peak MB": f"{own['peak_mb'].max():.0f}",
                "Mean columns": f"{own['columns'].mean():.0f}",
            }
        )
    table = pd.DataFrame(rows)
    return table.loc[:, (table != "").any()]


def markdown(table: pd.DataFrame) -> str:
    lines = [list(table.columns), ["---"] * table.shape[1], *table.to_numpy().tolist()]
    return "\n".join(f"| {' | '.join(map(str, cells))} |" for cells in lines)


def svg(figure: Any) -> str:
    """The same text for the same figure."""
    import matplotlib

    text = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "benchmarks"}):
        figure.savefig(text, format="svg", metadata={"Date": None})
    return text.getvalue()


def rewrite(page: Path, suite: str, table: str) -> bool:
    """Put the suite's text and table between its marks. False if it lacks the text or the marks."""
    section = SECTIONS / f"{suite}.md"
    if not section.exists():
        return False
    words = section.read_text(encoding="utf-8")
    start, end = f"<!-- {suite}: start -->", f"<!-- {suite}: end -->"
    text, found = re.subn(
        f"{re.escape(start)}.*?{re.escape(end)}",
        lambda _: f"{start}\n\n{words}\n{table}\n\n{end}",
        page.read_text(encoding="utf-8"),
        flags=re.DOTALL,
    )
    if found:
        page.write_text(text, encoding="utf-8")
    return bool(found)
