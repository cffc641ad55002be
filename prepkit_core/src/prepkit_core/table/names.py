"""Find columns by name, forgiving letter case and padding."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from prepkit_core.errors import PrepkitError, shortened

_MAX_LISTED = 10


def listing(names: Iterable[object]) -> str:
    """The first few names, for a message."""
    return shortened([f"{name!r:.80}" for name in names], _MAX_LISTED)


def refuse_repeated(names: Iterable[str]) -> None:
    """Refuse column names that occur more than once."""
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise PrepkitError(f"Repeated column names: {listing(repeated)}. Give each its own name.")


def locate(wanted: Sequence[str], header: Sequence[str], taken: Collection[str] = ()) -> list[int]:
    """The position in `header` of each wanted name.

    An exact match wins. A name in `taken` belongs to another column, so it matches only exactly.
    """
    exact = {name: position for position, name in enumerate(header)}
    if len(exact) < len(header):
        refuse_repeated(filter(set(wanted).__contains__, header))
    if inexact := [name for name in wanted if name not in exact]:
        similar: dict[str, list[int]] = {}
        claimed = {*wanted, *taken}
        for position, name in enumerate(header):
            if name not in claimed:
                similar.setdefault(fold_case(name), []).append(position)
        for name in inexact:
            if len(positions := similar.pop(fold_case(name), [])) == 1:
                exact[name] = positions[0]
        if missing := [name for name in inexact if name not in exact]:
            raise PrepkitError(
                f"The data has no column {listing(missing)}. Its columns are {listing(header)}."
            )
    return [exact[name] for name in wanted]


def fold_case(text: str) -> str:
    """Text without its letter case, its spacing and its choice among equivalent characters."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
