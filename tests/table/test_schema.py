"""Containers, column matching and storage."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal, assert_equal

from prepkit_core.errors import PrepkitError
from prepkit_core.table import Schema, Table

DAY = 86_400.0
EXPECTED = {"size": [1.5, np.nan], "City": ["Rome", None], "day": [DAY, 2 * DAY]}


@pytest.fixture
def frame():
    days = pd.to_datetime(["1970-01-02", "1970-01-03"])
    return pd.DataFrame({"size": [1.5, None], "City": ["Rome", None], "day": days}, index=[7, 7])


def as_lists(table):
    return {name: values.tolist() for name, values in table.columns.items()}


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame,
        lambda frame: frame.astype("str"),
        lambda frame: frame.astype(object),
        lambda frame: frame.convert_dtypes(),
        lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
        lambda frame: frame.to_dict("list"),
        lambda frame: frame.to_dict("records"),
        pl.from_pandas,
    ],
)
def test_every_container_reads_the_same(frame, convert):
    schema, table = Schema.infer(convert(frame))
    assert table.kinds == {"size": "number", "City": "category", "day": "date"}
    for read in (table, schema.read(frame), Schema.infer(frame)[0].read(convert(frame))):
        assert_equal(as_lists(read), EXPECTED)


def test_columns_may_move_change_case_and_have_company(frame):
    new = frame.rename(columns={"City": " CITY "}).assign(extra=1).iloc[:, ::-1]
    assert_equal(as_lists(Schema.infer(frame)[0].read(new)), EXPECTED)


@pytest.mark.parametrize("n_rows", [0, 1])
def test_few_rows(frame, n_rows):
    table = Schema.infer(frame)[0].read(frame.iloc[:n_rows])
    assert table.n_rows == n_rows
    assert as_lists(table) == {name: values[:n_rows] for name, values in EXPECTED.items()}


def test_float32_label_is_the_same_in_a_single_row():
    frame = pd.DataFrame({"a": np.float32([0.1, 0.2])})
    schema, table = Schema.infer(frame, {"a": "category"})
    assert schema.read(frame.iloc[:1]).columns["a"][0] == table.columns["a"][0]


def test_only_needed_columns_must_be_present(frame):
    schema = Schema.infer(frame)[0]
    assert as_lists(schema.read({"size": "2"}, needed=["size"])) == {"size": [2.0]}
    with pytest.raises(PrepkitError, match="no column 'City', 'day'"):
        schema.read({"size": 2})


def test_a_column_never_stands_in_for_its_namesake():
    schema = Schema.infer({"a": [1], "A": [2]})[0]
    with pytest.raises(PrepkitError, match="no column 'a'"):
        schema.read({"A": 2}, needed=["a"])


def test_columns_may_be_empty_at_fit_or_later(frame):
    empty = pd.DataFrame(np.nan, index=range(2), columns=frame.columns)
    assert Schema.infer(frame)[0].read(empty).columns["City"].tolist() == [None, None]
    assert np.isnan(Schema.infer(empty)[0].read(frame).columns["City"]).all()


def test_arrays_go_by_position():
    schema, table = Schema.infer([[1, "a"], [2.5, "b"]])
    assert not schema.named
    assert as_lists(table) == {"x0": [1, 2.5], "x1": ["a", "b"]}
    assert as_lists(schema.read({"x1": "b", "x0": 3})) == {"x0": [3], "x1": ["b"]}
    with pytest.raises(PrepkitError, match=r"X has 3 features, but .* expecting 2"):
        schema.read(np.ones((1, 3)))


def test_floats_are_shared_and_never_changed():
    data = np.array([[1.0, np.inf], [2.0, 3.0]])
    columns = Schema.infer(data)[1].columns
    assert np.shares_memory(columns["x0"], data)
    assert_array_equal(columns["x1"], [np.nan, 3])
    assert data[0, 1] == np.inf


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (pd.DataFrame([[1, 2, 3]], columns=[1, "1", "b"]), "Repeated column names: '1'"),
        (np.empty((0, 2)), "no rows"),
        (np.empty((2, 0)), "no columns"),
        (scipy.sparse.csr_array(np.eye(2)), "sparse"),
        (np.eye(2) * 1j, "Complex data not supported"),
        ([[1j], [2j]], "Complex data not supported"),
        (np.ones(3), "Reshape your data"),
        ([[1, 2], [3]], "equal length"),
        ({"a": [1], "b": [1, 2]}, "equal length"),
        (np.ones((1, 20_001)), "limit is 20,000"),
    ],
)
def test_refusals(data, message):
    with pytest.raises(PrepkitError, match=message):
        Schema.infer(data)


def test_json_round_trip(frame):
    schema = Schema.infer(frame.assign(price=["1.000,5", "2"]), {"DAY": "date:%d.%m.%Y"})[0]
    assert Schema.from_json(json.loads(json.dumps(schema.to_json()))) == schema


@pytest.mark.parametrize(
    "columns",
    [
        None,
        [1],
        [{"name": "a"}],
        [{"name": "a", "kind": "text"}],
        [{"name": "a", "kind": "number", "decimal": ";"}],
        [{"name": "a", "kind": "category", "labels": "abc"}],
        [{"name": "a", "kind": "number", "other": 1}],
        [{"name": "a", "kind": "number"}] * 2,
    ],
)
def test_junk_json_is_refused(columns):
    with pytest.raises(PrepkitError, match="not valid"):
        Schema.from_json({"named": True, "columns": columns})


def test_take_counts_rows_even_without_columns(frame):
    assert as_lists(Schema.infer(frame)[1].take(np.array([0, 0])))["City"] == ["Rome", "Rome"]
    assert Table({}, {}, 5).take(slice(1, 3)).n_rows == 2


def test_a_view_reads_as_a_copy_does():
    table = Table({"x": np.arange(10.0)}, {"x": "number"}, 10)
    view = table.view(np.array([1, 4, 5, 9]))
    assert (view.n_rows, list(view.columns), "y" in view.columns) == (4, ["x"], False)
    assert_array_equal(view.columns["x"], [1, 4, 5, 9])
    assert_array_equal(view.take(slice(1, 3)).columns["x"], [4, 5])
    assert_array_equal(view.view(np.array([3, 0])).take(np.array([0])).columns["x"], [9])
