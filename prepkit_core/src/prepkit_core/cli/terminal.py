"""All that reaches the terminal. Text from a user's file is shown, never obeyed."""

import contextlib
import json
import logging
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import click

# Control characters, line separators and the marks that reverse the direction of text.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_WIDEST_ALIGNED_NAME = 32


def printable(text: str) -> str:
    """One line, with escapes in place of whatever the terminal would obey or cannot encode."""
    inert = _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)
    encoding = sys.stdout.encoding or "utf-8"
    return inert.encode(encoding, "backslashreplace").decode(encoding)


def say(*lines: str) -> None:
    for line in lines:
        click.echo(printable(line), err=_output_is_json())


def print_json(value: Any) -> None:
    """Strict JSON, in which a number that is not finite is null."""
    loose = json.dumps(value, default=lambda array: array.tolist())
    click.echo(json.dumps(json.loads(loose, parse_constant=lambda _: None), indent=2))


def _output_is_json() -> bool:
    """Then words go to standard error."""
    context = click.get_current_context(silent=True)
    return bool(context and context.params.get("as_json"))


def section(title: str, entries: Mapping[str, str]) -> None:
    """A title, then one line for each name, then a blank line."""
    click.secho(printable(title), bold=True, err=_output_is_json())
    width = max((len(name) for name in entries if len(name) <= _WIDEST_ALIGNED_NAME), default=0)
    say(*(f"  {name:<{width}}  {text}".rstrip() for name, text in entries.items()), "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


class WarningHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # sys.stderr is looked up now, since a progress bar replaces it to stay below the text.
        click.echo(f"Warning: {printable(record.getMessage())}", file=sys.stderr)


@contextlib.contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None]]:
    """A bar on standard error that shows only on a terminal, and leaves nothing behind."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        disable=not sys.stderr.isatty(),
    ) as bar:
        # rich stops a task's timer once it reaches the total, which a stage's end must not do.
        task = bar.add_task("starting", total=1.001)
        yield lambda stage, done: bar.update(task, description=printable(stage), completed=done)
