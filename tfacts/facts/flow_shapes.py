"""Facts of the sizes of containers, and of the shapes across branches and loops, in each context of inference."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from tfacts.facts.inferred import inference_of
from tfacts.facts.numbering import LARGEST_NUMBER, Numbering, Row
from tfacts.inference.contexts import Context
from tfacts.inference.sizes import Polynomial, Size, is_nonnegative, subtract
from tfacts.inference.tensors import UNKNOWN, Shape, Tensor, shape_text
from tfacts.ir.core import Operation, Value
from tfacts.ir.structure import data_operands, data_results, kind_of
from tfacts.ops import traits

_CHANGES = ("rank", "grows", "shrinks", "unless")  # the gravest first
_ON_CONTAINER = ("on-stack", "on-list", "on-array")


def _split(size: Size) -> Iterator[tuple[str, int]]:
    """The base and the offset, if the size is known. Rules add a few offsets, so a huge one is left out."""
    if size is not None:
        offset = size if isinstance(size, int) else dict(size.terms).get((), 0)
        if abs(offset) <= LARGEST_NUMBER // 4:
            yield str(subtract(size, offset) or ""), offset


def _tensors(ids: Numbering) -> Iterator[tuple[int, int, Tensor]]:
    for context, number in inference_of(ids).contexts.items():
        yield from ((number, ids.values[value], tensor) for value, tensor in context.tensors.items())


def _examined(ids: Numbering, kinds: Iterable[str]) -> Iterator[tuple[Context, int, Operation]]:
    wanted = frozenset(kinds)
    names = {name for name in ids.by_name if kind_of(name) in wanted}
    for context, number in inference_of(ids).contexts.items() if names else ():
        yield from ((context, number, op) for op in context.ops if op.name in names)


def integer_in(ids: Numbering) -> Iterable[Row]:
    for context, value, tensor in _tensors(ids):
        if tensor.shape == () and isinstance(size := tensor.splat, int | Polynomial):
            yield from ((context, value, *each) for each in _split(size))


def length_in(ids: Numbering) -> Iterable[Row]:
    for context, value, tensor in _tensors(ids):
        if tensor.contents:
            yield from ((context, value, *each) for each in _split(tensor.contents.length))


def open_elements_in(ids: Numbering) -> Iterable[Row]:
    for context, value, tensor in _tensors(ids):
        if held := tensor.contents:
            is_array = bool(tensor.cells)  # Its element shape is an attribute, so what is not known is open.
            sizes = held.declared
            if (sizes is None or None in sizes) if is_array else (held.is_rank_open or -1 in (sizes or ())):
                yield context, value


def _items(ids: Numbering) -> Iterator[tuple[int, int, tuple[Size, ...]]]:
    kinds = (kind for kind, own in traits().items() if any(each in own for each in _ON_CONTAINER))
    ops = _examined(ids, kinds)
    operands = dict.fromkeys((context, number, value) for context, number, op in ops for value in data_operands(op))
    for context, number, value in operands:
        if (shape := context.tensors.get(value, UNKNOWN).shape) is not None:
            yield number, ids.values[value], shape


def item_rank(ids: Numbering) -> Iterable[Row]:
    return [(context, value, len(shape)) for context, value, shape in _items(ids)]


def item_size(ids: Numbering) -> Iterable[Row]:
    return [
        (context, value, depth, *each)
        for context, value, shape in _items(ids)
        for depth, size in enumerate(reversed(shape), 1)
        for each in _split(size)
    ]


def _shapes(tensors: Sequence[Tensor]) -> list[Shape]:
    """Of lists, those of their elements. Handles have none."""
    if any(each.contents or each.cells for each in tensors):
        return [each.contents.items if each.contents else None for each in tensors]
    return [each.shape for each in tensors]


def _size_change(before: Size, after: Size) -> str | None:
    """An open dimension is taken not to be 0."""
    if not (growth := subtract(after, before)):
        return None
    if is_nonnegative(growth):
        return "grows"
    if is_nonnegative(subtract(0, growth)):
        return "shrinks"
    is_fixed = isinstance(before, int) or isinstance(after, int)
    return "unless" if is_fixed and isinstance(growth, Polynomial) and growth.is_of_inputs else None


def _change(before: Shape, after: Shape) -> str | None:
    if before is None or after is None:
        return None
    changes = set(map(_size_change, before, after)) if len(before) == len(after) else {"rank"}
    return next((each for each in _CHANGES if each in changes), None)


def _outcomes(context: Context, op: Operation) -> list[Sequence[Tensor]]:
    """What each branch gives."""
    if kind_of(op.name) == "tf.Merge":
        operands = data_operands(op)
        is_loop = any(value in context.after_one_iteration for value in operands)
        return [] if is_loop else [[context.tensors.get(value, UNKNOWN)] for value in operands]
    exits = (region[-1].last for region in op.regions if region)
    yielded = [[context.tensors.get(value, UNKNOWN) for value in data_operands(each)] for each in exits if each]
    return [*yielded, *(each.context.returned for each in context.callees.get(op, ()))]


def branch_difference(ids: Numbering) -> Iterable[Row]:
    for context, number, op in _examined(ids, ("tf.If", "tf.IfRegion", "tf.Case", "tf.CaseRegion", "tf.Merge")):
        for index, tensors in enumerate(zip(*_outcomes(context, op), strict=False)):
            shapes = [shape for shape in _shapes(tensors) if shape is not None]
            changes = {_change(shapes[0], other): other for other in reversed(shapes)}
            if how := next((each for each in _CHANGES if each in changes), None):
                texts = shape_text(shapes[0]), shape_text(changes[how])
                yield number, ids.ops[op], index, "rank" if how == "rank" else "size", *texts


def _variables(context: Context, op: Operation) -> list[tuple[Value, Value]]:
    """The start of each variable of the loop, and its key in `after_one_iteration`."""
    operands = data_operands(op)
    if kind_of(op.name) != "tf.Merge":
        return list(zip(operands, data_results(op), strict=False))
    is_back_edge = context.after_one_iteration.__contains__
    starts, back_edges = [each for each in operands if not is_back_edge(each)], filter(is_back_edge, operands)
    return list(zip(starts, back_edges, strict=False))[:1]


def loop_difference(ids: Numbering) -> Iterable[Row]:
    for context, number, op in _examined(ids, ("tf.While", "tf.WhileRegion", "tf.Merge")):
        for index, (start, key) in enumerate(_variables(context, op)):
            before, after = _shapes(
                [context.tensors.get(start, UNKNOWN), context.after_one_iteration.get(key, UNKNOWN)]
            )
            if how := _change(before, after):
                yield number, ids.ops[op], index, how, shape_text(before), shape_text(after)
            elif before and before != after and not context.tensors[start].contents:
                yield number, ids.ops[op], index, "unknown", shape_text(before), shape_text(after)


TABLES = (integer_in, length_in, open_elements_in, item_rank, item_size, branch_difference, loop_difference)
