"""The suites for `auto` on the pipeline tables: against boosted trees, and against its own size."""

import attrs
import pandas as pd

from benchmarks.comparison import Comparison, Options, Outcome, Suite
from benchmarks.peers import boosting, explainable_boosting, lightgbm, standard
from benchmarks.protocols import EIGHTY_PERCENT
from benchmarks.reporting import svg
from benchmarks.tools import prep

SIZES = (0, 2, 5, 10, 20)


@attrs.frozen(kw_only=True)
class AgainstBoosting(Comparison):
    reference: str = "boosting"
    apart: str = "abalone"
    """A table on which the reference diverges, so that beating it there means nothing."""

    def summary(self, results: pd.DataFrame, published: pd.DataFrame | None) -> pd.DataFrame:
        table = super().summary(results, published)
        means = results[results["table"] != self.apart].groupby("tool")["score"].mean()
        table.insert(2, f"Without {self.apart}", table["Tool"].map(means).map("{:.4f}".format))
        return table


@attrs.frozen(kw_only=True)
class BySize(AgainstBoosting):
    def __call__(self, options: Options) -> Outcome:
        from matplotlib.figure import Figure

        outcome = super().__call__(options)
        means = outcome.results.groupby("tool", sort=False)["score"].mean()
        figure = Figure(figsize=(5, 2.8), layout="constrained")
        panel = figure.subplots()
        panel.axhline(means.pop(self.reference), color="grey", linestyle="--", label=self.reference)
        panel.plot(list(means.index), means.to_numpy(), marker="o", label="auto")
        panel.set(xlabel="max_features", ylabel="mean accuracy")
        panel.legend(frameon=False, loc="lower right")
        return attrs.evolve(outcome, plot=svg(figure))


AUTO: dict[str, Suite] = {
    "auto": AgainstBoosting(
        protocol=EIGHTY_PERCENT,
        tools={
            "auto": prep("auto", space="builtin"),
            "auto_small": prep("auto", space="builtin", max_features=20, max_columns=3),
            "auto_for_boosting": prep("auto", model="boosting", space="builtin"),
            "standard": standard,
            "ebm": explainable_boosting,
            "lightgbm": lightgbm,
            "boosting": boosting,
        },
    ),
    "auto-sizes": BySize(
        protocol=EIGHTY_PERCENT,
        tools={
            **{str(n): prep("auto", space="builtin", max_features=n) for n in (*SIZES, 100)},
            "boosting": boosting,
        },
    ),
}
