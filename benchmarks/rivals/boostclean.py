"""BoostClean (Krishnan et al., 2017): boosting over models trained on different pipelines."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from benchmarks.rivals.pipelines import Pipelines, Rival
from prepkit_core import Array, Found, Task

# Keeps the vote of a candidate that makes no mistake finite.
LEAST_ERROR = 1e-6


@attrs.frozen(kw_only=True)
class BoostClean(Rival):
    """Boost each class against the rest, over `trials` random pipelines.

    A recipe has one end model, so the plan is only the best single candidate. The ensemble is in
    the details: train a model on each of `members`, and give them to `Committee` with `votes`.
    """

    rounds: int = attrs.field(default=5, validator=attrs.validators.ge(1))

    def search(self, task: Task) -> Found:
        pipelines, rng = Pipelines(task, self.allowed), np.random.default_rng(task.seed)
        candidates = [
            tuple((name, str(rng.choice(ops))) for name, ops in pipelines.choices.items())
            for _ in range(self.trials)
        ]
        predicted = np.array([pipelines.predicted(candidate) for candidate in candidates])
        truth = task.scored.target
        votes = np.column_stack(
            [
                boost((predicted == label) == (truth.values == label), self.rounds)
                for label in range(truth.n_classes)
            ]
        )
        chosen = np.flatnonzero(votes.any(axis=1))
        members = [dict(candidates[place]) for place in chosen]
        details = {"members": members, "votes": votes[chosen].tolist()}
        return attrs.evolve(pipelines.best(candidates), details=details)


def boost(right: Array, rounds: int) -> Array:
    """AdaBoost's vote for each candidate, given candidates by rows: whether it was right."""
    votes, weights = np.zeros(len(right)), np.ones(right.shape[1])
    for _ in range(rounds):
        errors = ~right @ weights / weights.sum()
        best = errors.argmin()
        error = errors[best].clip(LEAST_ERROR, 0.5)
        vote = 0.5 * np.log((1 - error) / error)
        votes[best] += vote
        weights *= np.exp(np.where(right[best], -vote, vote))
    return votes


@attrs.frozen
class Committee:
    members: Sequence[Any]
    """Fitted classifiers."""
    votes: Sequence[Sequence[float]]
    """Members by classes. A member votes for the class that it predicts and against the others."""

    def predict(self, X: Any) -> Array:
        classes: Array = self.members[0].classes_
        margins = [
            np.where(member.predict(X)[:, None] == classes, 1, -1) * votes
            for member, votes in zip(self.members, self.votes, strict=True)
        ]
        decided: Array = classes[np.sum(margins, axis=0).argmax(axis=1)]
        return decided
