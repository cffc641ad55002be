"""Expand, then select, after the Data Science Machine (Kanter and Veeramachaneni, 2015)."""

import warnings

import attrs
import numpy as np
from sklearn.feature_selection import f_classif, f_regression

from benchmarks.rivals.expanding import Expanding, applied
from prepkit_core import Found, Node, Task
from prepkit_fe.workbench import Workbench

BLOCK = 500


@attrs.frozen(kw_only=True)
class BruteForce(Expanding):
    """Every operator on every input column or pair. An F-test keeps twice as many as came in."""

    def search(self, task: Task) -> Found:
        bench = Workbench(task)
        made = [node for op in self.operators(task) for node in applied(op, bench.operands)]
        field = [*bench.operands, *made]
        scores = [
            score
            for start in range(0, len(field), BLOCK)
            for score in _f_scores(bench, field[start : start + BLOCK])
        ]
        best = np.argsort(-np.array(scores), kind="stable")[: 2 * len(bench.originals)]
        return Found(bench.plan([field[place] for place in best]), raw=True)


def _f_scores(bench: Workbench, features: list[Node]) -> list[float]:
    matrix = np.column_stack([bench.values(node) for node in features])
    bench.release([])
    target = bench.task.rows.target.take(bench.train)
    with warnings.catch_warnings(action="ignore"):  # Of constant features, which score 0.
        scores, _ = (f_classif if target.n_classes else f_regression)(matrix, target.values)
    return list(np.where(np.ptp(matrix, axis=0) > 0, np.nan_to_num(scores), 0))
