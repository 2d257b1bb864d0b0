"""The built-in functors and string tests. Arithmetic is exact and never wraps around. Strings are bytes."""

from __future__ import annotations

import operator
import re
import warnings
from collections.abc import Callable
from functools import lru_cache, partial
from typing import NamedTuple

BITS = 64  # A number that is read or shown must fit in this many bits.
_BOUND = 1 << (BITS - 1)
_WORKING_BITS = 1024  # This bounds intermediate results, so that a recursive rule cannot fill the memory.
_TOO_LARGE = f"the result has more than {_WORKING_BITS:,} bits"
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
    partial: bool = False  # it may raise `Undefined`, so it waits for the rule's other conditions


def fits(number: int) -> bool:
    return -_BOUND <= number < _BOUND


def checked(number: int) -> int:
    if number.bit_length() > _WORKING_BITS:
        raise Undefined(_TOO_LARGE)
    return number


def _bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def _divide(left: int, right: int) -> int:
    if right == 0:
        raise Undefined("division by zero")
    quotient = abs(left) // abs(right)
    return quotient if (left < 0) == (right < 0) else -quotient


def _power(base: int, exponent: int) -> int:
    if exponent < 0:
        return _divide(1, base) ** (2 + exponent % 2) if abs(base) <= 1 else 0
    if abs(base) > 1 and exponent > _WORKING_BITS:
        raise Undefined(_TOO_LARGE)
    return checked(base**exponent)


def _shift_count(count: int) -> int:
    if not 0 <= count < BITS:
        raise Undefined(f"a shift by {count} bits; it must be from 0 to {BITS - 1}")
    return count


def _unsigned_shift(number: int, count: int) -> int:
    if not fits(number):
        raise Undefined(f"bshru needs a {BITS}-bit number")
    return (number % (1 << BITS)) >> count if _shift_count(count) else number


def _substring(text: str, start: int, length: int) -> str:
    if start < 0:
        return ""
    part = slice(start, start + length if length >= 0 else None)
    return text[part] if text.isascii() else _bytes(text)[part].decode("utf-8", "surrogateescape")


def read_number(digits: str, sign: int) -> int | None:
    """The value of a decimal, `0x` or `0b` number; None if it does not fit."""
    try:
        value = sign * int(digits, 10 if digits.isdigit() else 0)
    except ValueError:  # Python refuses thousands of digits.
        return None
    return value if fits(value) else None


def _to_number(text: str) -> int:
    match = re.match(r"\s*([-+]?)(0x[0-9a-fA-F]+|0b[01]+|[0-9]+)", text)
    value = read_number(match[2], -1 if match[1] == "-" else 1) if match else None
    if value is None:
        raise Undefined(f"to_number({text!r}): not a {BITS}-bit number")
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


# The compiler writes these as Python's own operators, and checks the size of the result.
INLINED = {"+": "{} + {}", "-": "{} - {}", "*": "{} * {}", "unary -": "-{}"}
FUNCTORS = {
    "+": _binary(operator.add),
    "-": _binary(operator.sub),
    "*": _binary(operator.mul),
    "/": _binary(_divide, partial=True),
    "%": _binary(lambda a, b: a - b * _divide(a, b), partial=True),
    "^": _binary(_power, partial=True),
    "band": _binary(lambda a, b: a & b),
    "bor": _binary(lambda a, b: a | b),
    "bxor": _binary(lambda a, b: a ^ b),
    "bshl": _binary(lambda a, b: checked(a << _shift_count(b)), partial=True),
    "bshr": _binary(lambda a, b: a >> _shift_count(b), partial=True),
    "bshru": _binary(_unsigned_shift, partial=True),
    "land": _binary(lambda a, b: int(bool(a and b))),
    "lor": _binary(lambda a, b: int(bool(a or b))),
    "lxor": _binary(lambda a, b: int(bool(a) != bool(b))),
    "unary -": Builtin(("number",), "number", operator.neg),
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
