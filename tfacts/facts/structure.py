"""Facts of nesting, order, definitions and uses."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import compress

from tfacts.facts.numbering import Numbering, Row, shared
from tfacts.ir.core import Block, Operation, Value
from tfacts.ir.structure import TERMINATORS, data_results, is_graph, kind_of, without_controls
from tfacts.ir.transfers import may_transfer, transfers
from tfacts.ir.types import CONTROLS, TFG_CONTROL, held_tensor
from tfacts.support.columns import ByColumn


def op(ids: Numbering) -> Iterable[Row]:
    kinds = {name: kind_of(name) for name in ids.by_name}
    return ids.of_each_op([kinds[each.name] for each in ids.op_list])


def op_name(ids: Numbering) -> Iterable[Row]:
    return ids.of_each_op([each.name for each in ids.op_list])


def op_position(ids: Numbering) -> Iterable[Row]:
    return [(number, *each.location.source.line_and_column(each.location.offset)) for each, number in ids.ops.items()]


def block(ids: Numbering) -> Iterable[Row]:
    blocks = ids.blocks
    return [
        (blocks[each], number, index)
        for owner, number in ids.owners.items()
        for index, region in enumerate(owner.regions)
        for each in region
    ]


def graph_block(ids: Numbering) -> Iterable[Row]:
    return [(number,) for each, number in ids.blocks.items() if is_graph(each)]


def in_block(ids: Numbering) -> Iterable[Row]:
    rows = ByColumn([], [], [])
    ops, blocks, positions = rows.columns
    for each, number in ids.blocks.items():
        inner = list(map(ids.ops.__getitem__, each))
        ops += inner
        blocks += [number] * len(inner)
        positions += range(len(inner))
    return rows


def terminator(ids: Numbering) -> Iterable[Row]:
    return [(number,) for _, number in ids.named(TERMINATORS.__contains__)]


def result(ids: Numbering) -> Iterable[Row]:
    ops = [ids.ops.get(value.owner) for value in ids.values]  # type: ignore[arg-type]
    is_result = [each is not None for each in ops]
    columns = ops, [value.index for value in ids.values], ids.values.values()
    return ByColumn(*(list(compress(column, is_result)) for column in columns))


def argument(ids: Numbering) -> Iterable[Row]:
    return [
        (number, index, ids.values[value])
        for each, number in ids.blocks.items()
        if each.arguments
        for index, value in enumerate(without_controls(each.arguments))
    ]


def operand(ids: Numbering) -> Iterable[Row]:
    rows, number_of = ByColumn([], [], []), ids.values.get
    ops, indices, values = rows.columns
    for each, number in ids.ops.items():
        for index, value in enumerate(each.operands):
            if (used := number_of(value)) is not None:
                ops.append(number)
                indices.append(index)
                values.append(used)
    return rows


@shared
def _control_operands(ids: Numbering) -> list[tuple[int, int, Value]]:
    nodes = ids.named(lambda name: name.startswith(("tfg.", "tf_executor.")))
    return [
        (number, index, value)
        for each, number in nodes
        if each.operands and each.operands[-1].type in CONTROLS  # They come last.
        for index, value in enumerate(each.operands)
        if value.type in CONTROLS
    ]


def control_input(ids: Numbering) -> Iterable[Row]:
    controls = _control_operands(ids)
    return [(number, index, ids.ops[v.owner]) for number, index, v in controls if isinstance(v.owner, Operation)]


def argument_control(ids: Numbering) -> Iterable[Row]:
    for number, index, value in _control_operands(ids):
        if isinstance(value.owner, Block) and value.type == TFG_CONTROL:
            # A function pairs each argument with its control; a region lists the controls last.
            arguments, is_paired = value.owner.arguments, value.owner.owner and value.owner.owner.name == "tfg.func"
            data = arguments[value.index - (1 if is_paired else len(arguments) // 2)]
            if data in ids.values:
                yield number, index, ids.values[data]


def _held_traits(type: str) -> Iterator[tuple[str, str]]:
    if held := held_tensor(type):
        yield "element", held.element
        if held.shape is not None and None not in held.shape:
            yield "shape", str(list(held.shape))


def held_type(ids: Numbering) -> Iterable[Row]:
    traits = {type: held for type in ids.types if (held := list(_held_traits(type)))}
    handles = ((number, traits[value.type]) for value, number in ids.values.items() if value.type in traits)
    return ((number, trait, text) for number, held in handles for trait, text in held)


def value_type(ids: Numbering) -> Iterable[Row]:
    return ByColumn(list(ids.values.values()), [value.type for value in ids.values])


def flows_to(ids: Numbering) -> Iterable[Row]:
    values = ids.values
    for each, number in ids.named(may_transfer):
        for indices, targets, _ in transfers(each):
            for index, target in zip(indices, targets, strict=True):
                if target in values:
                    yield number, index, values[target]
    for each, call in ids.calls:
        if call.role == "body":  # a loop that does not run gives its operands back
            pairs = zip(call.operands, data_results(each), strict=False)
            yield from ((ids.ops[each], index, ids.values[target]) for index, target in pairs)


TABLES = (
    op,
    op_name,
    op_position,
    block,
    graph_block,
    in_block,
    terminator,
    result,
    argument,
    operand,
    control_input,
    argument_control,
    held_type,
    value_type,
    flows_to,
)
