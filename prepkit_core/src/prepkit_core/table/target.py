"""The column to predict, as class codes or numbers."""

from collections import Counter
from collections.abc import Collection
from typing import Any, Literal

import attrs
import numpy as np
import pandas as pd

from prepkit_core.arrays import spread
from prepkit_core.errors import PrepkitError
from prepkit_core.table.cells import Cells, factorize, is_missing_value, map_cells, narrow
from prepkit_core.table.conventions import conventions_of
from prepkit_core.table.inference import infer_specs
from prepkit_core.table.labels import label_of
from prepkit_core.table.names import fold_case, listing
from prepkit_core.table.numbers import native_numbers, number_readings
from prepkit_core.table.source import as_cells

MAX_CLASSES = 1_000
MAX_NUMERIC_CLASSES = 30


@attrs.frozen(eq=False)
class Target:
    """int64 codes into the sorted `classes`, or float64 values where `classes` is None."""

    values: np.ndarray
    classes: np.ndarray | None

    @property
    def n_classes(self) -> int:
        """The number of classes; 0 for regression."""
        return 0 if self.classes is None else len(self.classes)

    @property
    def task(self) -> Literal["classification", "regression"]:
        """What kind of prediction this target asks for."""
        return "regression" if self.classes is None else "classification"

    def take(self, rows: np.ndarray | slice) -> Target:
        """Select rows by position. The class list stays whole."""
        return Target(self.values[rows], self.classes)

    def standardized(
        self, rows: np.ndarray | slice = slice(None), weights: np.ndarray | None = None
    ) -> tuple[Target, float, float]:
        """Numbers less the mean of `rows`, over their deviation; then those two. Classes stay."""
        if self.classes is not None:
            return self, 0.0, 1.0
        shift = np.average(self.values[rows], weights=weights)
        unit = spread(self.values[rows].std(), shift)
        return Target((self.values - shift) / unit, None), float(shift), float(unit)


def read_target(
    y: Any, task: str | None = None, *, from_file: bool = False
) -> tuple[Target, np.ndarray]:
    """Read the rows that have a target, and give the boolean mask of those rows.

    The task is inferred unless given. Labels are kept exactly, unless they come `from_file`.
    """
    if task not in (None, "classification", "regression"):
        raise PrepkitError(f"The task must be classification or regression, not {task!r}.")
    name = str(getattr(y, "name", None) or "target")
    cells = _one_column(y)
    categorical = isinstance(cells.dtype, pd.CategoricalDtype)
    if from_file and cells.dtype.kind in "OU":
        cells = narrow(np.asarray(cells) if categorical else cells)
        cells = _parse_text(name, cells, task, conventions_of(y))
    present = ~np.asarray(pd.isna(cells))
    if not present.any():
        raise PrepkitError("The target has no values: every row is missing.")
    labels = np.asarray(cells[present])
    if labels.dtype.kind in "Oc" and (narrowed := narrow(labels)).dtype.kind in "biuf":
        labels = np.asarray(narrowed)
    numbers = _as_numbers(labels)
    if numbers is not None and np.isinf(numbers).any():
        raise PrepkitError("The target contains infinity. Correct those rows or leave them blank.")
    if task is None:
        is_class = numbers is None or categorical or _looks_like_classes(numbers)
        task = "classification" if is_class else "regression"
    if task == "classification":
        return _classes(labels, None if categorical else numbers), present
    if numbers is None:
        example = next((label for label in labels.tolist() if not number_readings(label)), None)
        raise PrepkitError(
            f"Regression needs a numeric target, but it holds {example or labels[0]!r}."
            " Convert it to numbers, or use classification (--task classification)."
        )
    return Target(numbers, None), present


def _one_column(y: Any) -> Cells:
    if y is None:
        raise PrepkitError("Fitting requires y to be passed, but the target y is None.")
    if isinstance(y, pd.DataFrame) and y.shape[1] == 1:
        y = y.iloc[:, 0]
    cells = np.asarray(y, dtype=object) if isinstance(y, list | tuple) else as_cells(y)
    if cells.shape[1:] == (1,):
        cells = np.asarray(cells)[:, 0]
    if cells.ndim != 1:
        raise PrepkitError(f"y should be a 1d array: one target column, not shape {cells.shape}.")
    return cells


