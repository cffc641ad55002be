"""Cells on which fuzzing once broke the typing of columns."""

from datetime import timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from prepkit_core import PrepkitError
from prepkit_core.table import Schema


def column(*cells):
    return pd.DataFrame({"c": pd.Series(cells, dtype=object)})


@pytest.mark.parametrize("cell", [np.timedelta64(3, "M"), Decimal("sNaN"), timedelta.max], ids=repr)
def test_a_cell_that_no_float_holds_is_a_label_or_a_named_error(cell):
    assert Schema.infer(column(cell, "word"))[1].columns["c"][0] == str(cell)
    with pytest.raises(PrepkitError, match="'c' holds numbers"):
        Schema.infer(column(1.0, 2.0))[0].read(column(cell, "3"))


def test_a_date_after_the_year_9999():
    far = np.datetime64("30000-01-01", "s")
    assert Schema.infer(column(far, "2020-01-01"))[1].columns["c"][0] == far.astype(int)


def test_a_percent_sign_between_digits_does_not_join_them():
    with pytest.raises(PrepkitError, match="'48%5' is not a number"):
        Schema.infer(column(40, 50))[0].read(column("48%5"))
