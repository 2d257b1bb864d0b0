"""Ops that compute each element of their result from the corresponding elements of their operands."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from functools import reduce

from tfacts.inference import arithmetic
from tfacts.inference.arithmetic import converted, fitted, is_equal, is_less, maximum, minimum, negation, negative
from tfacts.inference.indexing import mapped
from tfacts.inference.node import Conflict, Node, known
from tfacts.inference.tensors import UNKNOWN, Element, Shape, Tensor, scalar, shape_text
from tfacts.inference.transfers import transfer
from tfacts.ir.types import is_resource


def _rounding(function: Callable[[float], int]) -> Callable[[Element], Element]:
    def apply(element: Element) -> Element:
        if isinstance(element, float) and math.isfinite(element):
            return math.copysign(function(element), element)
        return element

    return apply


def _testing(function: Callable[[float], bool]) -> Callable[[Element], Element]:
    return lambda element: function(element) if isinstance(element, float) else None


def _on_integers(function: Callable[[int, int], int | None]) -> Callable[[Element, Element], Element]:
    return lambda left, right: function(left, right) if isinstance(left, int) and isinstance(right, int) else None


def _or_zero(function: Callable[[Element, Element], Element]) -> Callable[[Element, Element], Element]:
    return lambda left, right: 0 if right == 0 else function(left, right)


_FOLDS: dict[str, Callable[..., Element]] = {
    "Abs": lambda element: maximum(element, negative(element)),
    "Ceil": _rounding(math.ceil),
    "Floor": _rounding(math.floor),
    "IsFinite": _testing(math.isfinite),
    "IsInf": _testing(math.isinf),
    "IsNan": _testing(math.isnan),
    "LogicalNot": negation,
    "Neg": negative,
    "Relu": lambda element: maximum(element, 0),
    "Rint": _rounding(round),
    "Round": _rounding(round),
    "Sign": lambda element: arithmetic.subtract(is_less(0, element), is_less(element, 0)),
    "Square": lambda element: arithmetic.multiply(element, element),
    "Add": arithmetic.add,
    "AddV2": arithmetic.add,
    "BitwiseAnd": _on_integers(int.__and__),
    "BitwiseOr": _on_integers(int.__or__),
    "BitwiseXor": _on_integers(int.__xor__),
    "Div": arithmetic.divide,
    "DivNoNan": _or_zero(arithmetic.divide),
    "Equal": is_equal,
    "FloorDiv": arithmetic.floor_divide,
    "FloorMod": arithmetic.floor_remainder,
    "Greater": lambda left, right: is_less(right, left),
    "GreaterEqual": lambda left, right: negation(is_less(left, right)),
    "Less": is_less,
    "LessEqual": lambda left, right: negation(is_less(right, left)),
    "LogicalAnd": arithmetic.conjunction,
    "LogicalOr": arithmetic.disjunction,
    "Maximum": maximum,
    "Minimum": minimum,
    "Mod": arithmetic.truncate_remainder,
    "Mul": arithmetic.multiply,
    "MulNoNan": _or_zero(arithmetic.multiply),
    "NotEqual": lambda left, right: negation(is_equal(left, right)),
    "Pow": _on_integers(lambda base, power: base**power if 0 <= power < 64 else None),
    "RealDiv": arithmetic.divide,
    "Sub": arithmetic.subtract,
    "TruncateDiv": arithmetic.truncate_divide,
    "TruncateMod": arithmetic.truncate_remainder,
}


def _folded(node: Node, shape: Shape, *operands: Tensor) -> Tensor:
    fold = _FOLDS.get(node.type)
    if fold is None or not any(each.elements for each in operands):
        return Tensor(shape)
    type = node.result_type()
    return mapped(shape, lambda *elements: fitted(fold(*elements), type), *operands)


@transfer(
    "BesselI0 BesselI0e BesselI1 BesselI1e BesselJ0 BesselJ1 BesselK0 BesselK0e BesselK1 BesselK1e BesselY0 BesselY1 "
    "Dawsn Expint FresnelCos FresnelSin PopulationCount Spence",
    trait="unary",
)
def unary(node: Node) -> Tensor:
    return _folded(node, node[0].shape, node[0])


@transfer(
    "CheckNumerics CheckNumericsV2 Copy CopyHost DebugGradientIdentity DebugIdentity DebugIdentityV2 DebugIdentityV3 "
    "GuaranteeConst Print"
)
def unchanged(node: Node) -> Tensor:
    return Tensor(node[0].shape, node[0].elements, node[0].contents)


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
    if not operand.elements or node.op.attributes.get("Truncate") == "true":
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


@transfer("Igamma IgammaGradA Igammac NextAfter Polygamma RandomGammaGrad Zeta", trait="binary")
def binary(node: Node) -> Tensor:
    left, right = node[0], node[1]
    return _folded(node, node.broadcast(left.shape, right.shape), left, right)


@transfer("Equal NotEqual")
def equality(node: Node) -> Tensor:
    """If told to, the op gives one scalar for shapes that do not broadcast."""
    if node.flag("incompatible_shape_error"):
        return binary(node)
    pairs = zip(node.ranked(0)[::-1], node.ranked(1)[::-1], strict=False) if () not in _shapes(node) else ()
    doubtful = [pair for pair in pairs if 1 not in pair and not is_equal(*pair)]
    if any(isinstance(one, int) and isinstance(other, int) for one, other in doubtful):
        return scalar(int(node.type == "NotEqual"))
    return UNKNOWN if doubtful else binary(node)


def _shapes(node: Node) -> list[Shape]:
    return [each.shape for each in node.operands]


@transfer("ApproximateEqual EluGrad LeakyReluGrad Relu6Grad ReluGrad SeluGrad SoftplusGrad SoftsignGrad")
def of_one_shape(node: Node) -> Tensor:
    return Tensor(node.equal_shapes(node[0].shape, node[1].shape))


@transfer("InvGrad ReciprocalGrad RsqrtGrad SigmoidGrad SqrtGrad TanhGrad")
def of_one_size(node: Node) -> Tensor:
    """The kernel of some releases compares only the numbers of elements."""
    node.equal(node[0].element_count, node[1].element_count, "the operands' numbers of elements")
    return Tensor(node[0].shape)


@transfer("AddN AccumulateNV2")
def add_all(node: Node) -> Tensor:
    shape = reduce(node.equal_shapes, _shapes(node), node[0].shape)
    if not all(each.elements for each in node.operands):
        return Tensor(shape)
    type = node.result_type()
    if len(node.operands) > 2 and type in arithmetic.FLOAT_FORMATS:  # The order of the additions would matter.
        return Tensor(shape)
    return mapped(shape, lambda *elements: fitted(reduce(arithmetic.add, elements), type), *node.operands)


@transfer("ClipByValue")
def clip(node: Node) -> Tensor:
    def clipped(element: Element, least: Element, most: Element) -> Element:
        return maximum(minimum(element, most), least) if is_less(most, least) == 0 else None

    for bound in (node[1], node[2]):
        if bound.shape:
            node.equal_shapes(node[0].shape, bound.shape)
    return mapped(node[0].shape, clipped, node[0], node[1], node[2])


@transfer("Betainc")
def of_one_shape_or_scalar(node: Node) -> Tensor:
    shapes: list[Shape] = [shape for shape in _shapes(node) if shape]
    return Tensor(reduce(node.equal_shapes, shapes) if shapes else None if None in _shapes(node) else ())


def _chosen(condition: Element, if_true: Element, if_false: Element) -> Element:
    return if_true if condition == 1 or if_true == if_false else if_false if condition == 0 else None


@transfer("Select")
def select_rows(node: Node) -> Tensor:
    """The condition is a scalar, a vector that picks rows, or has the shape of the other two."""
    condition, shape = node[0], node.equal_shapes(node[1].shape, node[2].shape)
    if condition.shape and len(condition.shape) > 1:
        shape = node.equal_shapes(condition.shape, shape)
    elif condition.shape and shape is not None:
        if not shape:
            raise Conflict(f"a condition of the shape {shape_text(condition.shape)} cannot select between scalars")
        shape = (node.equal(condition.shape[0], shape[0], "the numbers of conditions and of rows"), *shape[1:])
        condition = Tensor((shape[0], *(1,) * (len(shape) - 1)), condition.elements)
    return mapped(shape, _chosen, condition, node[1], node[2])


@transfer("SelectV2")
def select(node: Node) -> Tensor:
    shape = node.broadcast(node[0].shape, node.broadcast(node[1].shape, node[2].shape))
    return mapped(shape, _chosen, node[0], node[1], node[2])
