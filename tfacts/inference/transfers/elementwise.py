"""Ops that compute each element of their result from the corresponding elements of their operands."""

from __future__ import annotations

from functools import reduce

from tfacts.inference import arithmetic
from tfacts.inference.arithmetic import fitted, is_equal, is_less, maximum, minimum
from tfacts.inference.folds import FOLDS
from tfacts.inference.indexing import mapped
from tfacts.inference.node import Conflict, Node
from tfacts.inference.sizes import Polynomial, sole_symbol
from tfacts.inference.tensors import UNKNOWN, Element, ListContents, Shape, Tensor, scalar, shape_text
from tfacts.inference.transfers import transfer
from tfacts.inference.transfers.lists import summed


def _folded(node: Node, shape: Shape, *operands: Tensor) -> Tensor:
    fold = FOLDS.get(node.type)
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


@transfer("Igamma IgammaGradA Igammac NextAfter Polygamma RandomGammaGrad Zeta", trait="binary")
def binary(node: Node) -> Tensor:
    left, right = node[0], node[1]
    return _folded(node, node.broadcast(left.shape, right.shape), left, right)


@transfer("Maximum")
def clamp_from_below(node: Node) -> Tensor:
    """An unknown result keeps its bound. That decides `minimum(n, maximum(n, x))`, the length of `tf.math.bincount`."""
    result, bounds = binary(node), [each.splat for each in node.operands if isinstance(each.splat, int)]
    names = [symbol.name for each in node.operands if (symbol := sole_symbol(each.splat)) and symbol.name]
    if result.shape != () or result.elements or not (bounds or names) or node.result_type() not in ("i32", "i64"):
        return result
    if not (symbol := sole_symbol(node.unknown_size("element"))):
        return result
    clamped = symbol._replace(least=bounds[0]) if bounds else symbol._replace(least_dimension=names[0])
    return scalar(Polynomial.of(clamped._replace(is_dimension=False)))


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
    if any(each.contents for each in node.operands):
        return summed([each.contents or ListContents() for each in node.operands])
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
