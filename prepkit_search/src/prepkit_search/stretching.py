"""Columns stretched where the target changes, and scaled by how much they matter."""

import itertools

import numpy as np

from prepkit_core import CURVE, Array, Node, Plan, Task, unique_name, weighted_sum
from prepkit_search.importance import Profile, bends, profiles

# A column of less than this share of the mean relevance keeps one output.
BRANCHING_RELEVANCE = 0.3
LEAST_RELEVANCE = 0.01
# A column at less than this share of the largest scale is left out.
LEAST_SCALE = 0.02
LINE_DEVIATIONS = 4

Knots = tuple[Array, Array]
Curves = dict[str, list[Knots]]
"""The outputs of the columns that are bent. The other columns are only scaled."""


class Stretching:
    """Learned from one split's training rows, so that its validation rows can judge the result."""

    def __init__(self, task: Task, plan: Plan, split: int) -> None:
        self.training = task.training(task.splits[split][0])
        self.profiles = profiles(task, plan, split)
        gains = np.array([profile.gains.sum() for profile in self.profiles.values()])
        self.relevance: Array = gains * len(gains) + LEAST_RELEVANCE

    def for_layers(self, branches: int) -> Plan:
        """Ramps beside the column itself, which keeps sums of columns easy to learn."""
        curves = self._curves(max(branches - 1, 1), with_line=branches > 1)
        return self._plan(curves, self.relevance**0.25)

    def for_distances(self, branches: int) -> Plan:
        """Ramps, or with no branches the straight columns, at the scales that a stand-in learns."""
        from prepkit_search.engine.neighbours import distance_scales

        curves = self._curves(branches, with_line=not branches)
        blocks = [
            np.hstack([np.interp(profile.values, *knots) for knots in curves[name]])
            if name in curves
            else profile.values
            for name, profile in self.profiles.items()
        ]
        return self._plan(curves, distance_scales(blocks, self.relevance**0.5, self.training))

    def _curves(self, ramps: int, with_line: bool) -> Curves:
        curves: Curves = {}
        for (name, profile), relevance in zip(self.profiles.items(), self.relevance, strict=True):
            if bends(profile.values):
                matters = relevance > BRANCHING_RELEVANCE
                curves[name] = _ramps(profile, ramps if matters else min(ramps, 1))
                if with_line and (matters or not ramps):
                    curves[name].insert(0, _line(profile.values))
        return curves

    def _plan(self, curves: Curves, scales: Array) -> Plan:
        scales = scales / np.sqrt(np.mean(scales**2))
        plan: Plan = {}
        for (name, profile), scale in zip(self.profiles.items(), scales, strict=True):
            if scale < LEAST_SCALE * scales.max():
                continue
            first, *others = _outputs(profile.node, curves.get(name), float(f"{scale:.2g}"))
            plan[name] = first
            for node in others:
                plan[unique_name(name, plan, self.profiles)] = node
        return plan


def _outputs(node: Node, curves: list[Knots] | None, scale: float) -> list[Node]:
    if curves is None:
        return [weighted_sum([(scale, node)])]
    return [node.then(CURVE, x=x.tolist(), y=(scale * y).round(5).tolist()) for x, y in curves]


def _ramps(profile: Profile, count: int) -> list[Knots]:
    """The stretched column in pieces of about equal rise, with a variance of 1 between them."""
    x, y = profile.stretch()
    cuts = np.unique(np.abs(y - np.linspace(0, 1, count + 1)[:, None]).argmin(axis=1))
    ramps, variance = [], 0.0
    for start, end in itertools.pairwise(cuts):
        along, rise = x[start : end + 1], y[start : end + 1] / np.sqrt(y[end] - y[start])
        heights = np.interp(profile.values, along, rise)
        ramps.append((along, rise - heights.mean()))
        variance += heights.var()
    return [(along, rise / max(variance**0.5, 0.05)) for along, rise in ramps]


def _line(values: Array) -> Knots:
    """The column, scaled by its bulk and level far outside it."""
    unit = values.clip(*np.quantile(values, [0.01, 0.99])).std()
    ends = np.array([-LINE_DEVIATIONS, LINE_DEVIATIONS], float)
    # Where nearly all values are equal, the bulk has no width.
    return np.median(values) + ends * (unit if unit > 1e-9 * values.std() else values.std()), ends
