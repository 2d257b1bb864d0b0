"""Pools and their gradients, and the ops that cut an image into patches."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import starmap

from tfacts.inference.arithmetic import converted, divide, fitted
from tfacts.inference.node import Node, NotInferred, known
from tfacts.inference.sizes import Size, divide_exactly, product
from tfacts.inference.tensors import Element, Tensor
from tfacts.inference.transfers import transfer
from tfacts.inference.transfers.constants import as_element
from tfacts.inference.transfers.patterns import follow
from tfacts.inference.transfers.windows import Layout, slide
from tfacts.ir.attributes import as_array

follow("MaxPoolGrad MaxPoolGradV2 MaxPool3DGrad MaxPoolGradWithArgmax FractionalMaxPoolGrad", "[...] -> [...]")
follow("MaxPoolGradGrad MaxPoolGradGradV2 MaxPool3DGradGrad", "* [...] -> [...]")
follow("AvgPoolGrad FractionalAvgPoolGrad", "<a, b, c, d> -> [a, b, c, d]")
follow("AvgPool3DGrad", "<a, b, c, d, e> -> [a, b, c, d, e]")


def pooled(node: Node, layout: Layout, window: Sequence[int], strides: Sequence[int]) -> Tensor:
    sizes = slide(node, node.ranked(0, layout.rank), layout, [window[axis] for axis in layout.spatial], strides)
    if window[layout.channels] != 1:
        if node.type not in ("MaxPool", "MaxPoolV2"):
            raise NotInferred
        sizes[layout.channels] = divide_exactly(sizes[layout.channels], max(0, window[layout.channels]))
    return Tensor(tuple(sizes))


@transfer("MaxPool AvgPool MaxPool3D AvgPool3D")
def pool(node: Node) -> Tensor:
    rank = 5 if node.type.endswith("3D") else 4
    return pooled(node, Layout.of(node, rank), node.integers("ksize", rank), node.integers("strides", rank))


@transfer("MaxPoolV2")
def pool_by_operands(node: Node) -> Tensor:
    window, strides = node[1].integers or (), node[2].integers or ()
    if len(window) == len(strides) == 4:
        return pooled(node, Layout.of(node, 4), window, strides)
    return Tensor((node.ranked(0, 4)[0], None, None, None))


@transfer("MaxPoolWithArgmax")
def pool_with_positions(node: Node) -> list[Tensor]:
    return [pooled(node, Layout.last(4), node.integers("ksize", 4), node.integers("strides", 4))] * 2


@transfer("FractionalMaxPool FractionalAvgPool")
def fractional_pool(node: Node) -> list[Tensor]:
    """The two sequences of boundaries are one longer than exporters record, and are left unknown."""
    ratios = [as_element(each.partition(" : ")[0], "f32") for each in as_array(node.attribute("pooling_ratio"))]
    pairs = zip(node.ranked(0, 4), known(ratios if len(ratios) == 4 else None), strict=True)
    return [Tensor(tuple(starmap(_shrunk, pairs))), Tensor((None,)), Tensor((None,))]


def _shrunk(size: Size, ratio: Element) -> Size:
    if ratio == 1:
        return size
    quotient = converted(fitted(divide(converted(size, "f32"), fitted(ratio, "f32")), "f32"), "i32")
    return quotient if isinstance(quotient, int) and quotient > 0 else None


@transfer("ExtractImagePatches ExtractVolumePatches")
def patches(node: Node) -> Tensor:
    rank = 4 if node.type == "ExtractImagePatches" else 5
    window, rates = node.integers("ksizes", rank)[1:-1], node.integers("rates", 4) if rank == 4 else None
    if min(window) < 1:
        raise NotInferred
    *sizes, channels = slide(
        node, node.ranked(0, rank), Layout.last(rank), window, node.integers("strides", rank), rates
    )
    return Tensor((*sizes, product((*window, channels))))
