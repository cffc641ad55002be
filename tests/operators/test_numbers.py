import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn import preprocessing
from sklearn.impute import IterativeImputer, SimpleImputer
from sklearn.tree import DecisionTreeRegressor

from prepkit_core import FitContext, Registry, apply_operator, fit_operator

REGISTRY = Registry()
RNG = np.random.default_rng(0)
TRAIN, NEW = RNG.standard_t(2, (203, 3)) * [1, 50, 0.01] + 7, RNG.normal(7, 30, (40, 3))


def run(name, train, new, **context):
    operator = REGISTRY.operator(name)
    if operator.reads_others:
        train, new = np.hsplit(train, train.shape[1]), np.hsplit(new, new.shape[1])
    else:
        train, new = [train], [new]
    return apply_operator(operator, fit_operator(operator, train, FitContext(**context)), new)


def with_gaps(values):
    return np.where(np.random.default_rng(1).random(values.shape) < 0.2, np.nan, values)


@pytest.mark.parametrize(
    ("name", "strategy"),
    [("fill-mean", "mean"), ("fill-median", "median"), ("fill-mode", "most_frequent")],
)
def test_fillers_match_simple_imputer(name, strategy):
    train, new = with_gaps(TRAIN.round(1)), with_gaps(NEW)
    train[:, 2] = np.nan
    imputer = SimpleImputer(strategy=strategy, keep_empty_features=True).fit(train)
    assert_allclose(run(name, train, new), imputer.transform(new))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_mice_matches_iterative_imputer():
    related = np.random.default_rng(2).normal(size=(200, 3)) @ [[1, 2, 0], [1, 0, 3], [0, 1, 1]]
    train, new = np.split(with_gaps(related + 5), [150])
    scaler = preprocessing.StandardScaler().fit(train)
    imputer = IterativeImputer(max_iter=2, tol=0).fit(scaler.transform(train))
    expected = scaler.inverse_transform(imputer.transform(scaler.transform(new)))
    assert_allclose(run("fill-mice", train, new), expected[:, :1])


def test_tree_filler_matches_a_decision_tree():
    others = np.random.default_rng(3).normal(size=(300, 2))
    column = with_gaps(np.sin(2 * others[:, 0]) + others[:, 1])
    table, gaps = np.column_stack([column, others]), np.isnan(column)
    tree = DecisionTreeRegressor(max_depth=5, min_samples_leaf=10, random_state=0)
    expected = np.where(gaps, tree.fit(others[~gaps], column[~gaps]).predict(others), column)
    assert_allclose(run("fill-tree", table, table)[:, 0], expected)


@pytest.mark.parametrize("name", ["fill-tree", "fill-mice"])
@pytest.mark.parametrize(("column", "fill"), [([np.nan] * 4, 0), ([1, 2, 3, np.nan], 2)])
def test_predicting_fillers_cope_with_empty_columns(name, column, fill):
    table = np.column_stack([column, np.full(4, np.nan)])
    assert run(name, table, np.array([[np.nan, 5.0]])) == pytest.approx(fill)


@pytest.mark.parametrize(
    ("name", "scaler"),
    [
        ("standardize", preprocessing.StandardScaler),
        ("min-max", preprocessing.MinMaxScaler),
        ("max-abs", preprocessing.MaxAbsScaler),
        ("robust-scale", preprocessing.RobustScaler),
    ],
)
def test_scalers_match_scikit_learn(name, scaler):
    train = TRAIN.copy()
    train[:, 2] = 0.1
    assert_allclose(run(name, train, NEW), scaler().fit(train).transform(NEW))


@pytest.mark.parametrize("name", ["fill-mean", "standardize", "z-score-2"])
def test_a_weight_counts_as_repeats(name):
    weights = np.random.default_rng(4).integers(1, 5, len(TRAIN))
    expected = run(name, TRAIN.repeat(weights, axis=0), with_gaps(NEW))
    assert_allclose(run(name, TRAIN, with_gaps(NEW), weights=weights.astype(float)), expected)


@pytest.mark.parametrize("bins", [5, 10, 20])
@pytest.mark.parametrize("strategy", ["uniform", "quantile"])
@pytest.mark.parametrize("sentinel", [7, 1e15, -1e15])
def test_binners_match_k_bins_discretizer(strategy, bins, sentinel):
    train = np.vstack([TRAIN, np.full((1, 3), sentinel)])
    new = np.vstack([train, NEW])
    reference = preprocessing.KBinsDiscretizer(
        bins, encode="ordinal", strategy=strategy, quantile_method="inverted_cdf"
    )
    assert_array_equal(run(f"{strategy}-{bins}", train, new), reference.fit(train).transform(new))


def test_quantile_bins_keep_a_rare_value_apart_and_a_constant_whole():
    train = np.column_stack([np.arange(100) >= 95, np.full(100, 3.0)])
    assert run("quantile-5", train, train[[0, -1]]).tolist() == [[0, 0], [1, 0]]


@pytest.mark.parametrize(
    "name",
    [
        *["z-score-2", "z-score-3", "z-score-4", "mad-2", "mad-2.5", "mad-3"],
        *["iqr-1", "iqr-1.5", "iqr-2"],
    ],
)
def test_an_outlier_becomes_the_mean_of_the_inliers(name):
    rule, _, width = name.rpartition("-")
    x = TRAIN[:, 1]
    low, high, unit = {
        "z-score": (x.mean(), x.mean(), x.std()),
        "mad": (np.median(x), np.median(x), stats.median_abs_deviation(x, scale="normal")),
        "iqr": (
            *np.percentile(x, [25, 75], method="inverted_cdf"),
            np.ptp(np.percentile(x, [25, 75], method="inverted_cdf")),
        ),
    }[rule]
    inside = (x >= low - float(width) * unit) & (x <= high + float(width) * unit)
    assert not inside.all()
    assert_allclose(run(name, TRAIN, TRAIN)[:, 1], np.where(inside, x, x[inside].mean()))


@pytest.mark.parametrize("part", ["month", "day", "weekday", "hour"])
def test_date_parts_match_pandas(part):
    dates = pd.date_range("1895-01-01", "2105-01-01", freq="19h", unit="s")
    seconds = np.r_[dates.astype("int64"), np.nan][:, None]
    expected = getattr(dates, part.replace("weekday", "day_of_week"))
    assert_array_equal(run(part, seconds, seconds)[:, 0], np.r_[expected, np.nan])


def test_elapsed_counts_days_from_the_first_training_date():
    train = np.array([[np.nan], [5], [2]]) * 86_400
    assert run("elapsed", train, np.array([[0], [3.5]]) * 86_400).tolist() == [[-2], [1.5]]
