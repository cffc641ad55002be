"""Learn2Clean (Berti-Equille, 2019): Q-learning of a pipeline's operators and their order."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import attrs
import numpy as np

from benchmarks.rivals.pipelines import Pipeline, Pipelines, Rival
from prepkit_core import Found, Task

LEARNING_RATE = 0.5
DISCOUNT = 0.9


@attrs.frozen(kw_only=True)
class Learn2Clean(Rival):
    """An episode builds a pipeline, and earns its gain in accuracy over the default one."""

    def search(self, task: Task) -> Found:
        pipelines = Pipelines(task, self.allowed)
        free = {tf_type.name for tf_type in pipelines.task.space.free}

        def actions(so_far: Pipeline) -> list[tuple[str, str]]:
            left = [name for name in pipelines.choices if name not in dict(so_far)]
            following = [name for name in left if name not in free][:1] or left
            return [(name, operator) for name in following for operator in pipelines.choices[name]]

        def reward(pipeline: Pipeline) -> float:
            return pipelines.accuracy(pipeline) - pipelines.accuracy(())

        rng = np.random.default_rng(task.seed)
        return pipelines.best(q_learning(actions, reward, self.trials, rng))


def q_learning[Action](
    actions: Callable[[tuple[Action, ...]], Sequence[Action]],
    reward: Callable[[tuple[Action, ...]], float],
    episodes: int,
    rng: np.random.Generator,
) -> list[tuple[Action, ...]]:
    """Each episode's path. The state is the last action; exploration falls from always to never."""
    values: dict[tuple[tuple[Action, ...], Action], float] = defaultdict(float)
    paths = []
    for exploration in np.linspace(1, 0, episodes):
        path: tuple[Action, ...] = ()
        while possible := actions(path):
            worth = np.array([values[path[-1:], action] for action in possible])
            eligible = (worth == worth.max()) | (rng.random() < exploration)
            path += (possible[int(rng.choice(np.flatnonzero(eligible)))],)
        # Last step first, so that the reward reaches the start within one episode.
        target = reward(path)
        for place in reversed(range(len(path))):
            state, action = path[:place][-1:], path[place]
            values[state, action] += LEARNING_RATE * (target - values[state, action])
            target = DISCOUNT * max(values[state, other] for other in actions(path[:place]))
        paths.append(path)
    return paths
