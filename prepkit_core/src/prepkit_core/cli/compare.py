"""`prepkit compare`."""

from pathlib import Path
from typing import Any

import click

from prepkit_core.cli import options
from prepkit_core.cli.parameters import strategy_parameters
from prepkit_core.cli.terminal import print_json, progress_bar, say


@click.command()
@options.data_argument
@options.problem_options
@click.option(
    "--strategy",
    "strategies",
    multiple=True,
    metavar="NAME",
    help="A strategy to compare, or a chain such as greedy+fix. Repeatable.  [default: fix, auto]",
)
@options.search_options
@click.option("--time-limit", type=float, metavar="SECONDS", help="For each search.")
@click.option("--splits", type=float, metavar="N", help="Folds, or one split's held-out share.")
@click.option("--jobs", type=click.IntRange(min=1), metavar="N", help="Searches to run at once.")
@options.scheduler_option
@options.json_option
def compare(
    *,
    data: Path,
    task: str | None,
    max_rows: int | None,
    encoding: str | None,
    strategies: tuple[str, ...],
    model: str,
    metric: str | None,
    assignments: tuple[str, ...],
    seed: int,
    time_limit: float | None,
    splits: float | None,
    jobs: int | None,
    as_json: bool,
    **columns: Any,
) -> None:
    """Score strategies, the default pipeline and plain boosting on the same splits of DATA."""
    import attrs

    from prepkit_core.cli.describing import describe_problem
    from prepkit_core.cli.labelled import read_labelled
    from prepkit_core.comparing.running import DEFAULT, STRATEGIES, compare_on
    from prepkit_core.search.settings import Settings

    strategies = strategies or STRATEGIES
    settings = Settings(
        strategy_params=strategy_parameters(
            assignments, "+".join([DEFAULT, *strategies]).split("+")
        ),
        model=model,
        scoring=metric,
        time_limit=time_limit,
        seed=seed,
        n_jobs=jobs,
    )
    labelled = read_labelled(data, encoding, columns, task, max_rows, seed)
    problem = labelled.roles.problem(labelled.frame, task)
    describe_problem(problem, labelled.roles)
    del labelled
    with progress_bar() as progress:
        result = compare_on(problem, attrs.evolve(settings, progress=progress), strategies, splits)
    if as_json:
        print_json(attrs.asdict(result))
    else:
        say(*result.lines())
