"""Spellings of numbers, dates and labels."""

from datetime import UTC, date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from prepkit_core.errors import PrepkitError
from prepkit_core.table import ColumnSpec, Schema

NAN = np.nan
quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)


def infer(cells, declared=None):
    schema, table = Schema.infer(pd.DataFrame({"c": cells}), declared and {"c": declared})
    return schema, table.columns["c"]


def seconds(*fields):
    return datetime(*fields, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.5", " 2 ", "1e3", "?", "N/A", "", "-", "inf"], [1.5, 2, 1000] + [NAN] * 5),
        (["1,5", "1.234,5", "1,234", "1.234"], [1.5, 1234.5, 1.234, 1234]),
        (["1,234.5", "1,234", "12,34,567"], [1234.5, 1234, 1234567]),
        (["1 234,5", "1\u00a0000", "1'000"], [1234.5, 1000, 1000]),
        (["$1,200.50", "-$3", "$-4", "($5)", "6-", "\u22127"], [1200.5, -3, -4, -5, -6, -7]),
        (["12.5%", "3 %"], [0.125, 0.03]),
        (["1.234", "2.345"], [1.234, 2.345]),
        (["TRUE", "false", None], [1, 0, NAN]),
        ([True, None, False], [1, NAN, 0]),
        ([Decimal("1.25"), 2, "3,5", pd.NA], [1.25, 2, 3.5, NAN]),
        (pd.array([1, None], dtype="Int8"), [1, NAN]),
        ([np.inf, 1.0], [NAN, 1]),
        (pd.to_timedelta(["1min", None]), [60, NAN]),
    ],
)
def test_numbers(cells, expected):
    schema, values = infer(cells)
    assert schema.columns[0].kind == "number"
    assert_array_equal(values, expected)


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-02-01", "2024-01-31"],
        ["01/02/2024", "31/01/2024"],
        ["2/1/24", "1/31/24"],
        ["01.02.2024", "31.01.2024"],
        ["1 Feb 2024", "31-JAN-24"],
        ["Thursday, February 1st, 2024", "Jan. 31, 2024 12:00 AM"],
        ["2024-02-01T02:00:00+02:00", "2024/01/31 00:00Z"],
        [date(2024, 2, 1), datetime(2024, 1, 31)],
        pd.to_datetime(["2024-02-01", "2024-01-31"]).as_unit("s"),
        pd.to_datetime(["2024-02-01 09:00", "2024-01-31 09:00"]).tz_localize("Asia/Tokyo"),
    ],
)
def test_dates(cells):
    schema, values = infer(cells)
    assert schema.columns[0].kind == "date"
    assert values.tolist() == [seconds(2024, 2, 1), seconds(2024, 1, 31)]


@pytest.mark.parametrize(
    ("cells", "declared", "expected"),
    [
        (["1,234", "5"], "number:.", [1234, 5]),
        (["1,234", "5"], "number:,", [1.234, 5]),
        (["1.200", "950"], "number:,", [1200, 950]),
        (["7.688", "0"], "number:,", [7688, 0]),
        (["01/02/2024"], "date:mdy", [seconds(2024, 1, 2)]),
        (["01/02/2024"], "date:%d/%m/%Y", [seconds(2024, 2, 1)]),
        (["$1", "2 EUR"], "number", [1, 2]),
        (["12%", "15"], "number", [0.12, 15]),
        (["1.799 €", "1.659 €"], "number:.", [1.799, 1.659]),
        (["31/01/55"], "date:%d/%m/%y", [seconds(2055, 1, 31)]),
    ],
)
def test_doubt_is_refused_until_a_declaration_settles_it(cells, declared, expected):
    with pytest.raises(PrepkitError, match=r"Column 'c'.*--type c="):
        infer(cells)
    assert_array_equal(infer(cells, declared)[1], expected)


def test_other_columns_settle_the_locale():
    frame = pd.DataFrame({"a": ["1.234"], "b": ["2,5"], "c": ["1/2/2024"], "d": ["13/2/2024"]})
    columns = Schema.infer(frame)[1].columns
    assert (columns["a"][0], columns["c"][0]) == (1234, seconds(2024, 2, 1))


def test_integers_can_be_declared_dates():
    assert infer([20240131], "date:%Y%m%d")[1][0] == seconds(2024, 1, 31)


@pytest.mark.parametrize("n_numbers", [6, 30, 5000])
def test_stray_word_among_numbers_is_named(n_numbers):
    cells = [*map(str, range(n_numbers)), "oops"]
    with pytest.raises(PrepkitError, match=r"'oops' is not a number.*c=number:lenient"):
        infer(cells)
    assert_array_equal(infer(cells, "number:lenient")[1], [*range(n_numbers), NAN])


@pytest.mark.parametrize(
    "cells", [["1", "2", "3", "more"] * 5, ["007", "120"], ["1.2.10", "1.2.11"], ["yes", "no"]]
)
def test_codes_and_levels_are_categories(cells):
    assert infer(cells)[1].tolist() == cells


