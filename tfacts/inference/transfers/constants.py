"""Ops that make a tensor from its description: constants, fills and ranges."""

from __future__ import annotations

import math
import re
from functools import lru_cache

from tfacts.inference import arithmetic
from tfacts.inference.arithmetic import FLOAT_FORMATS, fitted, float_from_bits
from tfacts.inference.indexing import small, tabulated
from tfacts.inference.node import Conflict, Node
from tfacts.inference.sizes import Polynomial, divide_exactly, subtract
from tfacts.inference.stated import type_shape
from tfacts.inference.tensors import Element, Tensor, with_elements
from tfacts.inference.transfers import transfer
from tfacts.inference.transfers.lists import zeroed
from tfacts.ir.attributes import STRING, as_integer, as_string
from tfacts.ir.dense import STRING_TYPE, as_dense

_LONGEST_DECODED = 4096
_LITERAL = re.compile(rf"{STRING}|[^\s,\[\]]+")
_FLOAT = re.compile(r"-?[0-9]+(?:\.[0-9]*)?(?:[eE][-+]?[0-9]+)?")
_BITS = re.compile("0x[0-9A-Fa-f]{1,16}")


@transfer("Const HostConst arith.constant")
def constant(node: Node) -> Tensor:
    text = node.attribute("value")
    return _decoded(text) if len(text) <= _LONGEST_DECODED else _undecoded(text)


def _undecoded(text: str) -> Tensor:
    start = text.rfind("> : tensor<")
    return Tensor(None if start < 0 else type_shape(text[start + len("> : ") :]))


@lru_cache(maxsize=4096)
def _decoded(text: str) -> Tensor:
    dense = as_dense(text)
    if dense is None or text.startswith(("dense<\0", 'dense<"0x')):
        return _undecoded(text)
    literals = _LITERAL.findall(text, len("dense<"), text.rfind("> : "))
    if len(literals) > 1 and not small(dense.shape):
        return Tensor(dense.shape)
    return with_elements(dense.shape, [fitted(as_element(each, dense.type), dense.type) for each in literals])


def as_element(literal: str, type: str) -> Element:
    if type == STRING_TYPE:
        return as_string(literal)
    if type not in FLOAT_FORMATS:
        return {"false": 0, "true": 1}.get(literal, as_integer(literal))
    if _BITS.fullmatch(literal):
        return float_from_bits(int(literal, 16), type) if type != "bf16" or len(literal) <= len("0xFFFF") else None
    return float(literal) if _FLOAT.fullmatch(literal) else None


@transfer("Fill")
def fill(node: Node) -> Tensor:
    return with_elements(node.dimensions(0), [node[1].splat])


@transfer("ZerosLike OnesLike")
def fill_like(node: Node) -> Tensor:
    if contents := node[0].contents:
        return zeroed(contents)
    return with_elements(node[0].shape, [fitted(int(node.type == "OnesLike"), node.result_type())])


@transfer("Empty")
def empty(node: Node) -> Tensor:
    return Tensor(node.dimensions(0))


@transfer("ImmutableConst _ParallelConcatStart ParallelConcat")
def of_stated_shape(node: Node) -> Tensor:
    return Tensor(node.shape("shape"))


@transfer("Range")
def sequence(node: Node) -> Tensor:
    start, limit, step = (node[index].splat for index in range(3))
    if step == 0:
        raise Conflict("the range has a step of 0")
    if isinstance(start, float) and isinstance(limit, float) and isinstance(step, float):
        return Tensor((_float_steps(start, limit, step, node.result_type()),))
    if not (isinstance(start, int | Polynomial) and isinstance(limit, int | Polynomial) and isinstance(step, int)):
        return Tensor((None,))
    distance = subtract(limit, start) if step > 0 else subtract(start, limit)
    if isinstance(distance, int) and distance < 0:
        raise Conflict(f"a step of {step} leads away from the limit of the range")
    count = -(-distance // abs(step)) if isinstance(distance, int) else divide_exactly(distance, abs(step))
    return tabulated((count,), lambda index: arithmetic.add(start, index[0] * step))


def _float_steps(start: float, limit: float, step: float, type: str) -> int | None:
    """Releases differ in the precision that they count with, so the two must agree."""
    rough = fitted(arithmetic.divide(fitted(limit - start, type), step), type)
    exact = (limit - start) / step
    if not (isinstance(rough, float) and 0 <= exact < 2**31 and math.isfinite(rough)):
        return None
    return math.ceil(exact) if math.ceil(exact) == math.ceil(rough) else None


@transfer("LinSpace")
def evenly_spaced(node: Node) -> Tensor:
    count = (node[2].sizes or (None,))[0]
    if isinstance(count, int) and count < 1:
        raise Conflict(f"the number of points is {count}, and must be positive")
    return Tensor((count,))
