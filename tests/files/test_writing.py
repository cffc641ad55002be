"""Outputs read back exactly, and never damage other files."""

import csv
import errno

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_equal

from prepkit_core.errors import PrepkitError
from prepkit_core.files import atomic_path, read_frame, refuse_overwrite, write_frame
from prepkit_core.table import Schema

COMPRESSED = [f"csv.{ending}" for ending in ("gz", "bz2", "xz", "zip", "zst")]


@pytest.mark.parametrize("extension", ["csv", "tsv", "parquet", "jsonl", "xlsx", *COMPRESSED])
@pytest.mark.parametrize("width", [1, 4])
def test_round_trip(tmp_path, extension, width):
    frame = pd.DataFrame(
        {
            "x": [0.1 + 0.2, -1e-300, np.nan],
            "=a, b": ['=1+1 "é"', "'@x\ny", None],
            "flag": [True, False, None],
            "day": pd.to_datetime(["2024-01-31 10:00", "1960-01-01 00:00", None], utc=True),
        }
    ).iloc[:, :width]
    write_frame(frame, tmp_path / f"a.{extension}")
    written = Schema.infer(read_frame(tmp_path / f"a.{extension}"))[1]
    assert_equal(written.columns, Schema.infer(frame)[1].columns)


def test_text_is_never_a_formula(tmp_path):
    frame = pd.DataFrame({"=h": ["=1+1", "-1", "-a", "@b"], "n": [-2.5, 1, 2, 3]})
    write_frame(frame, tmp_path / "a.csv")
    rows = list(csv.reader((tmp_path / "a.csv").read_text().splitlines()))
    assert rows == [["'=h", "n"], ["'=1+1", "-2.5"], ["-1", "1"], ["'-a", "2"], ["'@b", "3"]]
    write_frame(frame, tmp_path / "a.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "a.xlsx").active["A"]
    assert [(cell.value, cell.data_type) for cell in cells[:2]] == [("=h", "s"), ("=1+1", "s")]


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.text("a1é'\"=-+@,;|\t\r\n ", min_size=1, max_size=6), min_size=1, max_size=4),
    st.sampled_from(["a.csv", "a.tsv"]),
    st.integers(1, 2),
)
def test_any_text_reads_back(tmp_path_factory, cells, name, width):
    path = tmp_path_factory.getbasetemp() / name
    frame = pd.DataFrame({"first": cells, "second": cells[::-1]}).iloc[:, :width]
    write_frame(frame, path)
    assert read_frame(path).to_dict("list") == frame.to_dict("list")


def test_unknown_extension(tmp_path):
    with pytest.raises(PrepkitError, match="end its name in"):
        write_frame(pd.DataFrame({"a": [1]}), tmp_path / "a.doc")


def test_failed_write_keeps_the_earlier_file(tmp_path):
    path = tmp_path / "a"
    path.write_text("old")
    with pytest.raises(PrepkitError, match="No space"), atomic_path(path) as temporary:
        temporary.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_written_file_has_normal_permissions(tmp_path):
    (tmp_path / "plain").touch()
    with atomic_path(tmp_path / "a") as temporary:
        temporary.write_text("new")
    assert (tmp_path / "a").stat().st_mode == (tmp_path / "plain").stat().st_mode


@pytest.mark.parametrize(
    ("outputs", "message"),
    [
        (["in.csv"], "is the input"),
        (["soft"], "is the input"),
        (["hard"], "is the input"),
        (["parts/new"], "is inside the input"),
        (["new", "parts/../new"], "named twice"),
        (["absent/new"], "does not exist"),
        (["."], "is a folder"),
    ],
)
def test_refuse_overwrite(tmp_path, outputs, message):
    inputs = [tmp_path / "in.csv", tmp_path / "parts"]
    inputs[0].touch()
    inputs[1].mkdir()
    (tmp_path / "soft").symlink_to(inputs[0])
    (tmp_path / "hard").hardlink_to(inputs[0])
    refuse_overwrite([tmp_path / "new"], inputs)
    with pytest.raises(PrepkitError, match=message):
        refuse_overwrite([tmp_path / name for name in outputs], inputs)
