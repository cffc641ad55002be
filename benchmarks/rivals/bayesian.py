"""A stand-in for Auto-Sklearn's data preprocessor: Bayesian optimization on Optuna."""

import attrs
import optuna

from benchmarks.rivals.pipelines import Pipeline, Pipelines, Rival
from prepkit_core import Found, Task


@attrs.frozen(kw_only=True)
class Bayesian(Rival):
    """Optuna's tree-structured Parzen estimator picks one operator for each TF type."""

    def search(self, task: Task) -> Found:
        pipelines = Pipelines(task, self.allowed)
        tried: list[Pipeline] = []

        def objective(trial: optuna.Trial) -> float:
            choices = pipelines.choices.items()
            tried.append(tuple((t, trial.suggest_categorical(t, ops)) for t, ops in choices))
            return pipelines.accuracy(tried[-1])

        optuna.logging.set_verbosity(optuna.logging.WARNING)
        sampler = optuna.samplers.TPESampler(seed=task.seed)
        optuna.create_study(direction="maximize", sampler=sampler).optimize(objective, self.trials)
        return pipelines.best(tried)
