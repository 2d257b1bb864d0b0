"""Ops that give a tensor another element type."""

from __future__ import annotations

import re

from tfacts.inference.arithmetic import converted
from tfacts.inference.indexing import mapped
from tfacts.inference.node import Conflict, Node, known
from tfacts.inference.tensors import UNKNOWN, Tensor, scalar
from tfacts.inference.transfers import transfer
from tfacts.ir.types import is_resource


@transfer("ToBool")
def truth(node: Node) -> Tensor:
    """A scalar is true unless it is zero or the empty string, and any other tensor unless it is empty."""
    operand = node[0]
    if operand.shape == ():
        return scalar(converted(len(operand.splat) if isinstance(operand.splat, str) else operand.splat, "i1"))
    return scalar(converted(operand.element_count, "i1"))


@transfer("Cast _HostCast")
def cast(node: Node) -> Tensor:
    operand = node[0]
    if operand.contents or (operand.cells and is_resource(node.result_type())):
        return operand
    if not operand.elements or node.op.shared_attributes.get("Truncate") == "true":
        return Tensor(operand.shape)
    type = node.result_type()
    return mapped(operand.shape, lambda element: converted(element, type), operand)


@transfer(trait="casts")
def retype(node: Node) -> Tensor:
    """A cast between two spellings of one tensor."""
    is_same = len(node.operands) == len(node.results) == 1 and node.operand_type(0) == node.result_type()
    return node[0] if is_same else UNKNOWN


@transfer("Bitcast")
def bitcast(node: Node) -> Tensor:
    shape, given, wanted = node.ranked(0), byte_width(node.operand_type(0)), byte_width(node.result_type())
    if given >= wanted:
        return Tensor(shape if given == wanted else (*shape, given // wanted))
    if not shape:
        raise Conflict("a scalar cannot be cast to a wider type")
    node.equal(shape[-1], wanted // given, "the last dimension and the ratio of the types' sizes")
    return Tensor(shape[:-1])


def byte_width(type: str) -> int:
    """In bytes."""
    match = known(re.fullmatch(r"(complex<)?(?:u?i|b?f|!tf_type\.qu?int)(1|8|16|32|64)>?", type))
    return max(int(match[2]) // 8, 1) * (2 if match[1] else 1)
