"""Ops that move blocks of an image between its spatial axes and its depth or its batch."""

from __future__ import annotations

from tfacts.inference.node import Conflict, Node, known
from tfacts.inference.sizes import Size, divide_exactly, multiply, product, subtract, total
from tfacts.inference.tensors import Tensor, shape_text
from tfacts.inference.transfers import transfer
from tfacts.inference.transfers.pads import paddings


def _divided(size: Size, block: Size, what: str) -> Size:
    if isinstance(size, int) and isinstance(block, int) and size % block:
        raise Conflict(f"{what} is {size}, and must be a multiple of {block}")
    return divide_exactly(size, block)


def _block_size(node: Node) -> int:
    size = node.integer("block_size")
    return known(size if size > 1 else None)


@transfer("SpaceToDepth DepthToSpace")
def between_space_and_depth(node: Node) -> Tensor:
    layout, block = node.string("data_format"), _block_size(node)
    sizes = dict(zip(known(layout if layout in ("NHWC", "NCHW") else None), node.ranked(0, 4), strict=True))
    if node.type == "SpaceToDepth":
        sizes["H"], sizes["W"] = _divided(sizes["H"], block, "the height"), _divided(sizes["W"], block, "the width")
        sizes["C"] = multiply(sizes["C"], block**2)
    else:
        sizes["H"], sizes["W"] = multiply(sizes["H"], block), multiply(sizes["W"], block)
        sizes["C"] = _divided(sizes["C"], block**2, "the depth")
    return Tensor(tuple(sizes.values()))


def _blocks(node: Node) -> tuple[tuple[Size, ...], tuple[Size, ...], list[Size]]:
    """The operand's shape, and for each spatial axis the size of a block and how much is padded or cropped."""
    blocks: tuple[Size, ...]
    if node.type.endswith("ND"):
        shape, blocks = node.ranked(0), known(node[1].sizes)
    else:
        shape, blocks = node.ranked(0, 4), (_block_size(node),) * 2
    if len(shape) <= len(blocks) or any(isinstance(each, int) and each < 1 for each in blocks):
        raise Conflict(f"the shape {shape_text(shape)} has no blocks of the shape {shape_text(blocks)}")
    return shape, blocks, list(map(total, paddings(node, -1, len(blocks))))


@transfer("SpaceToBatch SpaceToBatchND")
def space_to_batch(node: Node) -> Tensor:
    shape, blocks, added = _blocks(node)
    spatial = (
        _divided(total((shape[axis], more)), block, f"the padded size of axis {axis}")
        for axis, (block, more) in enumerate(zip(blocks, added, strict=True), 1)
    )
    return Tensor((product((shape[0], *blocks)), *spatial, *shape[1 + len(blocks) :]))


@transfer("BatchToSpace BatchToSpaceND")
def batch_to_space(node: Node) -> Tensor:
    shape, blocks, cropped = _blocks(node)
    spatial = list(map(subtract, map(multiply, shape[1:], blocks), cropped))
    if any(isinstance(size, int) and size < 0 for size in spatial):
        raise Conflict(f"the shape {shape_text(shape)} is too small to be cropped by {shape_text(tuple(cropped))}")
    return Tensor((_divided(shape[0], product(blocks), "the batch size"), *spatial, *shape[1 + len(blocks) :]))
