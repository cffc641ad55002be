"""A table that is too large is fitted on a fair sample, and the output says so."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from prepkit_core import Recipe, sampling
from prepkit_core.sampling import Sampling

FIT = "fit data.csv --target label --drop id --strategy default --holdout 0 --out r"


def drawn(frame, batch=1_000, seed=0, **options):
    batches = (frame[start : start + batch] for start in range(0, len(frame), batch))
    sample, total = Sampling(target="y", max_rows=500, seed=seed, **options).draw(batches)
    assert total == len(frame)
    pd.testing.assert_frame_equal(sample, frame.loc[sample.index].sort_index())
    return sample


@pytest.fixture
def rows():
    return pd.DataFrame({"y": np.arange(10_000) % 2, "shop": np.arange(10_000) % 400})


def test_the_sample_is_even_and_depends_only_on_the_seed(rows):
    sample = drawn(rows)
    assert len(sample) == 500
    assert stats.kstest(sample.index / len(rows), "uniform").pvalue > 0.01
    assert sample.equals(drawn(rows, batch=333))
    assert not sample.equals(drawn(rows, seed=1))


def test_rare_classes_survive(rows):
    rows["y"] = 0
    rows.loc[[3, 9_999], "y"] = 1
    rows.loc[5_000:5_029, "y"] = 2
    counts = drawn(rows)["y"].value_counts()
    assert (counts[1], counts[2]) == (2, 10)


def test_rare_numbers_stay_rare(rows):
    rows["y"] = np.random.default_rng(0).geometric(0.05, len(rows))
    assert len(drawn(rows)) == 500


def test_groups_come_whole_however_they_are_spelt(rows):
    rows["shop"] = np.where(rows.index < 5_000, "shop ", " SHOP ") + rows["shop"].astype(str)
    sample = drawn(rows, group="shop")
    assert sample["shop"].str.strip().str.lower().value_counts().tolist() == [25] * 20


def test_groups_too_large_to_come_whole_are_thinned(rows):
    rows["shop"] %= 5
    assert drawn(rows, group="shop")["shop"].value_counts().tolist() == [50] * 5


@pytest.mark.usefixtures("small_batches")
class TestCommands:
    def test_fit_and_compare_sample_by_default_and_say_so(self, prepkit, monkeypatch):
        assert "sample" not in prepkit(FIT).output
        monkeypatch.setattr(sampling, "MAX_CELLS", 1_500)
        assert "random sample from all 1,000 rows" in prepkit(FIT).output
        assert "sample of 300 of the 1,000 rows" in prepkit("show r").output
        printed = prepkit("compare data.csv --target label --strategy default --splits 0.5").output
        assert "random sample" in printed
        assert "150 held-out rows" in printed

    def test_features_cover_all_rows_and_are_cross_fitted_on_the_sample(self, prepkit, table):
        prepkit(f"{FIT} --max-rows 200 --set pin.encoding=target-mean --features-out f.parquet")
        written = pd.read_parquet("f.parquet")
        assert written.pop("label").tolist() == table["label"].tolist()
        plain = Recipe.load("r").transform(table)
        np.testing.assert_array_equal(written[["x", "z"]], plain[["x", "z"]])
        sample, _ = Sampling(target="label", max_rows=200, seed=0).draw([table])
        assert table.index[(written != plain).any(axis=1)].equals(sample.index)

    def test_features_that_could_not_be_cross_fitted_are_refused(self, prepkit):
        line = f"{FIT} --max-rows 200 --time id --features-out f.csv"
        assert "Raise --max-rows" in prepkit(line, fails=True).output
