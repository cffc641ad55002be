import numpy as np
import pandas as pd
import pytest

from prepkit_core import PrepSearch, Recipe
from prepkit_core.search.leaks import GIVES_AWAY, ROW_NUMBER, suspected_leaks
from prepkit_core.search.problem import Problem

RNG = np.random.default_rng(0)
STRONG = RNG.normal(size=1_000)
AMOUNT = STRONG + 0.35 * RNG.normal(size=1_000)
TARGETS = {"number": AMOUNT, "two": AMOUNT > 0, "three": np.digitize(AMOUNT, [-0.5, 0.5])}
EACH = pytest.mark.parametrize("y", TARGETS.values(), ids=TARGETS)


def leaks(y, **columns):
    return suspected_leaks(Problem.of(pd.DataFrame(columns), y).rows, seed=0)


@EACH
def test_a_copy_of_the_target_is_named_in_any_unit(y):
    assert leaks(y, strong=STRONG, copy=np.exp(-1.0 * y)) == {"copy": GIVES_AWAY}


def test_gaps_and_levels_can_give_the_target_away():
    y = TARGETS["two"]
    found = leaks(y, refund=np.where(y, STRONG, np.nan), status=np.where(y, "closed", "open"))
    assert found == {"refund": GIVES_AWAY, "status": GIVES_AWAY}


@EACH
def test_the_row_number_of_a_sorted_file_is_named(y):
    assert leaks(np.sort(y), row=np.arange(1_000) + 501) == {"row": ROW_NUMBER}


@EACH
def test_a_strong_column_and_shuffled_ids_raise_no_alarm(y):
    ids = np.random.default_rng(1).permutation(1_000)
    assert leaks(y, strong=STRONG, id=ids, code=[f"c{n}" for n in ids]) == {}


def test_text_ids_of_a_sorted_file_do_not_give_the_target_away():
    assert leaks(np.sort(TARGETS["two"]), code=[f"c{n}" for n in range(1_000)]) == {}


@pytest.mark.parametrize("rows", [80, 400_000])
def test_whole_amounts_that_happen_not_to_repeat_are_no_row_number(rows):
    rng = np.random.default_rng(0)
    cents = rng.permutation(rows) * 19
    if rows > 1_000:
        cents[0] = cents[1]
    assert leaks(cents / cents.std() + 0.35 * rng.normal(size=rows), cents=cents) == {}


def test_a_saved_recipe_names_the_leak(tmp_path):
    X = pd.DataFrame({"strong": STRONG, "copy": AMOUNT})
    PrepSearch("default").fit(X, AMOUNT).recipe_.save(tmp_path / "leaky.prepkit")
    recipe = Recipe.load(tmp_path / "leaky.prepkit")
    assert recipe.summary.leaks == {"copy": GIVES_AWAY}
    assert "Possible leak: copy alone gives the target away" in str(recipe)
