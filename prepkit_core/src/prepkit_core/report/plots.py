"""The large charts, drawn by matplotlib. They hold no text from the user's table."""

import io
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import matplotlib.style
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from prepkit_core.recipe.summary import Holdout, Trial

COLOURS = ["#2563c9", "#d9730d", "#15876b", "#a443b5", "#c93a4c", "#6b7280"]
GREY = "#5b6472"
STYLE: dict[str, Any] = {
    "axes.edgecolor": "#c5cbd3",
    "axes.labelcolor": GREY,
    "axes.prop_cycle": f"cycler(color={COLOURS})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 9,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "prepkit",  # The same recipe gives the same page.
    "text.parse_math": False,
    "xtick.color": GREY,
    "ytick.color": GREY,
}


def gain_plot(held: Holdout) -> Markup:
    def draw(axes: Axes) -> None:
        axes.axvline(0, color=GREY, linewidth=1, linestyle="--")
        axes.plot([held.low, held.high], [0, 0], linewidth=8, alpha=0.3, solid_capstyle="butt")
        axes.plot(held.gain, 0, "o", color=COLOURS[0], markersize=8)
        axes.set(yticks=[], xlabel="gain over the default pipeline")
        axes.xaxis.set_major_locator(MaxNLocator(5))
        axes.spines["left"].set_visible(False)
        axes.margins(x=0.1)

    return _svg(draw, 4.2, 1.1)


def progress_plot(history: Sequence[Trial]) -> Markup:
    def draw(axes: Axes) -> None:
        for stage, run in itertools.groupby(enumerate(history, 1), lambda pair: pair[1].stage):
            checks, trials = zip(*run, strict=True)
            axes.plot(checks, [trial.loss for trial in trials], "o-", markersize=3, label=stage)
        axes.set(xlabel="checks, in order", ylabel="validation loss")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))

    return _svg(draw, 6.4, 2.4)


def _svg(draw: Callable[[Axes], None], width: float, height: float) -> Markup:
    text = io.StringIO()
    with matplotlib.style.context(["default", STYLE]):
        figure = Figure(figsize=(width, height), layout="constrained")
        draw(figure.add_subplot())
        unsigned = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        figure.savefig(text, format="svg", transparent=True, metadata=unsigned)
    return Markup("<svg" + text.getvalue().partition("<svg")[2])
