"""Biases, normalization, softmax, losses, and the best of a row."""

from __future__ import annotations

from tfacts.inference.node import Conflict, Node, known
from tfacts.inference.sizes import Size
from tfacts.inference.tensors import Tensor, shape_text
from tfacts.inference.transfers import transfer
from tfacts.inference.transfers.patterns import as_dimension, at_least_rank, described, follow, same_size
from tfacts.inference.transfers.windows import Layout

follow("Softmax LogSoftmax", "[..., classes] -> [..., classes]")
follow("LRN LRNGrad", "[batch, height, width, depth] -> [batch, height, width, depth]")
follow("SparseSoftmaxCrossEntropyWithLogits", "[batch, classes] [batch] -> [batch] [batch, classes]")
follow("InTopK InTopKV2", "[batch, ?] [batch] -> [batch]")
follow("NthElement", "[..., ?] -> [...]")
follow("IsotonicRegression", "[...] -> [...] [...]")


def _channel_axis(node: Node) -> int:
    return 1 if node.type != "BiasAddV1" and node.string("data_format") == "NCHW" else -1


@transfer("BiasAdd BiasAddV1")
def bias_add(node: Node) -> Tensor:
    node.ranked(1, 1)
    sizes, axis = list(known(at_least_rank(node, 0, 2))), _channel_axis(node)
    sizes[axis] = same_size(node, (0, axis), (1, 0))
    return Tensor(tuple(sizes))


@transfer("BiasAddGrad")
def bias_gradient(node: Node) -> Tensor:
    shape = at_least_rank(node, 0, 2)
    return Tensor((shape[_channel_axis(node)] if shape else None,))


@transfer("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3")
def batch_norm(node: Node) -> list[Tensor]:
    """In training, the given mean and variance may be empty. The shape of the last result depends on the device."""
    shape = node[0].shape
    if shape is not None and len(shape) not in (4, 5):
        raise Conflict(f"{described(node, 0)}, and must have rank 4 or 5")
    layout = Layout.of(node, len(node.string("data_format")) if shape is None else len(shape))
    channels: Size = None
    for index in range(1, 3 if node.flag("is_training") else 5):
        node.ranked(index, 1)
        channels = node.equal(channels, same_size(node, (0, layout.channels), (index, 0)), "the numbers of channels")
    if shape is not None:
        shape = (*shape[: layout.channels], channels, *shape[layout.channels + 1 :])
    return [Tensor(shape), *[Tensor((channels,))] * 4]


follow("FusedBatchNormGrad FusedBatchNormGradV2 FusedBatchNormGradV3", "[...] [...] [c] -> [...] [c] [c]")


@transfer("SoftmaxCrossEntropyWithLogits")
def cross_entropy(node: Node) -> list[Tensor]:
    shape = node.broadcast(node[0].shape, node[1].shape)
    if shape is not None and len(shape) != 2:
        raise Conflict(f"the logits and the labels broadcast to {shape_text(shape)}, which is not a matrix")
    batch, classes = shape or (None, None)
    return [Tensor((batch,)), Tensor((batch, classes))]


@transfer("TopK TopKV2")
def top_k(node: Node) -> list[Tensor]:
    *rows, columns = known(at_least_rank(node, 0, 1))
    k = node.integer("k") if node.type == "TopK" else as_dimension(node[1])
    if isinstance(k, int) and (k < 0 or (isinstance(columns, int) and k > columns)):
        raise Conflict(f"{described(node, 0)}, whose rows have no {k} largest elements")
    return [Tensor((*rows, k))] * 2
