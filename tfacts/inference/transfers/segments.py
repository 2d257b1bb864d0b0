"""Ops that group elements by an id or a value: segments, unique values, counts and buckets."""

from __future__ import annotations

from tfacts.inference.indexing import spliced
from tfacts.inference.node import Conflict, Node, known
from tfacts.inference.tensors import Tensor, of_rank
from tfacts.inference.transfers import transfer
from tfacts.inference.transfers.patterns import as_dimension, as_dimensions, described, follow, match
from tfacts.inference.transfers.ragged import rows_of_splits
from tfacts.inference.transfers.sparse import sparse_results

follow("SegmentMax SegmentMean SegmentMin SegmentProd SegmentSum", "[n, ...] [n] -> [?, ...]")
follow("SegmentMaxV2 SegmentMinV2 SegmentProdV2 SegmentSumV2", "[n, ...] [n] <k> -> [k, ...]")
follow("SparseSegmentMean SparseSegmentSqrtN SparseSegmentSum", "[?, ...] [n] [n] -> [?, ...]")
follow(
    """SparseSegmentMeanWithNumSegments SparseSegmentSqrtNWithNumSegments SparseSegmentSumWithNumSegments
    SparseSegmentMeanGrad SparseSegmentSqrtNGrad SparseSegmentSumGrad""",
    "[?, ...] [n] [n] <k> -> [k, ...]",
)
follow("SparseSegmentMeanGradV2 SparseSegmentSqrtNGradV2 SparseSegmentSumGradV2", "[?, ...] -> [m, ...] [m]")
follow("Unique UniqueWithCounts", "[n] -> [m] [n] [m]")
follow("Bincount", "* <bins> -> [bins]")
follow("HistogramFixedWidth", "* * <bins> -> [bins]")
follow("Bucketize", "[...] -> [...]")
follow("LowerBound UpperBound", "[batch, ?] [batch, n] -> [batch, n]")


@transfer("UnsortedSegmentJoin UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd UnsortedSegmentSum")
def unsorted_segments(node: Node) -> Tensor:
    data, ids = node.ranked(0), node.ranked(1)
    try:
        node.equal_shapes(data[: len(ids)], ids)
    except Conflict:
        raise Conflict(f"{described(node, 0)} and {described(node, 1)}, with which it must start") from None
    return Tensor((as_dimension(node[2]), *data[len(ids) :]))


@transfer("UniqueV2 UniqueWithCountsV2")
def unique_along_axis(node: Node) -> list[Tensor]:
    if node[1].element_count == 0:
        return match(node, "[n] -> [m] [n] [m]")
    shape, given, count = node[0].shape, node.number(1), node.unknown_size("m")
    if shape is None or given is None:
        return [Tensor(of_rank(node[0].rank)), Tensor((None,)), Tensor((count,))]
    axis = node.axis(given, len(shape))
    return [Tensor(spliced(shape, axis, count)), Tensor((shape[axis],)), Tensor((count,))]


@transfer("DenseBincount")
def dense_bincount(node: Node) -> Tensor:
    """Each row of a matrix has counts of its own."""
    return Tensor((*node.ranked(0)[:-1], as_dimension(node[1])))


@transfer("SparseBincount")
def sparse_bincount(node: Node) -> Tensor:
    sizes = known(as_dimensions(node[2]))
    return Tensor((*sizes[:-1][:1], as_dimension(node[3])))


@transfer("RaggedBincount")
def ragged_bincount(node: Node) -> Tensor:
    return Tensor((rows_of_splits(node, 0), as_dimension(node[2])))


@transfer("DenseCountSparseOutput SparseCountSparseOutput RaggedCountSparseOutput")
def sparse_counts(node: Node) -> list[Tensor]:
    if node.type == "RaggedCountSparseOutput":
        return sparse_results(node, (None, None))
    sizes = node[0].shape if node.type == "DenseCountSparseOutput" else node[2].sizes
    return sparse_results(node, of_rank(min(len(sizes), 2)) if sizes else None)


@transfer("BoostedTreesBucketize")
def bucketize_each(node: Node) -> list[Tensor]:
    """The features come first, and then the boundaries of each."""
    return [Tensor(((node[index].shape or (None,))[0],)) for index in range(len(node.results))]
