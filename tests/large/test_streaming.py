"""`apply` and `predict` in batches give what the recipe gives for the whole frame."""

from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from prepkit_core import Recipe, read_frame

pytestmark = pytest.mark.usefixtures("small_batches")
FIT = "fit data.csv --target label --drop id --strategy default --holdout 0 --out r"


@pytest.mark.parametrize(
    ("source", "out"),
    [
        ("new.csv.gz", "f.parquet"),
        ("new.csv.zip", "f.csv.zst"),
        ("new.parquet", "f.jsonl"),
        ("folder", "f.xlsx"),
    ],
)
def test_features_come_in_order_beside_their_ids(prepkit, table, source, out):
    prepkit(FIT)
    if source == "folder":
        table = table.sort_values("city", kind="stable")
        table.to_parquet(source, partition_cols=["city"], index=False)
    else:
        (table.to_parquet if source.endswith("parquet") else table.to_csv)(source, index=False)
    assert "Wrote 1,000 rows" in prepkit(f"apply r {source} --keep id --out {out}").output
    written = read_frame(Path(out)).astype(float)
    assert written.pop("id").tolist() == table["id"].tolist()
    np.testing.assert_array_equal(written, Recipe.load("r").matrix(table))


def test_predictions_are_those_of_the_whole(prepkit, table):
    prepkit(FIT)
    prepkit("predict r data.csv --probabilities --out p.csv")
    written, recipe = pd.read_csv("p.csv"), Recipe.load("r")
    assert written.pop("prediction").tolist() == recipe.predict(table).tolist()
    np.testing.assert_allclose(written, recipe.predict_proba(table), atol=1e-12)


def test_kept_columns_keep_their_type_when_only_late_batches_show_it(prepkit, table):
    prepkit(FIT)
    kept = {
        "big": pa.array([2**60 + 1] * 999 + [None]),
        "flag": pa.array([None] * 999 + [True]),
        "money": pa.array([None] * 500 + [Decimal("1.50")] * 499 + [Decimal("1234.25")]),
    }
    pq.write_table(pa.table({**table.to_dict("list"), **kept}), "new.parquet")
    prepkit("predict r new.parquet --keep big --keep flag --keep money --out p.parquet")
    assert pq.read_table("p.parquet", columns=list(kept)).equals(pa.table(kept))


@pytest.mark.parametrize("name", ["new.csv", "new.parquet"])
def test_late_rows_settle_the_decimal_mark_of_early_ones(prepkit, table, name):
    prepkit(FIT)
    new = table.assign(x=["1.234"] * 900 + ["2,5"] * 100, z=0)
    (new.to_csv if name.endswith("csv") else new.to_parquet)(name, index=False)
    prepkit(f"apply r {name} --out f.parquet")
    expected = Recipe.load("r").matrix(new.assign(x=[1234] * 900 + [2.5] * 100))
    np.testing.assert_array_equal(pd.read_parquet("f.parquet"), expected)


@pytest.mark.parametrize(
    ("early", "late", "message"), [("1", "many", "'many' is not"), ("1.234", "2,5", "ambiguous")]
)
def test_a_late_error_leaves_the_earlier_output(prepkit, table, early, late, message):
    prepkit(FIT)
    table.assign(x=["1", early] + ["1"] * 997 + [late]).to_csv("new.csv", index=False)
    Path("f.csv").write_text("old")
    assert message in prepkit("apply r new.csv --out f.csv", fails=True).output
    assert Path("f.csv").read_text() == "old"
    assert {path.name for path in Path().iterdir()} == {"data.csv", "new.csv", "r", "f.csv"}


def test_the_leak_guard_judges_all_batches_together(prepkit, table):
    prepkit(f"{FIT} --set pin.encoding=target-mean")
    fresh = table.assign(x=table["x"] + 0.001)
    fresh.to_csv("fresh.csv", index=False)
    fresh[::5] = table[::5]
    fresh.to_csv("mixed.csv", index=False)
    assert "would leak" in prepkit("apply r mixed.csv --out f.csv", fails=True).output
    assert not Path("f.csv").exists()
    prepkit("apply r fresh.csv --out f.csv")
