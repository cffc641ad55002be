"""A file's batches add up to its table, wherever their edges fall."""

import csv
import io
import os
import threading

import pandas as pd
import pytest

from prepkit_core.errors import PrepkitError
from prepkit_core.files import TableFile, batches, read_frame

pytestmark = pytest.mark.usefixtures("small_batches")
ROWS = "".join(f"r{n},{n}\n" for n in range(1, 1_001))


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "data.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        assert len(list(TableFile(path).scan())) > 1
        return read_frame(path)

    return read


@pytest.mark.parametrize("cells", [7, 8, 30])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_quoted_line_breaks_survive_any_edge(read, monkeypatch, cells, end):
    monkeypatch.setattr(batches, "BATCH_CELLS", cells)
    notes = [f"a{end}{end}b", f'say "x,"{end}', "plain", f'"{end}"', ","]
    rows = [[str(n), notes[n % 5]] for n in range(70)]
    text = io.StringIO(newline="")
    csv.writer(text, lineterminator=end).writerows([["n", "note"], *rows])
    text.write(f'70,5" nail{end}' * 30)
    assert read(text.getvalue()).to_numpy().tolist() == rows + [["70", '5" nail']] * 30


def test_margins_are_left_out_once(read):
    frame = read(f"Sales\n\nname,n\n,kg\n{ROWS}" + ",\n" * 3_000 + f"{ROWS}Total,1001000\n\n")
    assert frame["n"].astype(int).tolist() == [*range(1, 1_001)] * 2
    assert frame.attrs["blank_rows"] == 3_000
    assert len(frame.attrs["left_out"]) == 2


def test_a_last_row_that_is_not_the_whole_sum_stays(read):
    assert len(read(f"name,n\n{ROWS}Total,400000\n")) == 1_001


def test_a_lone_column_keeps_its_gaps(read):
    frame = read("n\n1\n" + "\n" * 6_000 + "2\n" + "3\n" * 3_000 + "\n" * 3_000)
    assert frame["n"].isna().tolist() == [False] + [True] * 6_000 + [False] * 3_001


def test_the_last_row_can_decide_the_encoding_and_the_columns(read):
    rows = ROWS.replace("\n", ",,\n")
    frame = read(f"name,n,,\n{rows}Peña,0,late,\n".encode("cp1252"))
    assert frame.iloc[-1].to_dict() == {"name": "Peña", "n": "0", "Unnamed: 2": "late"}


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("a,b,c", "row 1,003 has 3 cells"),
        ('a,"b', "line 1,003 is not closed"),
        ("name,n", "repeated as row 1,001"),
    ],
)
def test_a_late_fault_is_located(read, fault, message):
    with pytest.raises(PrepkitError, match=message):
        read(f"Sales\nname,n\n{ROWS}{fault}\n{ROWS}")


def test_a_pipe_is_read(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=[f"name,n\n{ROWS}"]).start()
    assert len(read_frame(pipe)) == 1_000


def test_a_categorical_of_numbers_stays_one(tmp_path):
    for part in range(3):
        codes = pd.Categorical([str(part)] * 400)
        pd.DataFrame({"code": codes}).to_parquet(tmp_path / f"{part}.parquet")
    codes = read_frame(tmp_path)["code"]
    assert codes.cat.categories.tolist() == ["0", "1", "2"]
    assert codes.tolist() == [code for code in "012" for _ in range(400)]
