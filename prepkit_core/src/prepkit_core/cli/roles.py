"""The part that each column of a file plays in a fit."""

from collections.abc import Iterable, Sequence

import attrs
import numpy as np
import pandas as pd

from prepkit_core.arrays import Array
from prepkit_core.cli.columns import declarations, find_column
from prepkit_core.errors import PrepkitError
from prepkit_core.search.problem import Problem
from prepkit_core.table import Schema, read_target


@attrs.frozen(kw_only=True)
class Roles:
    """Columns as the header spells them."""

    target: str
    group: str | None
    time: str | None
    weight: str | None
    dropped: Sequence[str]
    types: dict[str, str]

    @classmethod
    def named(
        cls,
        frame: pd.DataFrame,
        *,
        target: str,
        group: str | None,
        time: str | None,
        weight: str | None,
        drop: Iterable[str],
        types: Iterable[str],
    ) -> Roles:
        def optional(name: str | None, option: str) -> str | None:
            return None if name is None else find_column(frame, name, option)

        return cls(
            target=find_column(frame, target, "--target"),
            group=optional(group, "--group"),
            time=optional(time, "--time"),
            weight=optional(weight, "--weight"),
            dropped=[find_column(frame, name, "--drop") for name in drop],
            types=declarations(frame, types),
        )

    def __attrs_post_init__(self) -> None:
        if self.target in (self.group, self.time, self.weight, *self.dropped):
            raise PrepkitError(
                f"{self.target!r} is the target, so --drop, --group, --time and --weight cannot"
                " name it."
            )
        if self.target in self.types:
            raise PrepkitError(f"{self.target!r} is the target: use --task for it, not --type.")

    def problem(self, frame: pd.DataFrame, task: str | None) -> Problem:
        others = {self.target, self.group, self.weight, *self.dropped}
        features = [name for name in frame.columns if name not in others]
        if not features:
            raise PrepkitError(f"No column is left to predict {self.target!r} from.")
        return Problem.of(
            frame[features],
            frame[self.target],
            task=task,
            types={name: kind for name, kind in self.types.items() if name not in others},
            weights=None if self.weight is None else self._weights(frame, self.weight),
            groups=None if self.group is None else _read(frame, self.group, "category"),
            times=None if self.time is None else self._times(frame, self.time),
            from_file=True,
        )

    def validated(self, problem: Problem, frame: pd.DataFrame, other: pd.DataFrame) -> Problem:
        """The problem of `frame`, with the labelled rows of `other` as its validation set."""
        own, count = problem.rows.target, len(problem.used)
        answers = other[find_column(other, self.target, "--validation target")]
        # Read as one column, so that a class matches however each file spells it.
        cells = pd.concat([frame[self.target].iloc[problem.used], answers], ignore_index=True)
        cells.attrs = frame.attrs
        joint, labelled = read_target(cells, own.task, from_file=True)
        rows, values = np.flatnonzero(labelled[count:]), joint.values[count:]
        if own.classes is not None:
            codes = np.full(joint.n_classes, -1)
            codes[joint.values[:count]] = own.values
            known = codes[values] >= 0
            rows, values = rows[known], own.classes[codes[values[known]]]
        if not len(rows):
            raise PrepkitError(f"No row of --validation has a usable {self.target!r}.")
        return problem.validated_by(other.iloc[rows], values)

    def _weights(self, frame: pd.DataFrame, name: str) -> Array:
        weights = _read(frame, name, self.types.get(name))
        if weights.dtype == object or not (weights >= 0).all():
            raise PrepkitError(
                f"The --weight column {name!r} needs a number from 0 up in every row."
            )
        return weights

    def _times(self, frame: pd.DataFrame, name: str) -> Array:
        times = _read(frame, name, self.types.get(name))
        if times.dtype == object or np.isnan(times).any():
            raise PrepkitError(f"The --time column {name!r} needs a date or number in every row.")
        return times


def _read(frame: pd.DataFrame, name: str, kind: str | None) -> Array:
    return Schema.infer(frame[[name]], None if kind is None else {name: kind})[1].columns[name]