def test_one_spelling_per_label():
    cells = [1, 1.0, "1", " 1.0 ", True, "TRUE", "1.10", "e\u0301", "?", "NA", "None", "-"]
    expected = ["1"] * 4 + ["True"] * 2 + ["1.10", "\u00e9", None, None, None, "-"]
    assert infer(cells, "category")[1].tolist() == expected


@pytest.mark.parametrize(
    ("fitted", "new", "expected"),
    [
        ([0.12, 0.3], "12.3%", 0.123),
        ([12, 30], "12.3%", 12.3),
        (["12%", "30%"], 0.123, 0.123),
        (["150%", "300%"], "1.75", 1.75),
        (["$5"], "7 USD", 7),
        (["2024-01-31"], "45323.5", seconds(2024, 2, 1, 12)),
        (["2024-01-31"], "01.02.2024", seconds(2024, 2, 1)),
    ],
)
def test_new_spellings_keep_the_fitted_scale(fitted, new, expected):
    assert infer(fitted)[0].read({"c": [new, None]}).columns["c"][0] == expected


def test_early_serial_numbers_can_be_declared_dates():
    assert infer([21916], "date:serial")[1][0] == seconds(1960, 1, 1)


def test_words_are_merged_across_letter_case_but_codes_are_not():
    words = ["YES", "Yes", "Yes", "no", "no", "NO"]
    assert infer(words)[1].tolist() == ["Yes"] * 3 + ["no"] * 3
    assert infer(words, "category:verbatim")[1].tolist() == words
    for codes in (["a", "A"], ["abc", "ABC", "xQz", "XqZ"]):
        assert infer(codes)[1].tolist() == codes


def test_markers_can_be_labels():
    assert infer(["NA", "None", ""], "category:verbatim")[1].tolist() == ["NA", "None", None]
    assert infer(pd.Categorical(["None", "Some", None]))[1].tolist() == ["None", "Some", None]


def test_unseen_spelling_matches_only_an_unambiguous_label():
    schema, values = infer(["Paris", "ab", "AB", "007"])
    assert values.tolist() == ["Paris", "ab", "AB", "007"]
    read = schema.read({"c": ["PARIS", "Ab", "AB", 7, "Rome"]}).columns["c"]
    assert read.tolist() == ["Paris", "Ab", "AB", "007", "Rome"]


@pytest.mark.parametrize(
    ("fitted", "new", "message"),
    [
        ([1.5], ["1,234"], "ambiguous"),
        (["1,5"], ["1.234"], "ambiguous"),
        (["1,000.5"], ["1,234", "2,5"], "ambiguous"),
        (["2024-01-31"], ["01/02/2024"], "ambiguous"),
        (["31/01/2024"], ["01/31/2024"], "not a date in the format dmy"),
        (["2024-01-31"], ["2024-02-30", "2024-01-01"], "'2024-02-30' is not a date"),
        (["2024-01-31"], [2024, 2025], "2024 is not a date"),
        (["2024-01-31"], ["31/01/55"], "century"),
        ([950, 1200], ["950", "1.200"], "ambiguous"),
        (["$5", "$7"], ["$6", "6 EUR"], r"fitted in \$, but '6 EUR'"),
        (["12%", "30%"], [12.0, 30.0], "fitted in %"),
        (["12%", "30%"], ["12", "30"], "fitted in %"),
        ([1.5], ["a", "b"], "'a' is not a number"),
    ],
)
def test_new_cells_are_never_guessed_or_blanked(fitted, new, message):
    with pytest.raises(PrepkitError, match=message):
        infer(fitted)[0].read({"c": new})


@pytest.mark.parametrize("declared", ["text", "number:;", "date:iso", "category:lenient"])
def test_unknown_declaration(declared):
    with pytest.raises(PrepkitError, match="cannot have the type"):
        infer([1], declared)


any_cell = st.one_of(
    st.none(),
    st.booleans(),
    st.floats(),
    st.integers(),
    st.datetimes(),
    st.floats().map(repr),
    st.datetimes().map(str),
    st.text("0123456789.,-+e $%/:()a", max_size=8),
)


@quick
@given(
    st.lists(any_cell, min_size=1, max_size=4),
    st.sampled_from(["number", "date", "category"]),
    st.sampled_from(".,"),
    st.booleans(),
)
def test_a_cell_reads_the_same_alone_and_in_a_batch(cells, kind, decimal, as_text):
    cells = list(map(str, cells)) if as_text else cells
    schema = Schema((ColumnSpec("c", kind, decimal, grouped=True, lenient=True),))
    try:
        batch = schema.read({"c": cells}).columns["c"]
    except PrepkitError as error:
        assert "ambiguous" in str(error)
    else:
        assert_array_equal(batch, [schema.read({"c": cell}).columns["c"][0] for cell in cells])


@quick
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=5))
def test_printed_floats_read_back_exactly(values):
    assert infer(list(map(repr, values)))[1].tolist() == values
