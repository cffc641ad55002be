"""Screening on residuals, against direct calculations."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm

from auto import tables
from prepkit_core import task_for
from prepkit_fe.greedy.numerals import shortest_between
from prepkit_fe.greedy.pool import Pool
from prepkit_fe.greedy.screening import halved
from prepkit_fe.options import FeatureOptions
from prepkit_fe.standins.additive import AdditiveStandIn
from prepkit_fe.standins.residuals import STRENGTHS, Residuals, log_odds
from prepkit_fe.workbench import Workbench


@pytest.fixture(scope="module")
def pool():
    X, y, _ = tables.generated(tables.many_products, rows=4_000)
    stand_in = AdditiveStandIn(Workbench(task_for(X, y), spare_rows=False))
    return Pool(stand_in, FeatureOptions(), np.random.default_rng(0))


def test_a_screen_is_the_weighted_waves_of_each_bins_score():
    rng = np.random.default_rng(0)
    gradients, curvatures = rng.normal(size=(2, 500)), rng.uniform(0.1, 1, (2, 500))
    features = np.vstack([rng.normal(size=500), rng.poisson(1, 500), gradients[0] ** 3])

    def direct(values):
        bins = np.searchsorted(np.sort(values[:128])[16::16], values)
        scores = [
            gradients[:, bins == b].sum(axis=1) / np.sqrt(curvatures[:, bins == b].sum(axis=1) + 1)
            for b in range(8)
        ]
        waves = [np.cos(np.pi * k * (np.arange(8) + 0.5) / 8) / 2 @ scores for k in range(1, 8)]
        return sum((wave**2).sum() * k**-0.6 for k, wave in enumerate(waves, start=1))

    screened = Residuals(gradients, curvatures).screen(features)
    assert_allclose(screened, [direct(values) for values in features], rtol=1e-3)


def test_evidence_is_a_ratio_of_normal_densities():
    scores, pattern = np.array([2.5, -0.4]), np.array([1, 0.25])
    with_effect = [norm.pdf(scores, scale=np.sqrt(1 + s * pattern)).prod() for s in STRENGTHS]
    expected = np.log(np.mean(with_effect) / norm.pdf(scores).prod())
    assert log_odds(scores[None], pattern) == pytest.approx(expected)


def test_halving_keeps_the_best_of_a_full_screen_for_less_work(pool):
    field = np.random.default_rng(0).normal(size=(300, len(pool.rows)))
    columns = {node.sources[0]: pool.column(node) for node in pool.nodes[: pool.inputs]}
    field[[7, 150, 299]] = [columns[a] * columns[b] for a, b in ("ab", ("c", "n1"), ("n2", "n3"))]
    cells = []

    def values(chosen, size):
        cells.append(len(chosen) * size)
        return field[chosen, :size]

    best = halved(pool, len(field), values, np.arange(len(field)), wanted=3)
    assert best.tolist() == np.argsort(-pool.residuals.screen(field))[:3].tolist()
    assert sorted(best) == [7, 150, 299]
    assert sum(cells) < field.size / 3


def test_a_samples_chances_make_it_stand_for_all_rows(pool):
    assert (1 / pool.chances(600)).sum() == pytest.approx(4_000, rel=0.1)


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [(0.28, 0.34, 0.3), (-0.4, 0.7, 0), (1_190, 1_260, 1_200), (2.5, 2.5, 2.5), (0, 1, 0)],
)
def test_a_threshold_has_few_digits(low, high, expected):
    assert shortest_between(low, high) == expected
