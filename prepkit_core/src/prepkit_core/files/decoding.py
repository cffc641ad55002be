"""The way from a file's bytes to its text."""

import contextlib
import io
from collections.abc import Iterator
from typing import TextIO

import attrs
import charset_normalizer

from prepkit_core.errors import PrepkitError
from prepkit_core.files.packing import Packed

_BLOCK = 1 << 20


@attrs.frozen
class Text:
    file: Packed
    encoding: str

    @classmethod
    def of(cls, file: Packed, encoding: str | None) -> Text:
        if (name := encoding or _encoding_of(file)) and (text := cls(file, name))._is_text():
            return text
        raise PrepkitError(
            f"it is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}. If it is a text"
            " file, name its encoding with --encoding; if not, give it its format's extension."
        )

    @contextlib.contextmanager
    def open(self) -> Iterator[TextIO]:
        """After any byte-order mark, with line ends as they are."""
        with self._decoded() as stream:
            marked = stream.read(1) == "\ufeff"
        with self._decoded() as stream:
            stream.read(int(marked))
            yield stream

    def read(self, size: int = -1) -> str:
        with self.open() as stream:
            return stream.read(size)

    @contextlib.contextmanager
    def _decoded(self) -> Iterator[TextIO]:
        with self.file.open() as raw, io.TextIOWrapper(raw, self.encoding, newline="") as stream:
            yield stream

    def _is_text(self) -> bool:
        """Many null characters mean that it is not; a few are a fault in the text."""
        size, nulls, line = 0, 0, 1
        with self._decoded() as stream:
            while block := stream.read(_BLOCK):
                line += 0 if nulls else block.partition("\0")[0].count("\n")
                nulls += block.count("\0")
                size += len(block)
        if 0 < nulls < size / 1_000:
            raise PrepkitError(f"line {line:,} holds a null character. Remove it.")
        return not nulls


def _encoding_of(file: Packed) -> str | None:
    """Guessing among more encodings than these garbles accented letters."""
    with file.open() as raw:
        blocks = iter(lambda: raw.read(_BLOCK), b"")
        telling = next((block for block in blocks if not block.isascii()), b"")
    cut = len(telling) == _BLOCK
    while cut and not telling[-1:].isascii():
        telling = telling[:-2]  # The block may end within a character.
    matches = charset_normalizer.from_bytes(
        telling,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        threshold=10.0,  # Tables are not prose, so never reject text for looking messy.
        preemptive_behaviour=False,
    )
    # Its own ranking puts "Â°C" above "°C", though valid UTF-8 is hardly ever an accident.
    names = [name for match in matches for name in match.could_be_from_charset]
    return "utf_8" if "utf_8" in names else next(iter(names), None)
