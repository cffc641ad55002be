"""The way from a file's bytes to its text."""

import codecs
import contextlib
import io
from collections.abc import Iterator
from typing import TextIO

import attrs

from prepkit_core.errors import PrepkitError
from prepkit_core.files.packing import Packed

_BLOCK = 1 << 20
_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}
# Valid UTF-8 is hardly ever an accident. Guessing among more than these garbles accented letters.
_UNMARKED = ("utf-8", "cp1252")


@attrs.frozen
class Text:
    file: Packed
    encoding: str

    @classmethod
    def of(cls, file: Packed, encoding: str | None) -> "Text":
        """In the first encoding that reads all of the file."""
        start = file.read(4)
        marked = [name for mark, name in _MARKS.items() if start.startswith(mark)]
        for name in [encoding] if encoding else marked or _UNMARKED:
            with contextlib.suppress(*() if encoding else [UnicodeError]):
                if (text := cls(file, name))._is_text():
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
