"""Ops that quantize, and ops on quantized tensors. These also give the least and the greatest value of their range."""

from __future__ import annotations

from tfacts.inference.node import Node
from tfacts.inference.tensors import SCALAR, Tensor
from tfacts.inference.transfers import transfer
from tfacts.inference.transfers.convolutions import convolved
from tfacts.inference.transfers.linear_algebra import matmul
from tfacts.inference.transfers.patterns import follow
from tfacts.inference.transfers.pools import pooled
from tfacts.inference.transfers.windows import Layout

follow(
    """Dequantize FakeQuantWithMinMaxArgs FakeQuantWithMinMaxArgsGradient FakeQuantWithMinMaxVars QuantizeAndDequantize
    QuantizeAndDequantizeV2 QuantizeAndDequantizeV3 QuantizeAndDequantizeV4 UniformDequantize UniformQuantize
    UniformQuantizedClipByValue UniformRequantize""",
    "[...] -> [...]",
)
follow("FakeQuantWithMinMaxVarsPerChannel", "[..., depth] [depth] [depth] -> [..., depth]")
follow("FakeQuantWithMinMaxVarsPerChannelGradient", "[..., depth] -> [..., depth] [depth] [depth]")
follow(
    """FakeQuantWithMinMaxVarsGradient QuantizeDownAndShrinkRange QuantizedBiasAdd QuantizedInstanceNorm QuantizedRelu
    QuantizedRelu6 Requantize""",
    "[...] -> [...] [] []",
)
follow("RequantizationRange", "-> [] []")
follow("QuantizedResizeBilinear", "[batch, ?, ?, depth] <height, width> -> [batch, height, width, depth] [] []")

_RANGE = (SCALAR, SCALAR)


@transfer("QuantizeV2")
def quantize(node: Node) -> list[Tensor]:
    """With an axis, each slice along it has a range of its own."""
    return [Tensor(node[0].shape), *(_RANGE if node.integer("axis") == -1 else [Tensor(node[1].shape)] * 2)]


@transfer("QuantizedAdd QuantizedMul")
def quantized_binary(node: Node) -> list[Tensor]:
    return [Tensor(node.broadcast(node[0].shape, node[1].shape)), *_RANGE]


@transfer("QuantizedMatMul")
def quantized_matmul(node: Node) -> list[Tensor]:
    return [matmul(node), *_RANGE]


@transfer("QuantizedConv2D")
def quantized_convolution(node: Node) -> list[Tensor]:
    return [convolved(node, Layout.last(4), node.ranked(1, 4)[3]), *_RANGE]


@transfer("QuantizedAvgPool QuantizedMaxPool")
def quantized_pool(node: Node) -> list[Tensor]:
    return [pooled(node, Layout.last(4), node.integers("ksize", 4), node.integers("strides", 4)), *_RANGE]
