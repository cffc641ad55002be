"""Which columns of a wide table get a search of their own."""

import numpy as np

from prepkit_core import Plan, Task, outcomes

SAMPLE_ROWS = 10_000
WAVES = 6


def strongest(task: Task, columns: Plan, most: int, split: int = 0) -> Plan:
    """The single numbers along which a split's training targets change most, in their order."""
    if len(columns) <= most:
        return columns
    # Shuffled, or tied values would keep the order of a table that is sorted by its target.
    rows = np.random.default_rng(task.seed).permutation(task.splits[split][0])[:SAMPLE_ROWS]
    known = task.rows.only().take(rows)
    aims = outcomes(known.target)
    aims = aims - np.average(aims, axis=1, weights=known.weights, keepdims=True)
    aims = aims if known.weights is None else aims * known.weights
    # Slow waves along the ranks count for more than fast ones.
    speeds = np.arange(1, WAVES + 1)
    waves = np.cos(np.pi * np.outer(np.arange(len(rows)) + 0.5, speeds) / len(rows)) / speeds**0.5

    def strength(name: str) -> float:
        order = np.argsort(task.fitter(split).column(columns[name])[rows], kind="stable")
        return float(np.linalg.norm(aims[:, order] @ waves))

    chosen = set(sorted(columns, key=strength, reverse=True)[:most])
    return {name: node for name, node in columns.items() if name in chosen}
