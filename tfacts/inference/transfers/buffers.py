"""Stacks and tensor arrays, which are resources. Their elements have the shapes of all that is put in them."""

from __future__ import annotations

from tfacts.inference.node import Node
from tfacts.inference.sizes import Size, multiply
from tfacts.inference.tensors import (
    SCALAR,
    Cell,
    ListContents,
    Shape,
    Tensor,
    lasting_integers,
    narrowed,
    scalar,
    with_elements,
    with_integers,
)
from tfacts.inference.transfers import transfer


@transfer("Stack StackV2")
def new_stack(node: Node) -> Tensor:
    return Tensor(cells=frozenset([Cell(node.op, None)]))


@transfer("StackPush StackPushV2")
def push(node: Node) -> Tensor:
    node.state.buffers.write(node[0], node[1].shape)
    node.state.stacked_integers.write(node[0], lasting_integers(node[1]))
    return node[1]


@transfer("StackPop StackPopV2")
def pop(node: Node) -> Tensor:
    return with_integers(node.state.buffers.read(node[0]), node.state.stacked_integers.read(node[0]))


@transfer("TensorArray TensorArrayV2 TensorArrayV3")
def new_array(node: Node) -> list[Tensor]:
    length = None if node.flag("dynamic_size") else (node[0].sizes or (None,))[0]
    contents = ListContents(None if isinstance(length, int) and length < 0 else length, node.shape("element_shape"))
    return [Tensor(contents=contents, cells=frozenset([Cell(node.op, contents.declared)])), SCALAR]


@transfer("TensorArrayGradV3")
def gradient_array(node: Node) -> list[Tensor]:
    """A place that is not written gives zeros of the shape that the forward array has there."""
    cells = frozenset(Cell((cell.name, node.string("source")), None) for cell in node[0].cells)
    handle = Tensor(cells=cells, contents=ListContents(_length(node)))
    node.state.buffers.write(handle, _element(node))
    return [handle, SCALAR]


def _length(node: Node) -> Size:
    return node[0].contents.length if node[0].contents else None


def _element(node: Node) -> Shape:
    return narrowed(node.state.buffers.read(node[0]), node[0].contents.declared if node[0].contents else None)


@transfer("TensorArrayWrite TensorArrayWriteV2 TensorArrayWriteV3")
def write(node: Node) -> Tensor:
    node.state.buffers.write(node[0], node[2].shape)
    return SCALAR


@transfer("TensorArrayScatter TensorArrayScatterV2 TensorArrayScatterV3 TensorArrayUnpack")
def scatter(node: Node) -> Tensor:
    shape = node[-2].shape
    node.state.buffers.write(node[0], shape[1:] if shape else None)
    return SCALAR


@transfer("TensorArraySplit TensorArraySplitV2 TensorArraySplitV3")
def split(node: Node) -> Tensor:
    shape = node[1].shape
    length = node[2].splat if isinstance(node[2].splat, int) and node[2].splat >= 0 else None
    node.state.buffers.write(node[0], (length, *shape[1:]) if shape else None)
    return SCALAR


@transfer("TensorArrayRead TensorArrayReadV2 TensorArrayReadV3")
def read(node: Node) -> Tensor:
    return Tensor(_element(node))


@transfer("TensorArrayGather TensorArrayGatherV2 TensorArrayGatherV3")
def gather(node: Node) -> Tensor:
    element = narrowed(_element(node), node.shape("element_shape"))
    return Tensor(None if element is None else (node[1].element_count, *element))


@transfer("TensorArrayConcat TensorArrayConcatV2 TensorArrayConcatV3")
def concatenate(node: Node) -> list[Tensor]:
    """An empty array gives the shape that the op states, whatever its own element shape is."""
    rest, element = node.shape("element_shape_except0"), _element(node)
    if element and (rest is None or None in rest):
        rest = narrowed(element[1:], rest)
    length = _length(node)
    rows = element[0] if element and isinstance(element[0], int) and isinstance(length, int) else None
    return [Tensor(None if rest is None else (multiply(length, rows), *rest)), with_elements((length,), [rows])]


@transfer("TensorArraySize TensorArraySizeV2 TensorArraySizeV3")
def size(node: Node) -> Tensor:
    return scalar(_length(node))
