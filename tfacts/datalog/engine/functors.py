"""The built-in functors and string tests. Numbers are 32 bits wide and strings are bytes, as in Soufflé."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable
from functools import lru_cache, partial
from typing import NamedTuple

_MATCH_SECONDS = 2
_POSIX_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "blank": r" \t",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r"\s",
    "upper": "A-Z",
    "xdigit": "0-9A-Fa-f",
}


class Undefined(Exception):
    """A functor has no value for its arguments."""


class Builtin(NamedTuple):
    parameters: tuple[str, ...]  # each `number`, `symbol` or `any`; all the `any` of one call agree
    result: str
    function: Callable[..., int | str]
    variadic: bool = False  # the last parameter repeats
    partial: bool = False  # it may raise `Undefined`


def wrap(number: int) -> int:
    return (number + 0x80000000 & 0xFFFFFFFF) - 0x80000000


def _bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def _divide(left: int, right: int) -> int:
    if right == 0:
        raise Undefined("division by zero")
    quotient = abs(left) // abs(right)
    return wrap(quotient if (left < 0) == (right < 0) else -quotient)


def _power(base: int, exponent: int) -> int:
    if exponent < 0:
        return _divide(1, base) ** (2 + exponent % 2) if abs(base) <= 1 else 0
    return wrap(pow(base, exponent, 2**32))


def _substring(text: str, start: int, length: int) -> str:
    if start < 0:
        return ""
    part = slice(start, start + length if length >= 0 else None)
    return text[part] if text.isascii() else _bytes(text)[part].decode("utf-8", "surrogateescape")


def _to_number(text: str) -> int:
    match = re.match(r"\s*([-+]?)(0x[0-9a-fA-F]{1,32}|0b[01]{1,64}|[0-9]{1,32})", text)
    value = int(match[1] + match[2], 10 if match[2].isdigit() else 0) if match else None
    if value is None or value != wrap(value):
        raise Undefined(f"to_number({text!r}): not a 32-bit number")
    return value


def numbers(start: int, stop: int, step: int | None = None) -> range:
    """The values of the functor `range`."""
    if step == 0:
        return range(start, start + (start != stop))
    return range(start, stop, step or (1 if start <= stop else -1))


@lru_cache(maxsize=1024)
def _matcher(text: str) -> Callable[[bytes], object] | None:
    # Python reads a stray brace as a letter, where C++ refuses the pattern.
    if "{" in re.sub(r"\\.|\[(?:\[:\w+:\]|\\.|[^\]])*+\]|\{\d+(?:,\d*)?\}", "", text):
        return None
    translated = re.sub(r"\[:(\w+):\]", lambda match: _POSIX_CLASSES.get(match[1], match[0]), text)
    try:
        with warnings.catch_warnings(action="ignore"):
            compiled = re.compile(_bytes(translated))
    except (re.error, OverflowError, RecursionError, ValueError):
        return None
    return _timed_matcher(compiled.pattern) if re.search(r"\)[*+{]", translated) else compiled.fullmatch


def _timed_matcher(pattern: bytes) -> Callable[[bytes], object] | None:
    """A repeated group can take exponential time, and `re` cannot be stopped."""
    import regex  # slow to import

    try:
        return partial(regex.compile(pattern).fullmatch, timeout=_MATCH_SECONDS)
    except regex.error:
        return None


def is_pattern(text: str) -> bool:
    return _matcher(text) is not None


def matches(pattern: str, text: str) -> bool | None:
    """None for a malformed pattern, which satisfies neither `match` nor `!match`."""
    matcher = _matcher(pattern)
    try:
        return None if matcher is None else matcher(_bytes(text)) is not None
    except TimeoutError:
        advice = "let each repeated group match a text in only one way"
        raise Undefined(f"one match of {pattern!r} takes over {_MATCH_SECONDS} seconds; {advice}") from None


def _binary(function: Callable[[int, int], int], partial: bool = False) -> Builtin:
    return Builtin(("number", "number"), "number", function, partial=partial)


FUNCTORS = {
    "+": _binary(lambda a, b: wrap(a + b)),
    "-": _binary(lambda a, b: wrap(a - b)),
    "*": _binary(lambda a, b: wrap(a * b)),
    "/": _binary(_divide, partial=True),
    "%": _binary(lambda a, b: wrap(a - b * _divide(a, b)), partial=True),
    "^": _binary(_power, partial=True),
    "band": _binary(lambda a, b: a & b),
    "bor": _binary(lambda a, b: a | b),
    "bxor": _binary(lambda a, b: a ^ b),
    "bshl": _binary(lambda a, b: wrap(a << (b & 31))),
    "bshr": _binary(lambda a, b: a >> (b & 31)),
    "bshru": _binary(lambda a, b: wrap((a & 0xFFFFFFFF) >> (b & 31))),
    "land": _binary(lambda a, b: int(bool(a and b))),
    "lor": _binary(lambda a, b: int(bool(a or b))),
    "lxor": _binary(lambda a, b: int(bool(a) != bool(b))),
    "unary -": Builtin(("number",), "number", lambda a: wrap(-a)),
    "bnot": Builtin(("number",), "number", lambda a: ~a),
    "lnot": Builtin(("number",), "number", lambda a: int(not a)),
    "min": Builtin(("any", "any"), "any", min, variadic=True),
    "max": Builtin(("any", "any"), "any", max, variadic=True),
    "cat": Builtin(("symbol",), "symbol", lambda *parts: "".join(parts), variadic=True),
    "strlen": Builtin(("symbol",), "number", lambda text: len(text if text.isascii() else _bytes(text))),
    "substr": Builtin(("symbol", "number", "number"), "symbol", _substring),
    "to_number": Builtin(("symbol",), "number", _to_number, partial=True),
    "to_string": Builtin(("any",), "symbol", str),
}
