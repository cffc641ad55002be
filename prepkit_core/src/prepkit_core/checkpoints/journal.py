"""A checkpoint folder: what the search is of, and one file for each finished step."""

import logging
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import attrs

from prepkit_core.checkpoints.digests import digest
from prepkit_core.checkpoints.packing import pack, unpack
from prepkit_core.clock import Clock
from prepkit_core.errors import PrepkitError
from prepkit_core.plugins.registry import Registry
from prepkit_core.recipe.archive import read_archive, write_archive

logger = logging.getLogger("prepkit")

MANIFEST = "search.checkpoint"


@attrs.define
class Journal:
    """A step's file is named by a digest of its inputs, so it answers no other question."""

    folder: Path
    fingerprint: Mapping[str, str]
    registry: Registry
    reused: int = 0
    """How many steps came from an earlier run."""
    seen: set[Path] = attrs.Factory(set)
    writable: bool = True

    @classmethod
    def open(
        cls, folder: Path, fingerprint: Mapping[str, str], seed: int, registry: Registry
    ) -> Journal:
        """Start a checkpoint, or refuse one of another search. Other files are left alone."""
        if (manifest := _manifest(folder)) is None:
            try:
                folder.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise PrepkitError(
                    f"Cannot make the checkpoint folder {folder}: {error.strerror}."
                ) from error
            write_archive(folder / MANIFEST, "checkpoint", {"seed": seed, "of": fingerprint})
        elif changed := [n for n, own in fingerprint.items() if manifest["of"].get(n) != own]:
            raise PrepkitError(
                f"The checkpoint {folder} is of another search, which differs in: "
                f"{', '.join(changed)}. Restore that, or choose another folder."
            )
        return cls(folder, fingerprint, registry)

    def remembered[T](self, inputs: Any, compute: Callable[[], T], clock: Clock) -> T:
        path = self.folder / f"{digest([self.fingerprint, inputs])}.step"
        repeated = path in self.seen
        self.seen.add(path)
        if path.exists():
            try:
                stored: T = unpack(read_archive(path, "step"), self.registry)
            except PrepkitError as error:
                logger.warning("%s That step is computed again.", error)
            else:
                self.reused += not repeated
                return stored
        cuts = clock.cuts.count
        value = compute()
        if self.writable and not clock.expired() and clock.cuts.count == cuts:
            self._store(path, value)
        return value

    def _store(self, path: Path, value: Any) -> None:
        try:
            write_archive(path, "step", pack(value, self.registry))
        except TypeError as error:
            logger.warning("A step was left out of the checkpoint: %s.", error)
        except PrepkitError as error:
            # A full disk must not cost the search itself.
            self.writable = False
            logger.warning("%s The search goes on, but its checkpoint does not grow.", error)


def stored_seed(folder: Path) -> int | None:
    manifest = _manifest(folder)
    return None if manifest is None else int(manifest["seed"])


def _manifest(folder: Path) -> Any:
    return read_archive(folder / MANIFEST, "checkpoint") if (folder / MANIFEST).exists() else None
