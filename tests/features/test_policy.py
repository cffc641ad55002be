import numpy as np
import pytest
import torch

from features.planted import planted, process_for
from prepkit_core import PrepkitError
from prepkit_fe.learning.agent import q_values
from prepkit_fe.learning.policy import OPTIMISM, SHIPPED, Policy
from prepkit_fe.learning.process import SHARED_SIZE, SIZE_PER_ACTION

POLICY = Policy.fresh(["(drop)", "log", "sum", "product"], np.array([0, 1, 2, 2]), seed=0)
RNG = np.random.default_rng(0)
SHARED, BY_ACTION = RNG.normal(size=SHARED_SIZE), RNG.normal(size=(4, SIZE_PER_ACTION))


def values(policy, by_action):
    row = torch.tensor(np.r_[SHARED, by_action.ravel()]).float()
    return q_values([torch.from_numpy(array) for array in policy.weights], row).numpy()


def test_the_shipped_policy_is_small_trained_and_knows_the_papers_actions():
    policy = Policy.load(SHIPPED)
    assert SHIPPED.stat().st_size < 1_000_000
    assert policy.iterations > 0
    assert sorted(policy.actions) == sorted(process_for(*planted(), {"space": "paper"}).actions)


def test_a_new_operator_starts_above_the_mean_of_its_kind_and_changes_no_other():
    actions = ["(drop)", "larger", "product", "sum", "log"]
    wider = POLICY.for_actions(actions, np.array([0, 2, 2, 2, 1]))
    drop, log, total, product = values(POLICY, BY_ACTION)
    unused = np.zeros(SIZE_PER_ACTION)
    np.testing.assert_allclose(
        values(wider, np.insert(BY_ACTION[[0, 3, 2, 1]], 1, unused, axis=0)),
        [drop, (total + product) / 2 + OPTIMISM, product, total, log],
        atol=1e-6,
    )


def test_a_forbidden_operator_changes_no_other():
    narrower = POLICY.for_actions(["(drop)", "sum"], np.array([0, 2]))
    expected = values(POLICY, BY_ACTION * [[1], [0], [1], [0]])[[0, 2]]
    np.testing.assert_allclose(values(narrower, BY_ACTION[[0, 2]]), expected, atol=1e-6)


def test_a_saved_policy_gives_the_same_values(tmp_path):
    POLICY.save(tmp_path / "policy", origin="tables")
    loaded = Policy.load(tmp_path / "policy")
    assert (loaded.actions, loaded.origin) == (POLICY.actions, "tables")
    np.testing.assert_array_equal(values(loaded, BY_ACTION), values(POLICY, BY_ACTION))


@pytest.mark.parametrize("fault", ["empty", "text", "cut short", "one array", "pickle"])
def test_a_file_that_is_no_policy_is_refused(tmp_path, fault):
    path = tmp_path / "policy.npz"
    POLICY.save(path, origin="")
    whole = path.read_bytes()
    with path.open("wb") as file:
        if fault == "one array":
            np.save(file, np.ones(3))
        elif fault == "pickle":
            np.savez(file, version=np.array({}, object))
        else:
            file.write({"empty": b"", "text": b"a,b\n", "cut short": whole[:999]}[fault])
    with pytest.raises(PrepkitError, match="is not a policy"):
        Policy.load(path)
