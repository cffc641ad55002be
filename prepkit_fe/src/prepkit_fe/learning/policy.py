"""The weights of a Q-network, as arrays that fit any set of operators."""

import itertools
import zipfile
from collections.abc import Sequence
from pathlib import Path

import attrs
import numpy as np

from prepkit_core import Array, PrepkitError, atomic_path
from prepkit_fe.learning.process import SHARED_SIZE, SIZE_PER_ACTION

HIDDEN = (128, 128, 64)
# A mean is never the best choice, so an unknown action needs this lead to be tried at all.
OPTIMISM = 0.2
VERSION = 1
SHIPPED = Path(__file__).with_name("policy.npz")


def fresh_weights(inputs: int, outputs: int, seed: int) -> list[Array]:
    """A matrix and a bias for each layer."""
    rng, weights = np.random.default_rng(seed), []
    for before, after in itertools.pairwise([inputs, *HIDDEN, outputs]):
        weights += [rng.uniform(-1, 1, (before, after)) / np.sqrt(before), np.zeros(after)]
    return [array.astype(np.float32) for array in weights]


@attrs.frozen(eq=False)
class Policy:
    actions: list[str]
    arities: Array
    weights: list[Array]
    iterations: int = 0
    """Of meta-training."""
    origin: str = ""
    """Stands for the tables and the seed of meta-training."""

    @classmethod
    def fresh(cls, actions: Sequence[str], arities: Array, seed: int) -> Policy:
        inputs = SHARED_SIZE + SIZE_PER_ACTION * len(actions)
        return cls(list(actions), arities, fresh_weights(inputs, len(actions), seed))

    def for_actions(self, actions: Sequence[str], arities: Array) -> Policy:
        """An action that it has not met starts just above the mean of those with as many inputs."""
        same = np.equal.outer(np.array(self.actions), np.array(actions))
        alike = np.where(same.any(axis=0), same, np.equal.outer(self.arities, arities))
        mixing = (alike / np.maximum(alike.sum(axis=0), 1)).astype(np.float32)
        first, *middle, last, bias = self.weights
        by_action = first[SHARED_SIZE:].reshape(len(self.actions), -1)
        first = np.vstack([first[:SHARED_SIZE], (mixing.T @ by_action).reshape(-1, HIDDEN[0])])
        lead = np.float32(OPTIMISM) * ~same.any(axis=0)
        weights = [first, *middle, last @ mixing, bias @ mixing + lead]
        return attrs.evolve(self, actions=list(actions), arities=arities, weights=weights)

    def save(self, path: Path, origin: str) -> None:
        fields = attrs.asdict(self, filter=attrs.filters.exclude("weights"))
        fields["origin"] = origin
        with atomic_path(path) as temporary, temporary.open("wb") as file:
            np.savez(file, *self.weights, version=VERSION, **fields)

    @classmethod
    def load(cls, path: Path) -> Policy:
        try:
            with path.open("rb") as file, np.load(file, allow_pickle=False) as saved:
                if saved["version"] != VERSION:
                    raise PrepkitError(f"The policy {path} needs a newer prepkit.")
                fresh = cls.fresh(saved["actions"].tolist(), saved["arities"], seed=0)
                weights = [
                    saved[f"arr_{place}"].astype(np.float32).reshape(expected.shape)
                    for place, expected in enumerate(fresh.weights)
                ]
                iterations, origin = int(saved["iterations"]), str(saved["origin"])
                return attrs.evolve(fresh, weights=weights, iterations=iterations, origin=origin)
        except PrepkitError:
            raise
        except OSError as error:
            raise PrepkitError(f"Cannot read the policy {path}: {error.strerror}.") from error
        except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
            raise PrepkitError(f"{path} is not a policy from `prepkit meta-train`.") from error
