import numpy as np
import pytest

from prepkit_core import is_missing, level_index

LEVELS = ["level 2", None, "level 0"]


@pytest.mark.parametrize(
    "view", [np.s_[:], np.s_[::-3, 1:], np.s_[:0]], ids=["whole", "strided", "empty"]
)
@pytest.mark.parametrize("order", ["C", "F"])
def test_equal_text_is_one_level_whichever_object_holds_it(view, order):
    numbers = np.random.default_rng(0).integers(0, 4, (60, 3)).tolist()
    cells = [[None if n == 3 else f"level {n}" for n in row] for row in numbers]
    block, numbers = np.array(cells, object, order=order)[view], np.array(numbers)[view]
    np.testing.assert_array_equal(level_index(block, LEVELS), np.array([2, 3, 0, 1])[numbers])
    np.testing.assert_array_equal(is_missing(block), numbers == 3)


def test_numbers_can_be_levels_and_a_gap_is_none_of_them():
    assert level_index(np.array([[7.0], [np.nan], [5.0], [6.0]]), [5, 7]).tolist() == [
        [1],
        [2],
        [0],
        [2],
    ]
