import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from prepkit_core import FitContext, Registry, apply_operator, fit_operator, standardized

REGISTRY = Registry()
RNG = np.random.default_rng(0)
TRAIN = np.column_stack(
    [RNG.normal(size=401), RNG.gamma(2, size=401), -RNG.gamma(4, size=401), RNG.poisson(1, 401)]
)
NAMES = [
    *(operator.name for operator in REGISTRY.types["reshaping"].operators),
    *(name for name in REGISTRY.operators if "clip" in name),
]


def run(name, train, new):
    operator = REGISTRY.operator(name)
    return apply_operator(operator, fit_operator(operator, [train], FitContext()), [new])


def test_ranks_match_scipy_and_ties_share_theirs():
    shares = (stats.rankdata(TRAIN, axis=0) - 0.5) / len(TRAIN)
    assert_allclose(run("rank", TRAIN, TRAIN), shares, atol=0.015)
    assert_allclose(run("rank", TRAIN, TRAIN)[:, 3], shares[:, 3])
    assert_allclose(stats.norm.cdf(run("rank-gauss", TRAIN, TRAIN)), shares, atol=0.015)


def test_power_matches_scipy():
    power = REGISTRY.operator("power")
    exponents = fit_operator(power, [TRAIN], FitContext())["exponent"]
    scaled, bent = standardized(TRAIN).T, run("power", TRAIN, TRAIN).T
    assert_allclose(exponents, [stats.yeojohnson_normmax(z) for z in scaled], atol=0.05)
    assert_allclose(bent, [stats.yeojohnson(*pair) for pair in zip(scaled, exponents, strict=True)])


def test_power_neither_explodes_on_new_values_nor_flattens_a_long_tail():
    train = np.random.default_rng(1).lognormal(0, 3, (2_000, 1))
    assert np.abs(run("power", train, np.array([[-1e100], [1e100]]))).max() < 10
    assert len(np.unique(run("power", train, train))) == 2_000


def test_asinh_log_and_smooth_clip_by_hand():
    train, new = np.arange(1.0, 101)[:, None], np.array([[-5.0], [50], [400]])
    scaled = (new - 50) / (50 / 1.349)
    assert_allclose(run("asinh", train, new), np.arcsinh(scaled))
    assert_allclose(run("smooth-clip", train, new), np.tanh(scaled / 3))
    assert_allclose(run("shifted-log", train, new)[:, 0], np.log([1, 58 / 9, 408 / 9]))


@pytest.mark.parametrize(
    ("name", "ends"),
    [
        *[("clip-1", [1, 99]), ("clip-5", [5, 95]), ("clip-low-5", [5, 400])],
        *[("clip-low-25", [25, 400]), ("clip-high-5", [-5, 95]), ("clip-high-25", [-5, 75])],
    ],
)
def test_clips_by_hand(name, ends):
    clipped = run(name, np.arange(1.0, 101)[:, None], np.array([[-5.0], [400], [50]]))
    assert clipped[:, 0].tolist() == [*ends, 50]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("stretch", "shift"), [(1e-6, 0), (3e5, -1e9)])
def test_the_shape_keeps_order_and_ignores_origin_and_unit(name, stretch, shift):
    train = np.sort(np.column_stack([TRAIN, np.maximum(TRAIN[:, 0], 1)]), axis=0)
    moved = train * stretch + shift
    shape = standardized(run(name, train, train))
    assert (np.diff(shape, axis=0) >= 0).all()
    assert_allclose(standardized(run(name, moved, moved)), shape, atol=1e-6)
