"""Brings the names that MLIR used until 2021 up to date."""

from __future__ import annotations

import re
import sys

from tfacts.ir.attributes import format_sizes
from tfacts.ir.core import Attributes

_OPS = {
    "br": "cf.br",
    "builtin.func": "func.func",
    "call": "func.call",
    "cond_br": "cf.cond_br",
    "constant": "arith.constant",
    "func": "func.func",
    "module": "builtin.module",
    "return": "func.return",
}
_OPS |= {f"std.{old}": _OPS[old] for old in ("br", "call", "cond_br", "constant", "return")}
_SEGMENTS = {"operand_segment_sizes": "operandSegmentSizes", "result_segment_sizes": "resultSegmentSizes"}
_OLD_ATTRIBUTES = ("type", *_SEGMENTS)


def modern_dialect(name: str) -> str:
    """Until 2021, the types and attributes of `tf_type` belonged to `tf`."""
    return f"tf_type{name[2:]}" if name.startswith("tf.") else name


def modern_name(name: str) -> str:
    return sys.intern(_OPS.get(name, name))


def modern_attributes(name: str, written: Attributes) -> Attributes:
    if written.keys().isdisjoint(_OLD_ATTRIBUTES):
        return written
    attributes = dict(written)
    if name in ("func.func", "tfg.func") and "function_type" not in attributes and "type" in attributes:
        attributes["function_type"] = attributes.pop("type")
    for old, new in _SEGMENTS.items():
        if old not in attributes:
            continue
        sizes = re.fullmatch(r"dense<\[?([0-9, ]{1,1000})\]?> : vector<([0-9]{1,2})xi32>", attributes[old])
        text = attributes.pop(old)
        if sizes:
            numbers = [int(number) for number in re.findall("[0-9]+", sizes[1])]
            text = format_sizes(numbers * int(sizes[2]) if len(numbers) == 1 else numbers)
        attributes[new] = text
    return attributes
