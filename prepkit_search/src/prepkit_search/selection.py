"""Letting the real end model choose between what a search found and the default."""

from collections.abc import Sequence

from prepkit_core import NO_GAIN, Evaluation, Found, Plan, Task, Trial, weighted_sum

# Multiplying a linear model's input by s is the same as dividing its penalty by s squared.
SCALE_STEP = 3.0
SCALE_TRIES = 2
# On noise, a search gains about this many standard errors times the root of its choices.
LUCK = 0.7


def rescaled(
    task: Task, plan: Plan, fixed: Plan, evaluation: Evaluation
) -> tuple[Plan, Evaluation]:
    """The plan at the overall scale that suits the end model's penalty best."""

    def at(scale: float) -> tuple[Plan, Evaluation]:
        scaled = {name: weighted_sum([(scale, node)]) for name, node in plan.items()} | fixed
        return scaled, task.evaluate(scaled.values())

    best = plan | fixed, evaluation
    for factor in (SCALE_STEP, 1 / SCALE_STEP) if task.model.family == "linear" else ():
        start = best
        for power in range(1, SCALE_TRIES + 1):
            if task.clock.expired() or not task.improves((tried := at(factor**power))[1], best[1]):
                break
            best = tried
        if best is not start:
            break
    return best


def best_of(task: Task, evaluations: Sequence[Evaluation]) -> int:
    """The position of the best. Earlier ones win ties."""
    best = 0
    for place in range(1, len(evaluations)):
        if task.improves(evaluations[place], evaluations[best], errors=0):
            best = place
    return best


def best_or_default(
    task: Task,
    default: tuple[Plan, Evaluation],
    rivals: Sequence[tuple[Plan, Evaluation]],
    history: list[Trial],
    choices: int = 1,
) -> Found:
    """The best rival if it beats the default by more than so many free choices would on noise."""
    best = rivals[best_of(task, [scored for _, scored in rivals])] if rivals else default
    if best is default or not task.improves(best[1], default[1], 1 + LUCK * choices**0.5):
        return Found(default[0], loss=default[1].loss, history=history, notes=[NO_GAIN])
    return Found(best[0], loss=best[1].loss, history=history)
