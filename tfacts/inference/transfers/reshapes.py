"""Ops that give the same elements another shape, or another order of axes."""

from __future__ import annotations

from tfacts.inference.equations import has_elements
from tfacts.inference.indexing import rearranged, spliced
from tfacts.inference.node import Conflict, Node, known
from tfacts.inference.sizes import Polynomial, Size, divide_exactly, is_nonnegative, product
from tfacts.inference.tensors import Tensor, of_rank, shape_text, with_elements
from tfacts.inference.transfers import transfer


@transfer("Reshape")
def reshape(node: Node) -> Tensor:
    operand, wanted = node[0], node[1].sizes
    if wanted is None:
        return with_elements(None, operand.elements)
    if wanted.count(-1) > 1 or any(isinstance(size, int) and size < -1 for size in wanted):
        raise Conflict(f"{shape_text(wanted)} is not a shape: only one size may be negative, and it must be -1")
    try:
        return with_elements(_resolved(node, wanted), operand.elements)
    except Conflict:
        raise Conflict(f"the shape {shape_text(operand.shape)} cannot be reshaped to {shape_text(wanted)}") from None


def _resolved(node: Node, wanted: tuple[Size, ...]) -> tuple[Size, ...]:
    """Unless one size is -1, any that is not surely a dimension may be."""
    shape, count = node[0].shape, node[0].element_count
    doubtful = [axis for axis, size in enumerate(wanted) if size == -1] or [
        axis for axis, size in enumerate(wanted) if size is None or not (is_nonnegative(size) or size in (shape or ()))
    ]
    if not doubtful or (isinstance(count, Polynomial) and count == product(wanted) and -1 not in wanted):
        node.equal(count, product(wanted))
        return wanted
    if shape is None or len(doubtful) > 1:
        return tuple(None if axis in doubtful else size for axis, size in enumerate(wanted))
    others = spliced(wanted, doubtful[0])
    is_decided = -1 in wanted or has_elements(others)  # Beside a size of 0, any other fits.
    return spliced(wanted, doubtful[0], _quotient(shape, others) if is_decided else None)


def _quotient(dividends: tuple[Size, ...], divisors: tuple[Size, ...]) -> Size:
    """What -1 stands for. If a divisor is 0, the kernel leaves all zeros out of both products.

    So the quotient need not hold for an empty request.
    """
    left, rest = list(dividends), []
    for size in divisors:
        if size is not None and size in left:
            left.remove(size)
        else:
            rest.append(size)
    if not (has_elements(divisors) or has_elements((*left, *rest))):
        return None
    count, divisor = product(left), product(rest)
    if isinstance(count, int) and isinstance(divisor, int) and count % divisor and has_elements(dividends):
        raise Conflict
    return divide_exactly(count, divisor)


@transfer("ExpandDims")
def expand(node: Node) -> Tensor:
    shape, axis = node[0].shape, node.number(1)
    if shape is None or axis is None:
        is_unit = shape is not None and all(size == 1 for size in shape)
        return with_elements(None if shape is None else (1 if is_unit else None,) * (len(shape) + 1), node[0].elements)
    if not -len(shape) - 1 <= axis <= len(shape):
        raise Conflict(f"an axis cannot be inserted at {axis} in the shape {shape_text(shape)}")
    return Tensor(spliced(shape, axis % (len(shape) + 1), 1, dropping=0), node[0].elements)


@transfer("Squeeze")
def squeeze(node: Node) -> Tensor:
    shape, given = node[0].shape, node.integers("squeeze_dims")
    if shape is None or not (given or all(isinstance(size, int) for size in shape)):
        return with_elements(None, node[0].elements)
    axes = {node.axis(axis, len(shape)) for axis in given} or {axis for axis, size in enumerate(shape) if size == 1}
    for axis in sorted(axes):
        try:
            node.equal(shape[axis], 1)
        except Conflict:
            raise Conflict(f"axis {axis} of the shape {shape_text(shape)} is not 1, and cannot be squeezed") from None
    return Tensor(tuple(size for axis, size in enumerate(shape) if axis not in axes), node[0].elements)


@transfer("Transpose ConjugateTranspose")
def transpose(node: Node) -> Tensor:
    operand, given = node[0], node[1].sizes
    if given is None:
        return with_elements(of_rank(operand.rank), [operand.splat])
    shape = known(of_rank(len(given))) if operand.shape is None else operand.shape
    order = [node.axis(axis, len(shape)) if isinstance(axis, int) else None for axis in given]
    named = [axis for axis in order if axis is not None]
    if len(order) != len(shape) or len(set(named)) < len(named):
        raise Conflict(f"{shape_text(given)} is not a permutation of the axes of {shape_text(operand.shape)}")
    result = tuple(None if axis is None else shape[axis] for axis in order)
    return rearranged(operand, result, lambda index: [at for _, at in sorted(zip(named, index, strict=True))])
