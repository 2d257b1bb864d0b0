"""Ops on sparse tensors, each of which is three values: its indices, its values and its dense shape."""

from __future__ import annotations

from functools import reduce

from tfacts.inference.node import Conflict, Node, NotInferred, known
from tfacts.inference.sizes import BATCH, Polynomial, Size, Symbol, divide_exactly, is_nonnegative, product, total
from tfacts.inference.tensors import Shape, Tensor, join_shapes, shape_text, vector
from tfacts.inference.transfers import transfer
from tfacts.inference.transfers.patterns import as_dimensions, described, follow, match

follow("SparseToDense", "* <...> -> [...]")
follow("SparseReorder", "[n, rank] [n] -> [n, rank] [n]")
follow("SparseFillEmptyRows", "[n, rank] [n] <rows, ...> -> [m, rank] [m] [rows] [n]")
follow("SparseFillEmptyRowsGrad", "[n] -> [n] []")
follow("SparseSoftmax SparseDenseCwiseAdd SparseDenseCwiseDiv SparseDenseCwiseMul", "[n, ?] [n] -> [n]")
follow("SparseAdd", "[?, rank] * <...> -> [n, rank] [n] <...>")
follow("SparseAddGrad", "* [a, ?] [b, ?] -> [a] [b]")
follow("SparseSparseMaximum SparseSparseMinimum", "[?, rank] -> [n, rank] [n]")
follow("SparseTensorDenseAdd", "* * * [...] -> [...]")
follow("SparseSlice", "* * [rank] -> [n, rank] [n] [rank]")
follow("SparseSliceGrad", "* [n, ?] -> [n]")
follow("SerializeSparse", "-> [3]")
follow("SerializeManySparse", "* * <batch, ...> -> [batch, 3]")
follow("AddSparseToTensorsMap", "-> []")
follow("AddManySparseToTensorsMap", "* * <batch, ...> -> [batch]")
follow("DeserializeSparse DeserializeManySparse TakeManySparseFromTensorsMap", "-> [n, rank] [n] [rank]")
follow("SetSize", "* * <..., ?> -> [...]")


def sparse_results(node: Node, sizes: Shape, count: Size = None) -> list[Tensor]:
    """A sparse tensor with this dense shape and number of values."""
    if sizes is None:
        return match(node, "-> [n, rank] [n] [rank]", n=count)
    named = [node.unknown_size(f"size {axis}") if size is None else size for axis, size in enumerate(sizes)]
    return [*match(node, "-> [n, rank] [n]", n=count, rank=len(sizes)), vector(named)]


@transfer("SparseReshape")
def sparse_reshape(node: Node) -> list[Tensor]:
    count, rank, given, wanted = node.ranked(0, 2)[0], node.ranked(2, 1)[0], as_dimensions(node[1]), node[2].sizes
    if wanted is None:
        return [Tensor((count, rank)), Tensor((rank,))]
    sizes = [size if is_nonnegative(size) else None for size in wanted]
    if given is not None and wanted.count(-1) == sizes.count(None) == 1:
        sizes[wanted.index(-1)] = divide_exactly(product(given), product(each for each in sizes if each is not None))
    return [Tensor((count, rank)), sparse_results(node, tuple(sizes))[2]]


@transfer("SparseConcat")
def sparse_concat(node: Node) -> list[Tensor]:
    parts = len(node.operands) // 3
    count = total(node.ranked(parts + index, 1)[0] for index in range(parts))
    shapes = [as_dimensions(each) for each in node.operands[2 * parts :]]
    ranks = {len(each) for each in shapes if each is not None}
    if len(ranks) != 1:
        return sparse_results(node, None, count)
    (rank,) = ranks
    axis = node.axis(node.integer("concat_dim"), rank)
    columns = zip(*(each or (None,) * rank for each in shapes), strict=True)
    sizes = (total(each) if at == axis else reduce(node.equal, each) for at, each in enumerate(columns))
    return sparse_results(node, tuple(sizes), count)


@transfer("SparseSplit")
def sparse_split(node: Node) -> list[Tensor]:
    parts, rank = len(node.results) // 3, node.ranked(3, 1)[0]
    counts = [node.unknown_size(f"values {index}") for index in range(parts)]
    return [
        *(Tensor((each, rank)) for each in counts),
        *(Tensor((each,)) for each in counts),
        *[Tensor((rank,))] * parts,
    ]


@transfer("SparseCross SparseCrossV2 SparseCrossHashed")
def sparse_cross(node: Node) -> list[Tensor]:
    """The first feature gives the number of rows. The dense features follow the sparse ones."""
    sparse = node.integer("N")
    first = as_dimensions(node[2 * sparse]) if sparse else node[0].shape
    rows = first[0] if first and len(first) == 2 else None
    # Without any row the width is 0. Merged requests always have one.
    is_full = node.type == "SparseCross" and not sparse and rows == Polynomial.of(Symbol(0, BATCH))
    widths = (each.shape[1] if each.shape and len(each.shape) == 2 else None for each in node.operands)
    return sparse_results(node, (rows, product(widths) if is_full else None))


def _reduced(node: Node) -> Shape:
    sizes, given = as_dimensions(node[2]), node[3].integers
    if sizes is None or given is None:
        return None
    axes = {node.axis(axis, len(sizes)) for axis in given}
    if node.flag("keep_dims"):
        return tuple(1 if axis in axes else size for axis, size in enumerate(sizes))
    return tuple(size for axis, size in enumerate(sizes) if axis not in axes)


@transfer("SparseReduceSum SparseReduceMax")
def reduce_to_dense(node: Node) -> Tensor:
    return Tensor(_reduced(node))


@transfer("SparseReduceSumSparse SparseReduceMaxSparse")
def reduce_to_sparse(node: Node) -> list[Tensor]:
    return sparse_results(node, _reduced(node))


@transfer("SparseTensorDenseMatMul")
def sparse_matmul(node: Node) -> Tensor:
    left, right = as_dimensions(node[2]) or (None, None), node.ranked(3, 2)
    if len(left) != 2:
        raise NotInferred
    rows, inner = left[::-1] if node.flag("adjoint_a") else left
    other, columns = right[::-1] if node.flag("adjoint_b") else right
    try:
        node.equal(inner, other)
    except Conflict:
        shapes = f"`a` has the dense shape {shape_text(left)} and {described(node, 3)}"
        raise Conflict(f"{shapes}, whose inner dimensions must be equal") from None
    return Tensor((rows, columns))


@transfer("DenseToDenseSetOperation DenseToSparseSetOperation SparseToSparseSetOperation")
def set_operation(node: Node) -> list[Tensor]:
    """The sets lie along the last axis."""
    sizes = as_dimensions(node[2]) if node.type == "SparseToSparseSetOperation" else node[0].shape
    return sparse_results(node, (*sizes[:-1], None) if sizes else None)


@transfer("EditDistance")
def edit_distance(node: Node) -> Tensor:
    """Each size is the larger of those of the two tensors."""
    return Tensor(known(join_shapes(as_dimensions(node[2]), as_dimensions(node[5])))[:-1])
