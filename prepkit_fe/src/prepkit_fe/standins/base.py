"""What every stand-in offers."""

from collections.abc import Sequence

import numpy as np

from prepkit_core import Array, Node
from prepkit_fe.standins.residuals import Residuals
from prepkit_fe.workbench import Workbench


class StandIn:
    """A model of the workbench's training rows, on a set of features that changes."""

    features: list[Node]
    predicted: Array
    """For the training rows."""
    residuals: Residuals
    worth: dict[Node, float]
    """What each feature adds beyond noise, in units of log loss."""

    def __init__(self, bench: Workbench) -> None:
        self.bench, self.task = bench, bench.task
        self.rows = bench.task.rows.only().take(bench.train)
        self.fit(list(bench.originals))

    def fit(self, features: Sequence[Node]) -> None:
        raise NotImplementedError

    def ranked(self) -> list[Node]:
        return sorted(self.features, key=lambda node: -self.worth[node])

    def constructed(self) -> list[Node]:
        """The features that are not input columns, the best first."""
        return [node for node in self.ranked() if node not in self.bench.originals]

    def loss(self) -> float:
        return float(
            np.average(self.task.losses(self.predicted, self.rows), weights=self.rows.weights)
        )

    def totals(self, by_column: Array) -> dict[Node, float]:
        widths = [len(self.bench.fitter(node).labels) for node in self.features]
        sums = np.add.reduceat(by_column, np.cumsum(widths) - widths)
        return dict(zip(self.features, sums.tolist(), strict=True))
