"""Files as people save them give the same table, or a message."""

import zipfile
from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_equal

from prepkit_core.errors import PrepkitError
from prepkit_core.files import read_frame
from prepkit_core.table import Schema

CLEAN = "city,price,day\nPeña,1200.5,1970-01-14\nZürich,,1970-01-02\n"
EXPECTED = {"city": ["Peña", "Zürich"], "price": [1200.5, np.nan], "day": [13 * 86400, 86400]}


@pytest.fixture
def read(tmp_path):
    def read(content, name="data.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_frame(path, **options)

    return read


def typed(frame):
    return {name: values.tolist() for name, values in Schema.infer(frame)[1].columns.items()}


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n  \n"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace(",", " \t "),
        CLEAN.rstrip(),
        CLEAN + ",,\n",
        "Sales\n" + CLEAN,
        "Sales,,\n,,\n" + CLEAN,
        "Exported on Jan 5, 2024\n\n" + CLEAN,
        "sep=,\n" + CLEAN,
        CLEAN.replace("day\n", "day\n,EUR,-\n"),
        "city;price;day\nPeña;1.200,5 €;14.01.1970\nZürich;N/A;02.01.1970\n",
        'city, price, day\n"Peña" , "1,200.5", "Jan 14, 1970"\nZürich, ?, 2 Jan 1970\n',
    ],
)
def test_csv_spellings(read, content):
    assert_equal(typed(read(content)), EXPECTED)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_symbols_do_not_mislead_the_choice_of_encoding(read, encoding):
    assert list(read("°C,x1".encode(encoding))) == ["°C", "x1"]


def test_named_encoding(read):
    assert read("a\nŁódź\n".encode("cp1250"), encoding="cp1250")["a"][0] == "Łódź"


def test_glob_characters_are_just_a_name(read):
    read("a\n1\n", "x1.csv")
    assert typed(read("a\n2\n", "x[1]*.csv")) == {"a": [2]}


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("a\n1\n\n2\n\n", {"a": [1, np.nan, 2]}),
        ('a\n1\n""\n', {"a": [1, np.nan]}),
        ("a\n1,5\n2,5\n", {"a": [1.5, 2.5]}),
        ("a,b\n#1,'x\n#2,y'\n", {"a": ["#1", "#2"], "b": ["'x", "y'"]}),
        ('a,b\n"x\n\ny",5" nail\n', {"a": ["x\n\ny"], "b": ['5" nail']}),
        (",a\nx,y\n", {"Unnamed: 0": ["x"], "a": ["y"]}),
        (",,a\nx,y,z\n", {"Unnamed: 0": ["x"], "Unnamed: 1": ["y"], "a": ["z"]}),
        ("a,b\nAvia,1\nShell,2\nTotal,4\n", {"a": ["Avia", "Shell", "Total"], "b": [1, 2, 4]}),
        ("a,b\n1,1\n2,2\n3,3\n", {"a": [1, 2, 3], "b": [1, 2, 3]}),
        ("a,b\nx,-\ny,1\nz,2\n", {"a": ["x", "y", "z"], "b": [np.nan, 1, 2]}),
        ("0,1\n0,1\n", {"0": [0], "1": [1]}),
    ],
)
def test_no_row_is_lost(read, content, expected):
    assert_equal(typed(read(content)), expected)


@pytest.mark.parametrize("last", ["Total;;5,5", "Summe;66;5,5", ";66;"])
def test_a_row_of_totals_is_left_out(read, last):
    frame = read("name;n;x\n" + "".join(f"a;{n};0,5\n" for n in range(1, 12)) + last)
    assert typed(frame)["n"] == list(range(1, 12))
    assert frame.attrs["left_out"] == ["the row of totals at the end"]


def test_subtotal_rows_are_refused(read):
    rows = "East,1\nEast,2\nEast Total,3\nWest,4\nWest,6\nWest Total,10\nGrand Total,13\n"
    with pytest.raises(PrepkitError, match=r"'sales' adds up to twice.*subtotals"):
        read("region,sales\n" + rows)


def test_group_names_above_the_header_are_a_title(read):
    assert typed(read("Who,,,Result\na,b,c,d\nx,y,1,2\n")) == {
        "a": ["x"],
        "b": ["y"],
        "c": [1],
        "d": [2],
    }


def test_semicolons_put_a_lone_point_in_doubt(read):
    assert typed(read("a,b\n1.234,x\n"))["a"] == [1.234]
    assert typed(read("a;b\n1.234;0.5\n"))["a"] == [1.234]
    with pytest.raises(PrepkitError, match=r"'1\.234' is ambiguous"):
        typed(read("a;b\n1.234;x\n"))


