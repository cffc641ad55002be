"""Brackets around the inputs of a formula, only where its meaning needs them."""

import re
from collections.abc import Callable, Sequence

_QUOTED = re.compile(r"""(["'])(?:(?!\1)[^\\]|\\.)*\1""")
_LEVELS = ["if else", "and not", "< <= > >= ==", "+ -", "* /", "^"]
_BINDING = {sign: level for level, signs in enumerate(_LEVELS, 1) for sign in signs.split()}
_TIGHTEST = len(_LEVELS) + 1
_SLOT = re.compile(r"(?:(\S+) |^|(?<=\S))\0(\d+)\0(?=(\^)| (\S+)|)")


def bracketed(write: Callable[[Sequence[str]], str], inputs: Sequence[str]) -> list[str]:
    """`write` makes the formula from the text of its inputs."""
    needed = [0] * len(inputs)
    probe = write([f"\0{place}\0" for place in range(len(inputs))])
    for before, place, power, after in _SLOT.findall(_QUOTED.sub("x", probe)):
        left = 0 if before.endswith(",") else _level(before, not_chaining="- /")
        right = _level(power or after, not_chaining="^")
        needed[int(place)] = max(needed[int(place)], left, right)
    return [
        f"({text})" if _binding(text) < least else text
        for text, least in zip(inputs, needed, strict=True)
    ]


def _level(sign: str, not_chaining: str) -> int:
    """How tightly an input must hold together beside this sign."""
    if not sign:
        return 0
    level = _BINDING.get(sign, _TIGHTEST)
    return level + (sign in not_chaining.split() or level in (_BINDING["if"], _BINDING["<"]))


def _binding(text: str) -> int:
    """That of the loosest sign outside all brackets and quotes."""
    outside, depth = "", 0
    for character in _QUOTED.sub("x", text):
        depth -= character in ")]"
        outside += character if depth == 0 else ""
        depth += character in "(["
    words = outside.replace("^", " ^ ").split()
    known = [_BINDING[word] for word in words if word in _BINDING]
    # A plugin's own sign, or a leading one, is safe only in brackets.
    return min(known, default=_TIGHTEST) if len(words) == 2 * len(known) + 1 else 0
