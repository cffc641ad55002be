"""Reading the column to predict."""

import numpy as np
import pandas as pd
import pytest

from prepkit_core.errors import PrepkitError
from prepkit_core.table import read_target


def test_rows_without_a_target_are_masked():
    target, present = read_target(pd.Series(["b", None, "a", "b"], index=[3, 2, 1, 0]))
    assert present.tolist() == [True, False, True, True]
    assert (target.values.tolist(), target.classes.tolist()) == ([1, 0, 1], ["a", "b"])
    assert target.take(slice(1)).n_classes == 2


@pytest.mark.parametrize("dtype", [bool, np.int8, np.float32, "U1"])
def test_classes_keep_their_dtype(dtype):
    assert read_target(np.array([1, 0]).astype(dtype))[0].classes.dtype == dtype


@pytest.mark.parametrize(
    ("y", "task"),
    [
        ([0.5, 1.5, 0.5], "classification"),
        ([1, 2, 3] * 3, "classification"),
        (pd.Categorical([1, 2, 3]), "classification"),
        (np.array([[0], [1]]), "classification"),
        ([1, 2, 3], "regression"),
        ([0.5, 1.5, 2.5] * 9, "regression"),
        (list(range(31)) * 9, "regression"),
    ],
)
def test_task_is_inferred(y, task):
    assert read_target(y)[0].task == task


def test_labels_in_memory_are_kept_exactly():
    assert read_target(["a", "A", " a", "NA"])[0].classes.tolist() == [" a", "A", "NA", "a"]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["yes", " Yes", "yes", "?", "None"], ["yes", "yes", "yes", "None"]),
        (["1", "1.0", "N/A", "2"], [1, 1, 2]),
        ([1, "1", "?", 2.0], [1, 1, 2]),
        (["TRUE", "", "false"], [True, False]),
        (["+", "-"], ["+", "-"]),
        (pd.Categorical(["10", "2", None, "3"]), [10, 2, 3]),
    ],
)
def test_classes_from_a_file(cells, expected):
    target, _ = read_target(pd.Series(cells), from_file=True)
    assert repr(target.classes[target.values].tolist()) == repr(expected)


def test_numbers_from_a_file():
    target, _ = read_target(pd.Series(["1,5", "1.000,25", "3"]), from_file=True)
    assert (target.values.tolist(), target.n_classes) == ([1.5, 1000.25, 3], 0)


@pytest.mark.parametrize(
    ("cells", "message"),
    [([*"123456", "x"], "'price'.*'x' is not a number"), ([*"123", "inf"], "infinity")],
)
def test_bad_number_in_a_file(cells, message):
    with pytest.raises(PrepkitError, match=message):
        read_target(pd.Series(cells, name="price"), from_file=True)


@pytest.mark.parametrize(
    ("y", "task", "message"),
    [
        ([None, np.nan], None, "every row is missing"),
        ([1.0, np.inf], None, "infinity"),
        (["a", "a"], None, "1 class"),
        (np.linspace(0, 1, 50), "classification", "^Unknown label type: continuous"),
        (np.arange(1001), "classification", "limit is 1,000"),
        (["a", "b"], "regression", "holds 'a'"),
        (np.eye(2), None, "one target column"),
        (pd.DataFrame(np.eye(2)), None, "one target column"),
        (["a", 1], None, "only text or only numbers"),
        (None, None, "y is None"),
        ([0, 1], "ranking", "not 'ranking'"),
    ],
)
def test_refusals(y, task, message):
    with pytest.raises(PrepkitError, match=message):
        read_target(y, task)


def test_standardizing_measures_on_the_given_rows_and_leaves_classes_alone():
    numbers, _ = read_target([1.0, 5.0, 11.0], "regression")
    scaled, shift, unit = numbers.standardized(np.array([0, 1]))
    assert (scaled.values.tolist(), shift, unit) == ([-1, 1, 4], 3, 2)
    classes, _ = read_target(["a", "b", "a"])
    assert classes.standardized() == (classes, 0, 1)
