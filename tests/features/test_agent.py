import numpy as np
import pytest
import torch

from prepkit_fe.learning.agent import Agent, Batch, q_values, squared_error, targets
from prepkit_fe.learning.meta import adapted_loss
from prepkit_fe.learning.policy import fresh_weights
from prepkit_fe.learning.process import State


def lookup(values):
    """A one-layer network that gives row i of `values` for the i-th unit vector."""
    return [torch.tensor(values), torch.zeros(len(values[0]))]


def test_the_online_network_picks_the_next_action_and_the_lagging_one_values_it():
    online, lagging = lookup([[1.0, 2.0], [4.0, 3.0]]), lookup([[90.0, 10.0], [20.0, 40.0]])
    anything, first_row, nothing = [[1, 1], [1, 1]], [[1, 1], [0, 0]], [[0, 0], [0, 0]]
    batch = Batch(
        rows=torch.eye(2)[[0, 0, 1]],
        actions=torch.tensor([0, 1, 0]),
        rewards=torch.tensor([1.0, 2.0, 3.0]),
        following=torch.eye(2).expand(3, 2, 2),
        allowed=torch.tensor([anything, first_row, nothing]).bool(),
    )
    aims = targets(online, lagging, batch, discount=0.5)
    assert aims.tolist() == [1 + 0.5 * 20, 2 + 0.5 * 10, 3]
    assert squared_error(online, batch, aims).item() == pytest.approx((10**2 + 5**2 + 1**2) / 3)


def corridor(place):
    """Action 0 leaves with 0.3. Action 1 costs 0.1 and walks on; the third such step pays 1."""
    return State(np.eye(3, dtype=np.float32)[[place]], np.ones((1, 2), bool))


def test_the_agent_learns_to_pass_up_a_small_reward_for_a_later_one():
    agent = Agent(fresh_weights(3, 2, seed=0), seed=0, exploration=1.0, discount=0.9)
    for _ in range(700):
        for place in range(3):
            agent.exploration = 1.0
            if agent.choose(corridor(place))[1] == 0:
                agent.observe(0.3, None)
                break
            agent.observe(*((1.0, None) if place == 2 else (-0.1, corridor(place + 1))))
    learned = q_values(agent.weights, torch.eye(3)).detach()
    np.testing.assert_allclose(learned, [[0.3, 0.62], [0.3, 0.8], [0.3, 1]], atol=0.03)
    agent.exploration = 0.0
    assert [agent.choose(corridor(place)) for place in range(3)] == [(0, 1)] * 3


@pytest.mark.parametrize("exploration", [0.0, 1.0])
def test_only_allowed_actions_are_chosen(exploration):
    agent = Agent(fresh_weights(3, 4, seed=0), seed=0, exploration=exploration)
    rng = np.random.default_rng(0)
    for _ in range(30):
        allowed = rng.permutation(12).reshape(3, 4) < 2
        assert allowed[agent.choose(State(np.eye(3, dtype=np.float32), allowed))]


def test_the_meta_gradient_matches_finite_differences():
    rng = np.random.default_rng(0)

    def normal(*shape):
        return torch.tensor(rng.normal(size=shape))

    def sample():
        actions = torch.tensor(rng.integers(2, size=8))
        return Batch(normal(8, 3), actions, None, None, None), normal(8)

    weights = [normal(*shape).requires_grad_() for shape in [(3, 4), (4,), (4, 2), (2,)]]
    support, query = sample(), sample()
    assert torch.autograd.gradcheck(lambda *w: adapted_loss(w, support, query, 0.05), weights)


def test_the_inner_step_by_hand():
    def sample(aim):
        return Batch(torch.ones(1, 1), torch.tensor([0]), None, None, None), torch.tensor([aim])

    weights = [tensor.requires_grad_() for tensor in lookup([[1.0]])]
    # The value is 1 and should be 3, so the weight and the bias each rise by 0.1 * 4.
    loss = adapted_loss(weights, sample(3.0), sample(0.0), rate=0.1)
    assert loss.item() == pytest.approx(1.8**2)
