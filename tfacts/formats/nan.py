"""Finds NaN in the bytes of a tensor."""

from __future__ import annotations

from typing import NamedTuple

_LARGE = 1 << 18  # bytes; from here on, NumPy is worth its import


class _Format(NamedTuple):
    width: int  # of one number, in bytes
    infinity: int  # Without their sign, the bits of a NaN are a greater number than these.


_FORMATS = {
    "f16": _Format(2, 0x7C00),
    "bf16": _Format(2, 0x7F80),
    "f32": _Format(4, 0x7F80 << 16),
    "f64": _Format(8, 0x7FF0 << 48),
}
_FORMATS |= {"complex<f32>": _FORMATS["f32"], "complex<f64>": _FORMATS["f64"]}
# The highest bytes that no NaN has.
_FINITE = {
    each: bytes(byte for byte in range(256) if byte & 0x7F < each.infinity >> 8 * (each.width - 1))
    for each in _FORMATS.values()
}


def number_width(element: str) -> int:
    """The bytes of one floating-point number of this element type, or 0 if it has none."""
    return _FORMATS[element].width if element in _FORMATS else 0


def is_nan(bits: int, element: str) -> bool:
    width, infinity = _FORMATS[element]
    return bits & (1 << 8 * width - 1) - 1 > infinity


def has_nan(data: bytes, element: str, order: str = "<") -> bool:
    if element not in _FORMATS:
        return False
    width, infinity = form = _FORMATS[element]
    if len(data) < _LARGE and not data[width - 1 if order == "<" else 0 :: width].translate(None, _FINITE[form]):
        return False
    import numpy as np

    # A positive NaN is among the greatest signed integers, and a negative one among the greatest unsigned ones.
    signed, unsigned = (np.frombuffer(data, f"{order}{kind}{width}", len(data) // width) for kind in "iu")
    return int(signed.max(initial=0)) > infinity or int(unsigned.max(initial=0)) > infinity | 1 << 8 * width - 1
