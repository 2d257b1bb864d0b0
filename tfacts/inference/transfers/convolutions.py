"""Convolutions and their gradients. A transposed convolution is the gradient for the input."""

from __future__ import annotations

from contextlib import suppress

from tfacts.inference.node import Conflict, Node, NotInferred, known
from tfacts.inference.sizes import Size, multiply
from tfacts.inference.tensors import Tensor, of_rank, shape_text
from tfacts.inference.transfers import transfer
from tfacts.inference.transfers.patterns import as_dimensions, described, follow, same_size
from tfacts.inference.transfers.windows import Layout, slide

follow("Conv2DBackpropFilter DepthwiseConv2dNativeBackpropFilter", "* <h, w, i, o> -> [h, w, i, o]")
follow("Conv3DBackpropFilterV2", "* <d, h, w, i, o> -> [d, h, w, i, o]")
follow("DepthwiseConv2dNativeBackpropInput", "<a, b, c, d> -> [a, b, c, d]")
follow("Conv2DBackpropInputV2 Conv3DBackpropInput Dilation2DBackpropInput", "[...] -> [...]")
follow("Conv2DBackpropFilterV2 Conv3DBackpropFilter Dilation2DBackpropFilter", "* [...] -> [...]")


def convolved(node: Node, layout: Layout, channels: Size) -> Tensor:
    image, window = node.ranked(0, layout.rank), node.ranked(1, layout.rank)[:-2]
    strides, dilations = node.integers("strides", layout.rank), node.integers("dilations", layout.rank)
    sizes = slide(node, image, layout, window, strides, dilations)
    sizes[layout.channels] = channels
    return Tensor(of_rank(layout.rank) if 0 in sizes else tuple(sizes))  # oneDNN gives its input for an empty result.


@transfer("Conv2D Conv3D")
def convolution(node: Node) -> Tensor:
    """An input with a multiple of the filter's channels is convolved in groups."""
    layout = Layout.of(node, 4 if node.type == "Conv2D" else 5)
    given, (taken, made) = node.ranked(0, layout.rank)[layout.channels], node.ranked(1, layout.rank)[-2:]
    result = convolved(node, layout, made)
    if isinstance(given, int) and isinstance(taken, int) and given and taken:
        if given % taken:
            raise _misfit(node, f"which takes {taken} channels, not {given}")
        if isinstance(outputs := known(result.shape)[layout.channels], int) and outputs % (given // taken):
            raise _misfit(node, f"whose {made} outputs cannot be split into {given // taken} groups")
    return result


def _misfit(node: Node, clause: str) -> Conflict:
    return Conflict(f"{described(node, 0)} and {described(node, 1)}, {clause}")


@transfer("Conv")
def convolution_of_any_rank(node: Node) -> Tensor:
    image, kernel = node.ranked(0), node.ranked(1)
    extra, rank = node.integer("batch_dims") - 1, len(kernel)
    if rank not in (4, 5) or extra < 0 or len(image) != rank + extra:
        raise NotInferred
    layout = Layout.of(node, rank)
    dilations = node.integers("dilations", rank) if node.integers("dilations") else None
    sizes = slide(node, image[extra:], layout, kernel[:-2], node.integers("strides", rank), dilations)
    sizes[layout.channels] = kernel[-1]
    return Tensor((*image[:extra], *sizes))


@transfer("DepthwiseConv2dNative")
def depthwise_convolution(node: Node) -> Tensor:
    layout = Layout.of(node, 4)
    node.ranked(0, 4)
    multiplier = node.ranked(1, 4)[3]
    return convolved(node, layout, multiply(same_size(node, (0, layout.channels), (1, 2)), multiplier))


@transfer("Conv2DBackpropInput Conv3DBackpropInputV2")
def transposed_convolution(node: Node) -> Tensor:
    """The first operand gives the whole shape, or in 2D only the height and the width."""
    rank = 4 if node.type == "Conv2DBackpropInput" else 5
    layout, sizes = Layout.of(node, rank), as_dimensions(node[0])
    if 0 in (node[1].element_count, node[2].element_count, *(sizes or ())):  # The kernel then checks next to nothing.
        raise NotInferred
    batch, channels = node.ranked(2, rank)[0], node.ranked(1, rank)[-2]
    same_size(node, (1, -1), (2, layout.channels))
    if sizes is not None and len(sizes) == 2 and rank == 4:
        sizes = (batch, channels, *sizes) if layout.channels == 1 else (batch, *sizes, channels)
    if sizes is not None and len(sizes) == rank:
        with suppress(NotInferred):
            _undo_convolution(node, layout, sizes)
    return Tensor(of_rank(rank) if sizes is None else sizes)


def _undo_convolution(node: Node, layout: Layout, wanted: tuple[Size, ...]) -> None:
    """The convolution of an image of the wanted shape must have the batch and the extent of the last operand."""
    strides, dilations = node.integers("strides", layout.rank), node.integers("dilations", layout.rank)
    window, given = node.ranked(1, layout.rank)[:-2], node.ranked(2, layout.rank)
    sizes = slide(node, wanted, layout, window, strides, dilations)
    if 0 in sizes:  # oneDNN accepts some windows that are a little larger than the image.
        return
    sizes[layout.channels] = given[layout.channels]
    try:
        node.equal_shapes(tuple(sizes), given)
    except Conflict:
        needs = f"the output shape {shape_text(wanted)} needs an input of {shape_text(tuple(sizes))}"
        raise Conflict(f"{needs}, not {shape_text(given)}") from None


@transfer("Dilation2D")
def dilation(node: Node) -> Tensor:
    image, window = node.ranked(0, 4), node.ranked(1, 3)[:2]
    sizes = slide(node, image, Layout.last(4), window, node.integers("strides", 4), node.integers("rates", 4))
    return Tensor((*sizes[:3], same_size(node, (0, 3), (1, 2))))
