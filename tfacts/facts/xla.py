"""Facts of the operands and results of ops, as XLA's kernels see them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from tfacts.facts.inferred import inference_of
from tfacts.facts.node_forms import plain_type
from tfacts.facts.numbering import Numbering, Row
from tfacts.facts.server import release_of
from tfacts.ir.core import Operation
from tfacts.ir.structure import data_operands, data_results
from tfacts.ir.types import UNTYPED, element_type
from tfacts.ops.kernels import constant_operands
from tfacts.ops.registry import Argument, OpDef, release_op_def


def _defined(ids: Numbering, *dialects: str) -> Iterator[tuple[str, OpDef, dict[Operation, int]]]:
    for name, ops in ids.by_name.items():
        dialect, _, op_type = name.partition(".")
        if dialect in dialects and (definition := release_op_def(op_type, release_of(ids))):
            yield op_type, definition, ops


def _spread(definition: OpDef, arguments: Sequence[Argument], total: int) -> list[Argument]:
    """The argument that each of `total` values belongs to. Empty if the number of values does not tell."""
    type_lists = {f"${name}" for name, each in definition.attributes.items() if each.kind == "list(type)"}
    lists = {each: each.repeats or each.type for each in arguments if each.repeats or each.type in type_lists}
    length = (total - len(arguments) + len(lists)) // max(len(lists), 1)
    spread = [each for each in arguments for _ in range(length if each in lists else 1)]
    return spread if len(spread) == total and len(set(lists.values())) <= 1 else []


def derived_type(ids: Numbering) -> Iterable[Row]:
    for _, definition, ops in _defined(ids, "tf"):
        for op, number in ops.items():
            for arguments, values in ((definition.inputs, data_operands(op)), (definition.outputs, data_results(op))):
                for argument, value in zip(_spread(definition, arguments, len(values)), values, strict=False):
                    if argument.type.startswith("$") and (element := element_type(value.type)) != UNTYPED:
                        yield number, argument.type[1:], plain_type(element)


def xla_constant_operand(ids: Numbering) -> Iterable[Row]:
    for op_type, definition, ops in _defined(ids, "tf", "tfg"):
        names = constant_operands(op_type)
        for op, number in ops.items() if names else ():
            spread = _spread(definition, definition.inputs, len(data_operands(op)))
            yield from ((number, index, each.name) for index, each in enumerate(spread) if each.name in names)


def untaken_conflict(ids: Numbering) -> Iterable[Row]:
    for context, number in inference_of(ids).contexts.items():
        for owner, callees in context.callees.items():
            conflicts = (row for each in callees if not each.is_taken for row in each.context.conflicts.items())
            yield from ((number, ids.ops[owner], ids.ops[op], reason) for op, reason in conflicts)


TABLES = (derived_type, xla_constant_operand, untaken_conflict)
