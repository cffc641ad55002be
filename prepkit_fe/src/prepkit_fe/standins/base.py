"""What every stand-in offers."""

import math
from collections.abc import Sequence

import numpy as np

from prepkit_core import Array, Node, Operator, Rows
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

    checks = False
    """Whether `checked_loss` is of other rows than it trains on."""

    def __init__(self, bench: Workbench, features: Sequence[Node] | None = None) -> None:
        self.luck: dict[Node, float] = {}
        """For a feature that was the best of many, what that alone would gain on noise."""
        self.bench, self.task = bench, bench.task
        self.rows = bench.task.rows.only().take(bench.train)
        self.fit(features or list(bench.originals))

    def fit(self, features: Sequence[Node]) -> None:
        raise NotImplementedError

    def ranked(self) -> list[Node]:
        return sorted(self.features, key=lambda node: -self.worth[node])

    def constructed(self) -> list[Node]:
        """The features that are not input columns or their variants, the best first."""
        return [node for node in self.ranked() if self.bench.is_made(node)]

    def shaped(self, most: int) -> dict[Node, Node]:
        """Features after the curves that it learned for them, and the features themselves."""
        return {}

    def worth_trying(self, operators: Sequence[Operator]) -> list[Operator]:
        return list(operators)

    def has_signal(self, least: float = 3.0) -> bool:
        """Whether the features explain more than the best of as many useless ones would."""
        luck = math.log(len(self.bench.operands))
        return sum(max(worth - luck, 0) for worth in self.worth.values()) > least

    def checked_loss(self) -> float:
        return self.loss()

    def loss(self) -> float:
        return self.mean_loss(self.predicted, self.rows)

    def mean_loss(self, predicted: Array, rows: Rows) -> float:
        return float(np.average(self.task.losses(predicted, rows), weights=rows.weights))

    def totals(self, by_column: Array) -> dict[Node, float]:
        widths = [len(self.bench.fitter(node).labels) for node in self.features]
        sums = np.add.reduceat(by_column, np.cumsum(widths) - widths)
        return dict(zip(self.features, sums.tolist(), strict=True))
