"""`prepkit fit`."""

import contextlib
import logging
import signal
from collections.abc import Iterator
from pathlib import Path

import click

from prepkit_core.cli.options import PATH, data_argument, encoding_option
from prepkit_core.cli.parameters import strategy_parameters
from prepkit_core.cli.terminal import progress_bar, say
from prepkit_core.clock import Clock

logger = logging.getLogger("prepkit")


@click.command()
@data_argument
@click.option("--target", required=True, metavar="COLUMN", help="The column to predict.")
@click.option("--out", required=True, type=PATH, help="The recipe file to write.")
@click.option(
    "--strategy",
    "strategies",
    multiple=True,
    metavar="NAME",
    help="How to search; `prepkit plugins` lists the names. Repeat to chain.  [default: fix]",
)
@click.option("--model", default="linear", show_default=True, metavar="NAME", help="The end model.")
@click.option("--time-limit", type=float, metavar="SECONDS", help="For the whole command.")
@click.option("--drop", multiple=True, metavar="COLUMN", help="Not a feature. Repeatable.")
@click.option(
    "--type",
    "types",
    multiple=True,
    metavar="COLUMN=KIND",
    help="number, category or date, or one with a rule, such as date:dmy. Repeatable.",
)
@click.option(
    "--task", type=click.Choice(["classification", "regression"]), help="Inferred if not given."
)
@click.option("--metric", metavar="NAME", help="A scikit-learn scorer.  [default: accuracy or r2]")
@click.option("--group", metavar="COLUMN", help="Keep each group on one side of every split.")
@click.option("--time", metavar="COLUMN", help="Validate and score on the latest rows.")
@click.option("--weight", metavar="COLUMN", help="How much each row counts.")
@click.option(
    "--set",
    "assignments",
    multiple=True,
    metavar="KEY=VALUE",
    help="A strategy parameter, such as space=paper or pin.outliers=iqr-2. Repeatable.",
)
@click.option(
    "--features-out", type=PATH, help="Also write the cross-fitted features, with the target."
)
@click.option(
    "--holdout",
    default=0.2,
    show_default=True,
    metavar="SHARE",
    help="Rows that only score the result. 0 holds none out.",
)
@click.option("--cv", type=float, metavar="N", help="Validation folds, or one split's share.")
@click.option("--validation", type=PATH, help="Your own validation rows, instead of --cv.")
@click.option(
    "--seed",
    type=click.IntRange(0, 2**31 - 1),
    default=0,
    metavar="N",
    help="The same seed gives the same recipe.  [default: 0]",
)
@click.option(
    "--jobs", type=click.IntRange(min=1), metavar="N", help="Workers that a strategy may use."
)
@encoding_option
def fit(
    *,
    data: Path,
    target: str,
    out: Path,
    strategies: tuple[str, ...],
    model: str,
    time_limit: float | None,
    drop: tuple[str, ...],
    types: tuple[str, ...],
    task: str | None,
    metric: str | None,
    group: str | None,
    time: str | None,
    weight: str | None,
    assignments: tuple[str, ...],
    features_out: Path | None,
    holdout: float,
    cv: float | None,
    validation: Path | None,
    seed: int,
    jobs: int | None,
    encoding: str | None,
) -> None:
    """Search for a recipe on DATA, score it and save it."""
    clock = Clock.after(time_limit)

    import attrs
    import pandas as pd

    from prepkit_core.cli.describing import (
        MAX_PIPELINES_AFTER_FIT,
        describe_problem,
        describe_recipe,
    )
    from prepkit_core.cli.roles import Roles
    from prepkit_core.cli.source_notes import with_source_notes
    from prepkit_core.cli.tables import read_table, write_table
    from prepkit_core.files import check_writable_format, refuse_overwrite
    from prepkit_core.recipe.plan import unique_name
    from prepkit_core.search.run import Run
    from prepkit_core.search.settings import DEFAULT_STRATEGY, Settings

    refuse_overwrite(filter(None, [out, features_out]), list(filter(None, [data, validation])))
    if features_out:
        check_writable_format(features_out)
    strategies = strategies or (DEFAULT_STRATEGY,)
    settings = Settings(
        strategy=strategies,
        strategy_params=strategy_parameters(assignments, strategies),
        model=model,
        scoring=metric,
        cv=cv,
        holdout=holdout,
        time_limit=time_limit,
        seed=seed,
        n_jobs=jobs,
    )

    frame = read_table(data, encoding)
    roles = Roles.named(
        frame, target=target, group=group, time=time, weight=weight, drop=drop, types=types
    )
    problem = roles.problem(frame, task)
    if validation:
        problem = roles.validated(problem, frame, read_table(validation, encoding))
    target_cells = frame[roles.target].reset_index(drop=True)
    del frame  # The search should not carry the file's text along.
    describe_problem(problem, roles)

    with progress_bar() as progress, _interruptible(clock):
        recipe, features = Run(problem, attrs.evolve(settings, progress=progress), clock).finish()
    if clock.interrupted.is_set():
        recipe.summary.notes.append("The search was interrupted.")
    recipe = with_source_notes(recipe, problem, target_cells)
    # Saved before anything is printed, so that a closed pipe cannot cost the result.
    recipe.save(out)
    describe_recipe(recipe, MAX_PIPELINES_AFTER_FIT)
    say(f"Saved the recipe to {out}.")
    if features_out:
        names = recipe.feature_names
        table = pd.DataFrame(problem.on_all_rows(recipe.graph, features), columns=names, copy=False)
        target_name = unique_name(roles.target, names)
        write_table(pd.concat([table, target_cells.rename(target_name)], axis=1), features_out)


@contextlib.contextmanager
def _interruptible(clock: Clock) -> Iterator[None]:
    """The first Ctrl-C ends the search with its best so far; the second aborts."""

    def stop_search(*_: object) -> None:
        clock.interrupted.set()
        signal.signal(signal.SIGINT, previous)
        logger.warning("Ending the search with its best so far. Press Ctrl-C again to abort.")

    previous = signal.signal(signal.SIGINT, stop_search)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
