"""Guards around output files."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from prepkit_core.errors import PrepkitError


@contextlib.contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` once the block has written it without error."""
    target = _resolve(path)  # Write through a symbolic link rather than replace it.
    try:
        _refuse_special(path)
        # A private folder hides the unfinished file, which still gets normal permissions.
        with tempfile.TemporaryDirectory(prefix=".prepkit-", dir=target.parent) as folder:
            temporary = Path(folder) / Path(path).name
            yield temporary
            with temporary.open("rb+") as written:
                os.fsync(written.fileno())
            if target.exists():
                shutil.copymode(target, temporary)
            temporary.replace(target)
    except OSError as error:
        raise PrepkitError(f"Cannot write {path}: {error.strerror or error}.") from error


def refuse_overwrite(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse, before any work is done, outputs that would destroy data or cannot be written."""
    sources = list(inputs)
    earlier: list[Path] = []
    for output in outputs:
        try:
            _check_output(output, sources, earlier)
        except OSError as error:
            raise PrepkitError(f"Cannot write {output}: {error.strerror or error}.") from error
        earlier.append(output)


def _check_output(output: Path, inputs: list[Path], earlier: list[Path]) -> None:
    target = _resolve(output)
    for source in inputs:
        if any(_same(place, source) for place in (target, *target.parents)):
            relation = "is" if _same(target, source) else "is inside"
            raise PrepkitError(
                f"The output {output} {relation} the input {source}. Choose another path."
            )
    if any(_same(target, other) for other in earlier):
        raise PrepkitError(f"The output {output} is named twice. Give each its own path.")
    if not target.parent.is_dir():
        raise PrepkitError(f"Cannot write {output}: the folder {target.parent} does not exist.")
    _refuse_special(output)


def _refuse_special(path: Path) -> None:
    if Path(path).exists() and not Path(path).is_file():
        raise PrepkitError(f"Cannot write {path}: it is a folder or a device. Name a file.")


def _resolve(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _same(first: Path, second: Path) -> bool:
    try:
        return Path(first).samefile(second)
    except FileNotFoundError:
        return _resolve(first) == _resolve(second)
