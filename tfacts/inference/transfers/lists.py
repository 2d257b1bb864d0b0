"""Tensor lists and optionals, which are values that hold tensors."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

from tfacts.inference.node import Node
from tfacts.inference.sizes import Size, add, is_nonnegative, multiply
from tfacts.inference.tensors import (
    SCALAR,
    ListContents,
    Shape,
    Tensor,
    join,
    join_all,
    join_shapes,
    lasting_integers,
    narrowed,
    scalar,
    vector,
    with_elements,
    with_integers,
)
from tfacts.inference.transfers import transfer

_OPEN = -1


def _list(contents: ListContents) -> Tensor:
    return Tensor((), contents=contents)


def _contents(node: Node) -> ListContents:
    return node[0].contents or ListContents()


def _blank(element_shape: Tensor, length: Size, has_gaps: bool = True) -> ListContents:
    """A size that may be negative might leave its dimension open, so it is unknown."""
    sizes = element_shape.sizes if element_shape.rank == 1 else None
    declared = sizes and tuple(size if size == _OPEN or is_nonnegative(size) else None for size in sizes)
    return ListContents(length, declared, None, True, has_gaps, is_rank_open=element_shape.shape == ())


def _with_item(
    contents: ListContents, item: Shape, integers: Shape = None, inner: Tensor | None = None
) -> ListContents:
    if not contents.is_blank:
        item, integers = join_shapes(contents.items, item), join_shapes(contents.integers, integers)
        inner = join(contents.inner, inner) if contents.inner and inner else None
    return contents._replace(items=item, integers=integers, inner=inner, is_blank=False)


def _as_inner(item: Tensor) -> Tensor | None:
    """What is kept of a list that is pushed on another: only numbers, and nothing of the lists inside it."""

    def numbers(sizes: Shape) -> Shape:
        return sizes and tuple(size if isinstance(size, int) else None for size in sizes)

    if (held := item.contents) is None or item.cells:
        return None
    length = held.length if isinstance(held.length, int) else None
    sizes = numbers(held.declared), numbers(held.items)
    return _list(ListContents(length, *sizes, held.is_blank, held.has_gaps, held.is_rank_open, numbers(held.integers)))


def _rows(tensor: Tensor) -> tuple[Size, Shape]:
    return (tensor.shape[0], tensor.shape[1:]) if tensor.shape else (None, None)


def _fixed(contents: ListContents) -> Shape:
    """The dimensions that its element shape does not leave open."""
    return contents.declared and tuple(None if size == _OPEN else size for size in contents.declared)


def _open_axes(contents: ListContents) -> set[int]:
    return {axis for axis, size in enumerate(contents.declared or ()) if size == _OPEN}


def _common_shape(contents: ListContents, element_shape: Tensor) -> Shape:
    """The shape that a read gives to all places. The items count only if both element shapes leave it open."""
    given = _blank(element_shape, None)
    stated = narrowed(_fixed(contents), _fixed(given))
    shapes = [each for each in (contents, given) if not each.is_rank_open]
    is_open = not shapes or set.intersection(*map(_open_axes, shapes))
    return narrowed(stated, contents.items) if is_open and not contents.is_blank else stated


def _item(contents: ListContents, element_shape: Tensor) -> Tensor:
    """A place that was never set gives zeros."""
    if contents.is_blank:
        return Tensor(_common_shape(contents, element_shape))
    item = narrowed(contents.items, _fixed(contents))
    if contents.has_gaps:
        return Tensor(join_shapes(item, _common_shape(contents, element_shape)))
    return contents.inner or with_integers(item, contents.integers)


def zeroed(contents: ListContents) -> Tensor:
    """What `ZerosLike` makes of a list."""
    return _list(contents._replace(integers=None, inner=None))


def summed(lists: Sequence[ListContents]) -> Tensor:
    """What `AddN` makes of lists. Their lengths must be equal, and their element shapes are merged."""
    lengths = [each.length for each in lists if each.length is not None]
    length = next((each for each in lengths if isinstance(each, int)), lengths[0] if lengths else None)
    joined = join_all(map(_list, lists)).contents or ListContents()
    fixed = reduce(narrowed, map(_fixed, lists))
    declared = narrowed(fixed, joined.declared)
    return _list(joined._replace(length=length, declared=declared, integers=None, inner=None))


def _stacked(length: Size, item: Shape) -> Tensor:
    return Tensor(None if item is None else (length, *item))


@transfer("EmptyTensorList")
def empty(node: Node) -> Tensor:
    return _list(_blank(node[0], 0, has_gaps=False))


@transfer("TensorListReserve")
def reserve(node: Node) -> Tensor:
    return _list(_blank(node[0], _length(node[1])))


def _length(tensor: Tensor) -> Size:
    (size,) = tensor.sizes if tensor.sizes and len(tensor.sizes) == 1 else (None,)
    return None if isinstance(size, int) and size < 0 else size


@transfer("TensorListFromTensor")
def from_tensor(node: Node) -> Tensor:
    length, item = _rows(node[0])
    return _list(_with_item(_blank(node[1], length, has_gaps=False), item))


@transfer("TensorListScatter TensorListScatterV2")
def scatter(node: Node) -> Tensor:
    """The list is as long as `num_elements` says, or else just long enough."""
    (size,) = (node[3].integers or (None,))[:1] if len(node.op.operands) > 3 else (-1,)
    length = size if size is None or size >= 0 else _reach(node[1])
    return _list(_with_item(_blank(node[2], length), _rows(node[0])[1]))


def _reach(indices: Tensor) -> int | None:
    """The length of the shortest list that has all these indices."""
    return None if indices.integers is None else max(indices.integers, default=-1) + 1


@transfer("TensorListScatterIntoExistingList")
def scatter_into(node: Node) -> Tensor:
    contents, reach = _with_item(_contents(node), _rows(node[1])[1]), _reach(node[2])
    length = max(contents.length, reach) if isinstance(contents.length, int) and reach is not None else None
    return _list(contents._replace(length=length, has_gaps=True))


@transfer("TensorListSplit")
def split(node: Node) -> Tensor:
    rows = node[2].splat
    part = _stacked(rows if isinstance(rows, int) and rows >= 0 else None, _rows(node[0])[1]).shape
    return _list(_with_item(_blank(node[1], _rows(node[2])[0], has_gaps=False), part))


@transfer("TensorListSetItem")
def set_item(node: Node) -> Tensor:
    contents = _with_item(_contents(node), node[2].shape)
    return _list(
        contents._replace(length=None, has_gaps=True) if node.flag("resize_if_index_out_of_bounds") else contents
    )


@transfer("TensorListPushBack")
def push(node: Node) -> Tensor:
    contents = _with_item(_contents(node), node[1].shape, lasting_integers(node[1]), _as_inner(node[1]))
    return _list(contents._replace(length=add(contents.length, 1)))


@transfer("TensorListPopBack")
def pop(node: Node) -> list[Tensor]:
    contents = _contents(node)
    return [_list(contents._replace(length=add(contents.length or None, -1))), _item(contents, node[1])]


@transfer("TensorListResize")
def resize(node: Node) -> Tensor:
    return _list(_contents(node)._replace(length=_length(node[1]), has_gaps=True))


@transfer("TensorListGetItem")
def get_item(node: Node) -> Tensor:
    return _item(_contents(node), node[2])


@transfer("TensorListStack")
def stack(node: Node) -> Tensor:
    contents, stated = _contents(node), node.integer("num_elements")
    length = node.equal(contents.length, stated, "the lengths") if stated >= 0 else contents.length
    return _stacked(length, _common_shape(contents, node[1]))


@transfer("TensorListGather")
def gather(node: Node) -> Tensor:
    return _stacked(node[1].element_count, _common_shape(_contents(node), node[2]))


@transfer("TensorListConcatV2")
def concatenate(node: Node) -> list[Tensor]:
    """`leading_dims` can stand in for places that are not set, so it must agree with those that are, or be empty."""
    contents = _contents(node)
    rows, rest = _rows(Tensor(None if contents.is_blank else narrowed(contents.items, _fixed(contents))))
    gaps_agree = not contents.has_gaps or (isinstance(rows, int) and (node[2].shape == (0,) or node[2].splat == rows))
    may_be_empty = not isinstance(contents.length, int) or contents.length == 0
    if contents.has_gaps or may_be_empty:
        rest = _rows(Tensor(narrowed(_fixed(contents), _fixed(_blank(node[1], None)))))[1]
    rows = rows if gaps_agree and not may_be_empty else None
    return [_stacked(multiply(contents.length, rows), rest), with_elements((contents.length,), [rows])]


@transfer("TensorListLength")
def length(node: Node) -> Tensor:
    return scalar(_contents(node).length)


@transfer("TensorListElementShape")
def element_shape(node: Node) -> Tensor:
    contents = _contents(node)
    return (
        scalar(_OPEN) if contents.is_rank_open else Tensor() if contents.declared is None else vector(contents.declared)
    )


@transfer("OptionalFromValue OptionalHasValue OptionalNone")
def optional(node: Node) -> Tensor:
    return SCALAR


@transfer("OptionalGetValue")
def optional_value(node: Node) -> list[Tensor]:
    """The kernel checks these shapes."""
    return list(map(Tensor, node.shapes("output_shapes")))
