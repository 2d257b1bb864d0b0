"""Arithmetic on single elements, as the CPU kernels do it. A size is taken not to overflow 32 bits."""

from __future__ import annotations

import math
import operator
import struct
from collections.abc import Callable

from tfacts.inference import sizes
from tfacts.inference.sizes import Polynomial, Size, divide_exactly, is_nonnegative, sole_symbol
from tfacts.inference.tensors import Element

INTEGER_RANGES = {
    **{f"i{bits}": range(-(2 ** (bits - 1)), 2 ** (bits - 1)) for bits in (8, 16, 32, 64)},
    **{f"ui{bits}": range(2**bits) for bits in (8, 16, 32, 64)},
    "i1": range(2),
}
# The bits of the significand, and the exponent of the least normal number.
FLOAT_FORMATS = {"f16": (11, -14), "bf16": (8, -126), "f32": (24, -126), "f64": (53, -1022)}


def fitted(element: Element, type: str) -> Element:
    """The element as a tensor of this type holds it. It is unknown if it overflows."""
    if isinstance(element, Polynomial):
        fits = type in ("i32", "i64") and all(coefficient in INTEGER_RANGES[type] for _, coefficient in element.terms)
        return element if fits else None
    if isinstance(element, int | float) and type in FLOAT_FORMATS:
        return _rounded(element, type)
    if isinstance(element, int):
        return int(element) if element in INTEGER_RANGES.get(type, ()) else None
    return element if isinstance(element, str) and type == "!tf_type.string" else None


def _rounded(number: float, type: str) -> float | None:
    """A subnormal number is unknown, since the kernels may flush it to zero."""
    if number == 0 or not math.isfinite(number):
        return None if math.isnan(number) or (number == 0 and math.copysign(1, number) < 0) else float(number)
    bits, least = FLOAT_FORMATS[type]
    fraction, exponent = math.frexp(number)
    if not least < exponent <= 2 - least:
        return None
    rounded = math.ldexp(round(fraction * 2**bits), exponent - bits)
    return rounded if type == "f64" or abs(rounded) < 2.0 ** (2 - least) else None


def float_from_bits(bits: int, type: str) -> float:
    code = {"f16": "e", "f64": "d"}.get(type, "f")
    data = (bits << 16 if type == "bf16" else bits).to_bytes(8, "little")
    return float(struct.unpack_from(f"<{code}", data)[0])


def converted(element: Element, type: str) -> Element:
    """What a cast to this type gives."""
    if type == "i1":
        return negation(is_equal(element, 0))
    if isinstance(element, Polynomial) and type != "i64" and not _is_of_dimensions(element):
        return None
    if isinstance(element, float) and type in INTEGER_RANGES:
        return fitted(int(element), type) if math.isfinite(element) else None
    if isinstance(element, int | float) and type in FLOAT_FORMATS:
        # The kernels reach the short formats by way of 32 bits, and so round twice.
        single = element if type == "f64" else fitted(element, "f32")
        return None if isinstance(element, int) and abs(element) > 2**53 else fitted(single, type)
    return fitted(element, type)


def _is_of_dimensions(size: Size) -> bool:
    """Arithmetic on any other symbol may wrap around."""
    return isinstance(size, int) or (size is not None and all(symbol.is_dimension for symbol in size.symbols()))


def _on_either(
    on_floats: Callable[[float, float], float], on_sizes: Callable[[Size, Size], Size]
) -> Callable[[Element, Element], Element]:
    def apply(left: Element, right: Element) -> Element:
        if isinstance(left, float | str) or isinstance(right, float | str):
            return on_floats(left, right) if isinstance(left, float) and isinstance(right, float) else None
        return on_sizes(left, right)

    return apply


def _floor_divide(left: Size, right: Size) -> Size:
    if isinstance(left, int) and isinstance(right, int):
        return left // right if right else None
    if not (_is_of_dimensions(left) and _is_of_dimensions(right)):
        return left if right == 1 else None
    if isinstance(left, Polynomial) and isinstance(right, int) and right:
        left = sizes.subtract(left, dict(left.terms).get((), 0) % right)
    return divide_exactly(left, right)


def _truncate_divide(left: Size, right: Size) -> Size:
    if isinstance(left, int) and isinstance(right, int) and right:
        return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)
    quotient = _floor_divide(left, right)
    is_floor = (is_nonnegative(left) and is_nonnegative(right)) or sizes.multiply(quotient, right) == left
    return quotient if is_floor else None


def _remainder(divide: Callable[[Size, Size], Size]) -> Callable[[Element, Element], Element]:
    return _on_either(_unknown, lambda left, right: sizes.subtract(left, sizes.multiply(divide(left, right), right)))


def _unknown(left: float, right: float) -> float:
    return math.nan


add = _on_either(operator.add, sizes.add)
subtract = _on_either(operator.sub, sizes.subtract)
multiply = _on_either(operator.mul, sizes.multiply)
divide = _on_either(lambda left, right: left / right if right else math.nan, _truncate_divide)
floor_divide = _on_either(_unknown, _floor_divide)
truncate_divide = _on_either(_unknown, _truncate_divide)
floor_remainder = _remainder(_floor_divide)
truncate_remainder = _remainder(_truncate_divide)


def negative(element: Element) -> Element:
    return -element if isinstance(element, float) else subtract(0, element)


def is_less(left: Element, right: Element) -> int | None:
    if isinstance(left, int | float) and isinstance(right, int | float):
        return int(left < right)
    if not (isinstance(left, int | Polynomial) and isinstance(right, int | Polynomial)):
        return None
    if left == right or (isinstance(right, int) and _least(left) >= right):
        return 0
    if (clamped := sole_symbol(left)) and (bound := sole_symbol(right)) and clamped.least_dimension == bound.name != "":
        return 0
    if isinstance(left, int) and left < _least(right):
        return 1
    if not (_is_of_dimensions(left) and _is_of_dimensions(right)):
        return None
    excess = sizes.subtract(left, right)
    return 0 if is_nonnegative(excess) else 1 if is_nonnegative(sizes.subtract(-1, excess)) else None


def _least(size: int | Polynomial) -> float:
    return symbol.least if (symbol := sole_symbol(size)) else -math.inf


def is_equal(left: Element, right: Element) -> int | None:
    if left is None or right is None:
        return None
    if left == right or not (isinstance(left, Polynomial) or isinstance(right, Polynomial)):
        return int(left == right)
    return 0 if is_less(left, right) or is_less(right, left) else None


def maximum(left: Element, right: Element) -> Element:
    return left if is_less(left, right) == 0 else right if is_less(right, left) == 0 else None


def minimum(left: Element, right: Element) -> Element:
    return right if is_less(left, right) == 0 else left if is_less(right, left) == 0 else None


def negation(truth: Element) -> int | None:
    return int(not truth) if isinstance(truth, int) else None


def conjunction(left: Element, right: Element) -> int | None:
    return 0 if 0 in (left, right) else 1 if left == right == 1 else None


def disjunction(left: Element, right: Element) -> int | None:
    return 1 if 1 in (left, right) else 0 if left == right == 0 else None