def test_blank_rows_are_counted(read):
    assert read("a,b\n1,2\n,\n3,4\n\n").attrs["blank_rows"] == 1


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "a,b,c\n1,2,3\n4,5\n6,7,8\n", "row 3 has 2 cells but the header has 3"),
        ("a.csv", "a,b\n1,2\n4,5,6\n7,8,9\n1,1,1\n", "row 3 has 3 cells"),
        ("a.csv", "a,b\nc,d\ne,f,g\nh,i,j\nk,l,m\n", "row 3 has 3 cells"),
        ("a.csv", "a,b,c,d\n1,2\n3,4\n", "row 2 has 2 cells"),
        ("a.csv", 'a,b\n1,"x\n2,y\n', "line 2 is not closed"),
        ("a.csv", "a,b,a\n1,2,3\n", "Repeated column names: 'a'"),
        ("a.csv", "a,b\n1,2\na,b\n3,4\n", "header is repeated"),
        ("a.csv", "1.5,2\n3,4\n", "Add a row of column names"),
        ("a.csv", "", "empty"),
        ("a.csv", "\n \n", "empty"),
        ("a.csv", bytes(range(256)), "not text"),
        ("a.csv", "a\n" * 600 + "b\0", "line 601 holds a null"),
        ("a.csv.gz", "a,b\n", "gzip"),
        ("a.xlsx", "a,b\n", "zip"),
        ("a.xls", "a,b\n", "Save it as"),
        ("a.parquet", "a,b\n", "Parquet"),
        ("a.jsonl", '{"a": 1}\n{"a": \n', "line 2 is not valid JSON"),
        ("a.jsonl", "1\n", "not a JSON object"),
        ("a.arff", "@attribute a real\n@data\n1,2\n", "line 3"),
        ("a.arff", "@attribute a real\n@data\n{1 2}\n", "line 3"),
        ("a.arff", "@attribute a relational\n@data\n", "relational"),
    ],
)
def test_refusals(read, name, content, message):
    with pytest.raises(PrepkitError, match=f"Cannot read .*{name}: .*{message}"):
        read(content, name)


def test_missing_file(tmp_path):
    with pytest.raises(PrepkitError, match="No such file"):
        read_frame(tmp_path / "absent.csv")


def test_zip_must_hold_one_table(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.csv", CLEAN)
        archive.writestr("b.csv", CLEAN)
    with pytest.raises(PrepkitError, match="holds 2 files"):
        read_frame(tmp_path / "a.zip")


def test_arff_dense_and_sparse(read):
    frame = read(
        "% comment\n@RELATION r\n@attribute 'my size' REAL\n@attribute kind{2, 'b, c'}\n"
        "@attribute note string\n@attribute day date \"dd/MM/yyyy'T'HH\"\n@data\n"
        "1.5, 'b, c', 'it\\'s', 02/01/1970T01\n?,2,?,?\n{2 'x, y'}\n",
        "a.arff",
    )
    assert isinstance(frame["kind"].dtype, pd.CategoricalDtype)
    expected = {
        "my size": [1.5, np.nan, 0],
        "kind": ["b, c", "2", "2"],
        "note": ["it's", None, "x, y"],
        "day": [90_000, np.nan, np.nan],
    }
    assert_equal(typed(frame), expected)


@pytest.mark.parametrize(
    "content", ['{"a": 1, "b": {"c": "x"}}\n\n{"a": "2"}', '[{"a": 1, "b": {"c": "x"}}, {"a": 2}]']
)
def test_json(read, content):
    assert typed(read(content, "a.jsonl")) == {"a": [1, 2], "b.c": ["x", None]}


def test_workbook_with_notes_title_and_margins(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    for row in (
        ["Sales"],
        [],
        [None, "city", "price", "day"],
        [None, "Peña", 1200.5, datetime(1970, 1, 14)],
        [],
        [None, "Zürich", "#N/A", "1970-01-02"],
    ):
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    assert_equal(typed(read_frame(tmp_path / "a.xlsx")), EXPECTED)
    assert read_frame(tmp_path / "a.xlsx").attrs["left_out"] == ["the sheet 'Sheet'"]
    sheet["C4"] = "=1+1"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(PrepkitError, match="formulas have no values"):
        read_frame(tmp_path / "a.xlsx")


def test_parquet_folder_keeps_every_column(tmp_path):
    for year, columns in ((2023, {"a": [1]}), (2024, {"a": [2.5], "b": ["x"]})):
        (tmp_path / f"year={year}").mkdir()
        pd.DataFrame(columns, index=[9]).to_parquet(tmp_path / f"year={year}" / "part.parquet")
    (tmp_path / "_SUCCESS").touch()
    assert typed(read_frame(tmp_path)) == {"a": [1, 2.5], "year": [2023, 2024], "b": [None, "x"]}
