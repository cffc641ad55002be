"""The user's data for one run: typed, labelled, and with its weights, groups and times."""

from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np
import pandas as pd

from prepkit_core.arrays import Array, dense
from prepkit_core.errors import PrepkitError
from prepkit_core.frames import is_dask
from prepkit_core.partitions import sample_partitions
from prepkit_core.recipe.graph import Graph
from prepkit_core.rows import Rows, Split
from prepkit_core.sampling import sample_note
from prepkit_core.search import splits as splitting
from prepkit_core.table import Schema, Table, Target, read_target


@attrs.frozen(eq=False, kw_only=True)
class Problem:
    """The user's data, typed. Rows without a target or a weight are left out of `rows`."""

    schema: Schema
    table: Table
    rows: Rows
    used: Array
    """Where `rows` stand in `table`."""
    splits: list[Split] | None = None
    """The user's own, as positions in `rows`."""
    validation: Rows | None = None
    interchangeable: bool = False
    target_name: str = ""
    notes: list[str] = attrs.Factory(list)

    @classmethod
    def of(
        cls,
        data: Any,
        y: Any,
        *,
        task: str | None = None,
        types: Mapping[str, str] | None = None,
        weights: Any = None,
        groups: Any = None,
        times: Any = None,
        cv: Any = None,
        from_file: bool = False,
        seed: int = 0,
    ) -> Problem:
        notes = []
        if is_dask(data):
            given = {"y": y, "sample_weight": weights, "groups": groups, "times": times}
            data, drawn, total = sample_partitions(data, given, task, seed)
            y, weights, groups, times = map(drawn.get, given)
            if len(data) < total:
                if not (splitting.is_automatic(cv) or hasattr(cv, "split")):
                    raise PrepkitError("cv cannot list rows, since only a sample of them is used.")
                notes.append(sample_note(len(data), total))
        schema, table = Schema.infer(data, types)
        target, labelled = read_target(y, task, from_file=from_file)
        count = table.n_rows
        if len(labelled) != count:
            raise PrepkitError(
                f"X has {count} rows and y has {len(labelled)}: inconsistent numbers of samples."
            )
        if times is None and type(cv).__name__ == "TimeSeriesSplit":
            times = np.arange(count)
        extras = [_weights(weights, count), _group_codes(groups, count), _times(times, count)]
        values = np.zeros(count, target.values.dtype)
        values[labelled] = target.values
        used = np.flatnonzero(labelled if extras[0] is None else labelled & (extras[0] > 0))
        rows = Rows(table, Target(values, target.classes), *extras)
        splits = None
        if not splitting.is_automatic(cv):
            splits = splitting.restricted(splitting.explicit_splits(cv, values, extras[1]), used)
        if len(used) < count:
            rows = _with_present_classes(rows.take(used))
        if missing := int((~labelled).sum()):
            notes.append(f"{missing:,} rows have no target and were left out.")
        return cls(
            schema=schema,
            table=table,
            rows=rows,
            used=used,
            splits=splits,
            interchangeable=groups is None and times is None and splitting.is_random(cv),
            target_name=str(getattr(y, "name", None) or ""),
            notes=notes,
        )

    def only_rows(self, index: Array) -> Problem:
        """These positions of `rows` with no trace of the others, to be split automatically."""
        rows = self.rows.take(index)
        return attrs.evolve(
            self, table=rows.table, rows=rows, used=np.arange(len(rows)), splits=None
        )

    def on_all_rows(self, graph: Graph, features: Array) -> Array:
        """The features of the fitted rows, with those of the rows that were left out."""
        if len(self.used) == self.table.n_rows:
            return dense(features)
        everything = graph.matrix(self.table)
        everything[self.used] = dense(features)
        return everything

    def validated_by(self, data: Any, y: Any) -> Problem:
        """With the user's own validation rows, which the end model is never trained on."""
        table, classes = self.schema.read(data), self.rows.target.classes
        labels = np.asarray(y).ravel()
        if len(labels) != table.n_rows or not len(labels) or pd.isna(labels).any():
            raise PrepkitError("y_val must hold one value for each row of X_val.")
        if classes is None:
            values = read_target(y, "regression")[0].values
        else:
            values = pd.Index(classes).get_indexer(labels)
        known = np.arange(len(values)) if classes is None else np.flatnonzero(values >= 0)
        if not len(known):
            raise PrepkitError("y_val has none of the classes of y.")
        validation = Rows(table, Target(values, classes)).take(known)
        return attrs.evolve(self, validation=validation, interchangeable=False)


def _one_per_row(what: str, values: Any, count: int) -> Array:
    array = np.asarray(values)
    if array.shape != (count,):
        raise PrepkitError(
            f"{what} must hold one value for each of the {count} rows, not {array.shape}."
        )
    return array


def _weights(weights: Any, count: int) -> Array | None:
    if weights is None:
        return None
    array = _one_per_row("sample_weight", weights, count).astype(float)
    if not np.isfinite(array).all() or (array < 0).any():
        raise PrepkitError("sample_weight must be finite and not negative.")
    if not array.any():
        raise PrepkitError("Sample weights must contain at least one non-zero number.")
    return array


def _group_codes(groups: Any, count: int) -> Array | None:
    if groups is None:
        return None
    codes: Array = pd.factorize(_one_per_row("groups", groups, count), use_na_sentinel=False)[0]
    return codes


def _times(times: Any, count: int) -> Array | None:
    if times is None:
        return None
    _one_per_row("times", times, count)
    table = Schema.infer(pd.DataFrame({"time": pd.Series(times).array}))[1]
    if table.kinds["time"] == "category" or np.isnan(table.columns["time"]).any():
        raise PrepkitError("Times must be dates or numbers, with none missing.")
    return table.columns["time"]


def _with_present_classes(rows: Rows) -> Rows:
    if not len(rows):
        raise PrepkitError("No row has both a target and a weight above zero.")
    if rows.target.classes is None:
        return rows
    target, _ = read_target(rows.target.classes[rows.target.values], "classification")
    return attrs.evolve(rows, target=target)