def _parse_text(name: str, cells: Cells, task: str | None, conventions: Collection[str]) -> Cells:
    """Numbers where a column of these cells would be numbers; otherwise tidy labels."""
    try:
        types = {name: "number"} if task == "regression" else {}
        (spec,) = infer_specs({name: cells}, types, conventions)
        if spec.kind == "number":
            numbers = spec.read(cells)
            # A feature's infinity is a missing cell; a target's must not cost its row unseen.
            gaps = np.isnan(numbers)
            if not all(map(is_missing_value, factorize(cells[gaps])[1])):
                return np.where(gaps, np.inf, numbers)
            return _natural_type(numbers, cells)
    except PrepkitError as error:
        if task != "classification":
            # The advice about --type is for features.
            cause = str(error).partition(", or use ")[0]
            raise PrepkitError(f"{cause}, or use --task classification.") from error
    labels = map_cells(cells, _class_label, object)
    counts = Counter(filter(None, labels))
    # The commonest spelling names the class.
    ranked = sorted(counts, key=lambda label: (counts[label], label))
    spelling = {fold_case(label): label for label in ranked}
    merged = {label: spelling[fold_case(label)] for label in counts}
    return np.array(list(map(merged.get, labels)), dtype=object)


def _class_label(cell: object) -> str | None:
    label = label_of(cell, verbatim=True)
    # "None" is a common class, and a row without a target would be left out of the fit.
    return label if label == "None" else label_of(cell)


def _natural_type(numbers: np.ndarray, cells: Cells) -> Cells:
    """Booleans or integers where the cells were, so that predictions are spelled as they were."""
    present = ~np.isnan(numbers)
    known = numbers[present]
    if np.isin(known, (0, 1)).all() and label_of(cells[present.argmax()]) in ("True", "False"):
        return pd.array(numbers, dtype="boolean")
    whole = (known % 1 == 0).all() and (np.abs(known) < 2**53).all()
    return pd.array(numbers, dtype="Int64") if whole else numbers


def _as_numbers(labels: np.ndarray) -> np.ndarray | None:
    if labels.dtype != object:
        return native_numbers(labels)
    if all(not isinstance(label, str) and number_readings(label) for label in labels):
        return np.array([number_readings(label)["."] for label in labels])
    return None


def _looks_like_classes(numbers: np.ndarray) -> bool:
    distinct = np.unique(numbers)
    repeated = len(distinct) <= min(MAX_NUMERIC_CLASSES, len(numbers) // 3)
    return len(distinct) <= 2 or (repeated and bool((distinct % 1 == 0).all()))


def _classes(labels: np.ndarray, numbers: np.ndarray | None) -> Target:
    try:
        codes, classes = pd.factorize(labels)
        order = np.argsort(classes)
    except (TypeError, ValueError, OverflowError) as error:
        types = listing(sorted({type(label).__name__ for label in labels}))
        raise PrepkitError(
            f"Unknown label type: the target holds {types}. Use only text or only numbers."
        ) from error
    if len(classes) == 1:
        raise PrepkitError(
            f"The target has only 1 class, {classes.tolist()[0]!r}, so there is nothing to learn."
        )
    many = len(classes) > max(2, min(MAX_NUMERIC_CLASSES, len(labels) // 3))
    if numbers is not None and many and (numbers % 1 != 0).any():
        raise PrepkitError(
            f"Unknown label type: continuous. The target has {len(classes):,} different values,"
            " some with fractions. Use regression (--task regression)."
        )
    if len(classes) > MAX_CLASSES:
        raise PrepkitError(
            f"The target has {len(classes):,} classes, and the limit is {MAX_CLASSES:,}. Check that"
            " it is the right column, merge rare classes, or use --task regression."
        )
    return Target(np.argsort(order).astype(np.int64)[codes], classes[order].astype(labels.dtype))
