"""Putting the page together."""

import html
from os import PathLike
from pathlib import Path

import jinja2

from prepkit_core.files.outputs import atomic_path
from prepkit_core.recipe.recipe import Recipe
from prepkit_core.report import miniatures
from prepkit_core.report.cards import cards
from prepkit_core.report.choices import choices
from prepkit_core.report.diagram import diagram
from prepkit_core.report.features import features_of
from prepkit_core.report.importance import importance
from prepkit_core.report.plots import gain_plot, progress_plot
from prepkit_core.report.sample import Sample

# Beyond this, a wider table does not make the page larger.
MOST_FEATURES = 600


def render(
    recipe: Recipe, sample: Sample | None = None, path: str | PathLike[str] | None = None
) -> str:
    """The page, also written to `path` if given. Without a sample, it omits what needs rows."""
    summary, features = recipe.summary, features_of(recipe.graph)
    added = None if sample is None else importance(features, sample, recipe.predictor)
    if added is not None:
        features.sort(key=lambda feature: -added.rises[feature])
    shown = features[:MOST_FEATURES]
    page = _TEMPLATES.get_template("page.html").render(
        recipe=recipe,
        summary=summary,
        features=features,
        most=MOST_FEATURES,
        importance=added,
        sampled=None if sample is None else len(sample.rows),
        cards=cards(recipe.graph, shown, None if sample is None else sample.rows.table),
        boxes=diagram(recipe.graph, shown),
        choices=choices(summary.details),
        gain_plot=summary.holdout and gain_plot(summary.holdout),
        progress_plot=len(summary.history) > 1 and progress_plot(summary.history),
    )
    if path is not None:
        with atomic_path(Path(path)) as temporary:
            temporary.write_text(page, encoding="utf-8", errors="xmlcharrefreplace", newline="")
    return page


def framed(page: str) -> str:
    """The page for a notebook, in a frame so that neither restyles the other."""
    # Links within a frame without an address would otherwise load the notebook into it.
    anchored = page.replace("<head>", '<head><base href="about:srcdoc">', 1)
    return (
        f'<iframe title="prepkit report" sandbox srcdoc="{html.escape(anchored)}" '
        'style="width: 100%; height: 720px; border: 1px solid #dde1e6"></iframe>'
    )


def _brief(value: float) -> str:
    """Three digits, or the whole number where that is as short as an exponent."""
    if 999.5 <= abs(value) < 1e9:
        return f"{value:,.0f}" if abs(value) >= 10_000 else f"{value:.0f}"
    return f"{value + 0.0:.3g}"


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("prepkit_core.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"brief": _brief, "grouped": "{:,}".format, "percent": "{:.0%}".format}
_TEMPLATES.globals["view_box"] = f"0 0 {miniatures.WIDTH} {miniatures.HEIGHT}"
