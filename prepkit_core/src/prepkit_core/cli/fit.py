"""`prepkit fit`."""

from pathlib import Path
from typing import Any

import click

from prepkit_core.cli.options import (
    PATH,
    data_argument,
    json_option,
    problem_options,
    report_option,
    scheduler_option,
    search_options,
)
from prepkit_core.cli.parameters import strategy_parameters
from prepkit_core.cli.terminal import counted, print_json, progress_bar, say
from prepkit_core.clock import Clock
from prepkit_core.errors import PrepkitError
from prepkit_core.interrupting import interruptible


@click.command()
@data_argument
@problem_options
@click.option("--out", required=True, type=PATH, help="The recipe file to write.")
@click.option(
    "--strategy",
    "strategies",
    multiple=True,
    metavar="NAME",
    help="How to search; `prepkit plugins` lists the names. Repeat to chain.  [default: auto]",
)
@search_options
@click.option("--time-limit", type=float, metavar="SECONDS", help="For the whole command.")
@click.option(
    "--checkpoint",
    type=PATH,
    metavar="FOLDER",
    help="Keep finished steps here, and resume from them.",
)
@click.option(
    "--features-out", type=PATH, help="Also write the cross-fitted features, with the target."
)
@report_option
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
    "--jobs", type=click.IntRange(min=1), metavar="N", help="Workers that a strategy may use."
)
@scheduler_option
@json_option
def fit(
    *,
    data: Path,
    out: Path,
    strategies: tuple[str, ...],
    model: str,
    time_limit: float | None,
    checkpoint: Path | None,
    task: str | None,
    max_rows: int | None,
    metric: str | None,
    assignments: tuple[str, ...],
    features_out: Path | None,
    report: Path | None,
    holdout: float,
    cv: float | None,
    validation: Path | None,
    seed: int,
    jobs: int | None,
    encoding: str | None,
    as_json: bool,
    **columns: Any,
) -> None:
    """Search for a recipe on DATA, score it and save it."""
    clock = Clock.after(time_limit)

    import attrs
    import pyarrow as pa

    from prepkit_core.cli.describing import (
        MAX_PIPELINES_AFTER_FIT,
        describe_problem,
        describe_recipe,
        recipe_facts,
    )
    from prepkit_core.cli.features_out import feature_tables
    from prepkit_core.cli.labelled import read_labelled, read_table
    from prepkit_core.cli.source_notes import with_source_notes
    from prepkit_core.cli.tables import write_table
    from prepkit_core.files import check_writable_format, refuse_overwrite
    from prepkit_core.recipe.archive import refuse_other_files
    from prepkit_core.recipe.graph import CHUNK_ROWS
    from prepkit_core.search.run import Run
    from prepkit_core.search.settings import DEFAULT_STRATEGY, Settings

    outputs = list(filter(None, [out, features_out, report]))
    refuse_overwrite(outputs, list(filter(None, [data, validation])))
    refuse_other_files(out)
    if features_out:
        check_writable_format(features_out)
    for path in filter(None, [data, validation, *outputs]):
        if checkpoint and checkpoint.resolve().is_relative_to(path.resolve()):
            raise PrepkitError(f"The checkpoint needs a folder of its own, apart from {path}.")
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
        checkpoint=checkpoint,
    )

    labelled = read_labelled(data, encoding, columns, task, max_rows, seed)
    frame, roles, sampled_from = labelled.frame, labelled.roles, labelled.sampled_from
    if features_out and sampled_from and (roles.group or roles.time):
        raise PrepkitError(
            "--features-out cannot cross-fit rows outside the sample by --group or --time. Raise"
            " --max-rows to fit on all rows, or leave it out and use `prepkit apply`."
        )
    problem = roles.problem(frame, task)
    problem = attrs.evolve(problem, notes=labelled.notes + problem.notes)
    if validation:
        problem = roles.validated(problem, frame, read_table(validation, encoding))
    target_cells = frame[roles.target].copy()
    del frame, labelled  # The search should not carry the file's text along.
    pa.default_memory_pool().release_unused()
    describe_problem(problem, roles)
    if jobs is None and cv is None and len(problem.rows) > CHUNK_ROWS:
        # So many rows have one split, so no two fits compete with a model's own threads.
        settings = attrs.evolve(settings, n_jobs=-1)

    with progress_bar() as progress, interruptible(clock):
        run = Run(problem, attrs.evolve(settings, progress=progress), clock)
        recipe, features = run.finish()
    recipe = with_source_notes(recipe, problem, target_cells)
    # Saved before anything is printed, so that a closed pipe cannot cost the result.
    recipe.save(out)
    if as_json:
        print_json(recipe_facts(recipe))
    else:
        describe_recipe(recipe, MAX_PIPELINES_AFTER_FIT)
    if run.journal and run.journal.reused:
        say(f"Reused {counted(run.journal.reused, 'step')} from {checkpoint}.")
    say(f"Saved the recipe to {out}.")
    if features_out:
        tables = feature_tables(recipe, problem, features, target_cells, sampled_from)
        write_table(tables, features_out)
    if report:
        from prepkit_core.report.page import render
        from prepkit_core.report.sample import Sample

        render(recipe, Sample.of(problem.rows, features, run.model.family), report)
        say(f"Wrote the report to {report}.")
