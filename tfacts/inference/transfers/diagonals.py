"""Ops that make, take or set the diagonals of matrices."""

from __future__ import annotations

from tfacts.inference.arithmetic import is_less
from tfacts.inference.node import Conflict, Node, known
from tfacts.inference.sizes import add, subtract
from tfacts.inference.tensors import Tensor, shape_text
from tfacts.inference.transfers import transfer
from tfacts.inference.transfers.patterns import at_least_rank


@transfer("Diag")
def diagonal_tensor(node: Node) -> Tensor:
    return Tensor(known(at_least_rank(node, 0, 1)) * 2)


@transfer("DiagPart")
def diagonal_of_tensor(node: Node) -> Tensor:
    shape = node.ranked(0)
    return Tensor(node.equal_shapes(shape[: len(shape) // 2], shape[len(shape) // 2 :]))


def _band(node: Node, index: int) -> tuple[int, int] | None:
    """The lowest and the highest diagonal. The first versions of the ops know only the main one."""
    if node.type[-2:] not in ("V2", "V3"):
        return 0, 0
    given = node[index].integers
    if given and given[0] > given[-1]:
        raise Conflict(f"the band {shape_text(given)} has its lower diagonal above its upper one")
    return (given[0], given[-1]) if given else None


@transfer("MatrixDiag BatchMatrixDiag")
def diagonal_matrices(node: Node) -> Tensor:
    shape = known(at_least_rank(node, 0, 1))
    return Tensor((*shape, shape[-1]))


@transfer("MatrixDiagV2 MatrixDiagV3")
def band_matrices(node: Node) -> Tensor:
    """The least size that holds the band stands in for a size of -1. If both are -1, the matrices are square."""
    low, high = known(_band(node, 1))
    axes = 1 if low == high else 2
    shape = known(at_least_rank(node, 0, axes))
    least = subtract(shape[-1], min(high, 0)), add(shape[-1], max(low, 0))
    given = [(node[index].sizes or (None,))[0] for index in (2, 3)]
    if given == [-1, -1]:
        return Tensor((*shape[:-axes], *[add(shape[-1], max(-high, low, 0))] * 2))
    is_open = any(size != -1 and is_less(size, 0) != 0 for size in given)
    sizes = [
        size if is_less(size, 0) == 0 else fallback if size == -1 and not is_open else None
        for size, fallback in zip(given, least, strict=True)
    ]
    return Tensor((*shape[:-axes], *sizes))


@transfer("MatrixDiagPart BatchMatrixDiagPart MatrixDiagPartV2 MatrixDiagPartV3")
def diagonals_of_matrices(node: Node) -> Tensor:
    *batch, rows, columns = known(at_least_rank(node, 0, 2))
    low, high = known(_band(node, 1))
    height, width = add(rows, min(high, 0)), subtract(columns, max(low, 0))
    length = height if is_less(width, height) == 0 else width if is_less(height, width) == 0 else None
    if is_less(length, 0):
        raise Conflict(f"the shape {shape_text(node[0].shape)} has no diagonal {low if low > 0 else high}")
    return Tensor((*batch, length) if low == high else (*batch, high - low + 1, length))


@transfer("MatrixBandPart BatchMatrixBandPart MatrixSetDiag BatchMatrixSetDiag MatrixSetDiagV2 MatrixSetDiagV3")
def same_matrices(node: Node) -> Tensor:
    return Tensor(at_least_rank(node, 0, 2))
