"""Ops that pick elements of a tensor by indices, or give such indices."""

from __future__ import annotations

from tfacts.inference.arithmetic import is_equal, is_less
from tfacts.inference.equations import has_elements
from tfacts.inference.indexing import Index, element_at, indices, rearranged, small, spliced, tabulated
from tfacts.inference.node import Conflict, Node, known
from tfacts.inference.sizes import Size
from tfacts.inference.tensors import Element, Tensor, of_rank, shape_text, with_elements
from tfacts.inference.transfers import transfer
from tfacts.inference.transfers.variables import read


@transfer("Gather")
def gather_rows(node: Node) -> Tensor:
    return _gathered(node, node[0], 0, 0)


@transfer("GatherV2")
def gather(node: Node) -> Tensor:
    if node[0].shape is None or node[1].shape is None:
        return with_elements(None, [node[0].splat])
    shape, positions, given, shared = node[0].shape, node[1].shape, node.number(2), node.integer("batch_dims")
    if not -len(positions) <= shared <= len(positions):
        raise Conflict(f"indices of the shape {shape_text(positions)} cannot have {shared} batch dimensions")
    shared += len(positions) if shared < 0 else 0
    if given is None:
        return with_elements(of_rank(len(shape) + len(positions) - shared - 1), [node[0].splat])
    axis = node.axis(given, len(shape))
    if axis < shared:
        raise Conflict(f"axis {axis} is one of the {shared} batch dimensions, and cannot be gathered from")
    batch = tuple(node.equal(shape[at], positions[at], "the batch dimensions") for at in range(shared))
    return _gathered(node, Tensor((*batch, *shape[shared:]), node[0].elements), axis, shared)


@transfer("ResourceGather")
def gather_from_variable(node: Node) -> Tensor:
    shared = node.integer("batch_dims")
    axis = known(shared if 0 <= shared <= len(node.ranked(1)) else None)
    return _gathered(node, Tensor(read(node)), axis, shared)


def _gathered(node: Node, source: Tensor, axis: int, shared: int) -> Tensor:
    """The first `shared` axes are common to the source and the indices."""
    shape, positions = known(source.shape), node.ranked(1)
    size = shape[node.axis(axis, len(shape))]
    result = spliced(shape, axis, *positions[shared:])
    if not shared and has_elements(result):
        for at in node[1].elements:
            if isinstance(at, int) and (at < 0 or is_less(at, size) == 0):
                raise Conflict(f"axis {axis} of the shape {shape_text(shape)} has no index {at}")
    end = axis + len(positions) - shared

    def origin(index: Index) -> tuple[Element, ...]:
        return (*index[:axis], element_at(node[1], index[:shared] + index[axis:end]), *index[end:])

    return rearranged(source, result, origin)


@transfer("GatherNd ResourceGatherNd")
def gather_slices(node: Node) -> Tensor:
    source = node[0] if node.type == "GatherNd" else Tensor(read(node))
    shape, positions = known(source.shape), node.ranked(1)
    if not positions or is_less(len(shape), positions[-1]):
        raise Conflict(f"indices of the shape {shape_text(positions)} cannot index the shape {shape_text(shape)}")
    outer, depth = len(positions) - 1, known(positions[-1] if isinstance(positions[-1], int) else None)

    def origin(index: Index) -> tuple[Element, ...]:
        return (*(element_at(node[1], (*index[:outer], axis)) for axis in range(depth)), *index[outer:])

    # The op can be told to give zeros for indices that are out of range.
    is_strict = node.op.shared_attributes.get("bad_indices_policy") != '"IGNORE"'
    return rearranged(source if is_strict else Tensor(shape), positions[:-1] + shape[depth:], origin)


@transfer("Where")
def true_indices(node: Node) -> Tensor:
    condition = node[0]
    sizes, listed = small(condition.shape), condition.listed
    if sizes is not None and listed and all(isinstance(each, int | float) for each in listed):
        found = [index for index, each in zip(indices(sizes), listed, strict=True) if each]
        return with_elements((len(found), len(sizes)), [at for index in found for at in index])
    is_false = is_equal(condition.splat, 0)
    count: Size = 0 if is_false or condition.element_count == 0 else condition.element_count if is_false == 0 else None
    return Tensor((count, condition.rank))


@transfer("OneHot")
def one_hot(node: Node) -> Tensor:
    shape, given, depth = node.ranked(0), node.integer("axis"), (node.dimensions(1) or (None,))[0]
    axis = node.axis(given, len(shape) + 1)
    result = spliced(shape, axis, depth, dropping=0)

    def element(index: Index) -> Element:
        is_hot = is_equal(element_at(node[0], spliced(index, axis)), index[axis])
        return None if is_hot is None else node[2 if is_hot else 3].splat

    return tabulated(result, element) if node[0].elements else Tensor(result)
