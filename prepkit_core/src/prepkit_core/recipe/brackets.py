"""Brackets around the inputs of a formula, only where its meaning needs them."""

import re
from collections.abc import Callable, Sequence

_QUOTED = re.compile(r"""(["'])(?:(?!\1)[^\\]|\\.)*\1""")
_LEVELS = ["if else", "and not", "< <= > >= ==", "+ -", "* /", "^"]
_BINDING = {sign: level for level, signs in enumerate(_LEVELS, 1) for sign in signs.split()}
_TIGHTEST = len(_LEVELS) + 1
_NUMBER = r"(?:(?<= )-)?\d[\d.]*(?:e[-+]?\d+)?"
_SIGN = r"-+*/%^<>=!&|~"
_TOKEN = re.compile(rf"\0\d+\0|{_NUMBER}|[{_SIGN}]+|[^{_SIGN}()\[\],\s\0]+|\S")
# An input that follows or meets one of these stands alone on that side.
_OPENING, _CLOSING = ("", "(", "[", ",", "="), ("", ")", "]", ",")


def bracketed(write: Callable[[Sequence[str]], str], inputs: Sequence[str]) -> list[str]:
    """`write` makes the formula from the text of its inputs."""
    needed = {f"\0{place}\0": 0 for place in range(len(inputs))}
    tokens = ["", *_tokens(write(list(needed))), ""]
    for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if token in needed:
            left = 0 if before in _OPENING else _level(before, not_chaining="- / ^")
            right = 0 if after in _CLOSING else _level(after, not_chaining="^")
            needed[token] = max(needed[token], left, right)
    return [
        f"({text})" if _binding(text) < least else text
        for text, least in zip(inputs, needed.values(), strict=True)
    ]


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(_QUOTED.sub("x", text))


def _level(sign: str, not_chaining: str) -> int:
    """How tightly an input must hold together beside this sign."""
    level = _BINDING.get(sign, _TIGHTEST)
    return level + (sign in not_chaining.split() or level in (_BINDING["if"], _BINDING["<"]))


def _binding(text: str) -> int:
    """That of the loosest sign outside all brackets and quotes."""
    outside, depth = [""], 0
    for token in _tokens(text):
        # A bracket is an operand itself only if no function's name comes before it.
        if depth == 0 and (token not in "([" or outside[-1] in ("", *_BINDING)):
            outside.append(token)
        depth += (token in "([") - (token in ")]")
    signs, operands = outside[2::2], outside[1::2]
    if len(operands) == len(signs) or any(operand in _BINDING for operand in operands):
        return 0
    # A plugin's own sign, like a leading one, is safe only in brackets.
    return min((_BINDING.get(sign, 0) for sign in signs), default=_TIGHTEST)
