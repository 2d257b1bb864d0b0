"""Spells number literals as MLIR prints them."""

from __future__ import annotations

import math
import re
import struct
from functools import lru_cache

_INTEGER_TYPE = re.compile(r"([su]?)i([0-9]{1,3})|index")
_SIGNIFICAND_BITS = {"f16": 11, "bf16": 8, "f32": 24, "f64": 53}
_PACKING = {"f16": ">e", "f32": ">f", "f64": ">d"}


@lru_cache(maxsize=4096)
def format_number(literal: str, type: str) -> str:
    """Raises ValueError if the literal is no value of the type. A literal of an unknown type stays as it is."""
    if type in _SIGNIFICAND_BITS:
        return _format_float(literal, type)
    integer_type = _INTEGER_TYPE.fullmatch(type)
    if integer_type is None or (literal in ("true", "false") and type == "i1"):
        return literal
    if not re.fullmatch("-?(?:[0-9]{1,400}|0x[0-9A-Fa-f]+)", literal):
        raise ValueError(f"{literal} is not a value of type {type}")
    sign, bits = integer_type[1], int(integer_type[2] or 64)
    value, half = int(literal, 16 if "x" in literal else 10), 2**bits // 2
    if not (0 if sign == "u" else -half) <= value < (half if sign == "s" else 2**bits):
        raise ValueError(f"{literal} does not fit in {type}")
    if type == "i1":
        return "true" if value else "false"
    return str(value - 2**bits if value >= half and sign != "u" else value)


def _format_float(literal: str, type: str) -> str:
    if literal in ("true", "false") or literal.startswith("-0x"):
        raise ValueError(f"{literal} is not a value of type {type}")
    if literal.startswith("0x"):
        size = 2 if type == "bf16" else struct.calcsize(_PACKING[type])
        if int(literal, 16) >= 256**size:
            raise ValueError(f"{literal} does not fit in {type}")
        data = int(literal, 16).to_bytes(size)
    else:
        data = _pack(float(literal), type)
    (value,) = struct.unpack(">f", data + b"\0\0") if type == "bf16" else struct.unpack(_PACKING[type], data)
    if math.isfinite(value):
        sign = "-" if math.copysign(1, value) < 0 else ""
        digits, power = _digits(abs(value), 6)
        short = f"{sign}{digits[0]}.{digits[1:]:0<6}e{power:+03}"
        if _pack(float(short), type) == data:
            return short
        precision = 2 + _SIGNIFICAND_BITS[type] * 59 // 196
        digits, power = _digits(abs(value), precision)
        if power < -3 or power - len(digits) >= 3 or power >= precision:
            return f"{sign}{digits[0]}.{digits[1:] or 0}E{power:+}"
        if power < 0:
            return f"{sign}0.{'0' * (-power - 1)}{digits}"
        if power + 1 < len(digits):
            return f"{sign}{digits[: power + 1]}.{digits[power + 1 :]}"
    return f"0x{data.hex().upper()}"


def _pack(value: float, type: str) -> bytes:
    if type == "bf16":
        bits = int.from_bytes(_pack(value, "f32"))
        return (bits + 0x7FFF + (bits >> 16 & 1) >> 16).to_bytes(2)
    try:
        return struct.pack(_PACKING[type], value)
    except OverflowError:
        return struct.pack(_PACKING[type], math.copysign(math.inf, value))


def _digits(value: float, precision: int) -> tuple[str, int]:
    """The significant digits, and the power of ten of the first.

    LLVM drops surplus digits before it rounds, which is why 1e-4 in f32 prints as 9.99999974E-5.
    """
    if value == 0:
        return "0", 0
    numerator, denominator = value.as_integer_ratio()
    places = denominator.bit_length() - 1
    exact = numerator * 5**places
    dropped = max(exact.bit_length() - (precision * 196 + 58) // 59, 0) * 59 // 196
    kept = str(exact // 10**dropped)
    if len(kept) > precision:
        surplus = len(kept) - precision
        kept = str(int(kept[:precision]) + (kept[precision] >= "5")) + "0" * surplus
    return kept.rstrip("0"), len(kept) - 1 + dropped - places
