"""`prepkit meta-train`. Imported for `--help`, so the rest is imported inside the command."""

import hashlib
from pathlib import Path

import click

from prepkit_core import PrepkitError, choose, scheduler_option

MODELS = ("linear", "forest")
MAX_ROWS = 2_000
SAVE_EVERY = 100


@click.command("meta-train")
@click.argument("tables", nargs=-1, required=True, metavar="TABLE[=TARGET]...")
@click.option("--out", required=True, type=Path, metavar="FILE", help="Where to save the policy.")
@click.option("--iterations", type=click.IntRange(1), default=2_500, show_default=True)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option("--resume", is_flag=True, help="Go on from the policy in --out.")
@scheduler_option
def meta_train(
    tables: tuple[str, ...], out: Path, iterations: int, seed: int, resume: bool
) -> None:
    """Train a policy for cafem on your own tables.

    A table's target is its last column, unless you name one.
    """
    import torch

    from prepkit_core import progress_bar, read_frame, refuse_overwrite, task_for
    from prepkit_fe.learning import meta
    from prepkit_fe.learning.policy import Policy

    named = [_file_and_target(table) for table in tables]
    refuse_overwrite([out], [file for file, _ in named])
    # Read even without --resume: `--out *.csv` must not replace the first table.
    saved = Policy.load(out) if out.exists() else None
    start = saved if resume else None
    torch.set_num_threads(1)
    with progress_bar() as progress:
        tasks, digest = [], hashlib.sha256(str(seed).encode())
        for place, (file, target) in enumerate(named):
            progress("reading tables", place / len(named))
            frame = read_frame(file)
            frame = frame.sample(min(len(frame), MAX_ROWS), random_state=seed)
            try:
                columns = {name: name for name in frame.columns}
                y = frame.pop(choose("column", target, columns) if target else frame.columns[-1])
                tasks += [task_for(frame, y, from_file=True, model=model) for model in MODELS]
            except PrepkitError as error:
                raise PrepkitError(f"{file}: {error}") from error
            digest.update(frame.assign(**{str(y.name): y}).to_csv().encode())
        if start and start.origin != digest.hexdigest():
            raise PrepkitError(f"{out} was trained on other tables or with another seed.")
        for policy in meta.meta_train(tasks, seed, iterations, start):
            progress("training the policy", policy.iterations / iterations)
            if policy.iterations % SAVE_EVERY == 0 or policy.iterations == iterations:
                policy.save(out, digest.hexdigest())
    click.echo(f"Saved the policy to {out}. Use it with --strategy cafem --set policy={out}")


def _file_and_target(argument: str) -> tuple[Path, str]:
    if Path(argument).exists() or "=" not in argument:
        return Path(argument), ""
    file, _, target = argument.rpartition("=")
    return Path(file), target
