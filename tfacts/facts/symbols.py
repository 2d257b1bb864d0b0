"""Facts of symbols, calls and a saved model's entry points."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import compress
from operator import itemgetter

from tfacts.facts.numbering import Numbering, Row
from tfacts.ir.attributes import as_string, symbol_paths
from tfacts.ir.core import Operation, types_of
from tfacts.ir.functions import argument_attributes, exported_names, function_type, visibility
from tfacts.ir.functions import symbol_name as name_of
from tfacts.ir.structure import FUNCTIONS, data_results, without_controls
from tfacts.ir.types import UNTYPED
from tfacts.support.columns import ByColumn


def _functions(ids: Numbering) -> Iterator[tuple[Operation, int]]:
    return ids.named((*FUNCTIONS, "tfg.graph").__contains__)


def _targets(ids: Numbering, user: Operation, attribute: str) -> list[int]:
    return [ids.ops[target] for path in symbol_paths(attribute) if (target := ids.symbols.resolve(user, path))]


def symbol_name(ids: Numbering) -> Iterable[Row]:
    return ids.decoded("sym_name", lambda text: as_string(text) or "")


def function(ids: Numbering) -> Iterable[Row]:
    for op, number in _functions(ids):
        yield number, "main" if op.name == "tfg.graph" else name_of(op), visibility(op)


def in_function(ids: Numbering) -> Iterable[Row]:
    nearest: list[int | None] = [None] * len(ids.ops)
    for op, number in sorted(_functions(ids), key=itemgetter(1)):  # outer ones first
        last = ids.ops[_last_inside(op)]
        nearest[number + 1 : last + 1] = [number] * (last - number)
    is_inside = [each is not None for each in nearest]
    return ByColumn(list(compress(ids.ops.values(), is_inside)), list(compress(nearest, is_inside)))


def _last_inside(op: Operation) -> Operation:
    """The op itself if it holds none."""
    while endings := [block.last for region in op.regions for block in region if block.last]:
        op = endings[-1]
    return op


def parameter(ids: Numbering) -> Iterable[Row]:
    for op, number in _functions(ids):
        for position, value in enumerate(without_controls(op.body.arguments) if op.regions[0] else ()):
            yield number, position, ids.values[value]


def return_op(ids: Numbering) -> Iterable[Row]:
    returns = ids.named(("func.return", "tfg.return").__contains__)
    return [(number, ids.ops[op.parent]) for op, number in returns if op.parent]


def symbol_ref(ids: Numbering) -> Iterable[Row]:
    ops = ids.op_list  # Ops that are alike may be in different modules.
    rows = [
        (number, name, index, target)
        for group in ids.alike
        for name, text in group.attributes.items()
        if "@" in text
        for number in group.numbers
        for index, target in enumerate(_targets(ids, ops[number], text))
    ]
    return sorted(rows, key=itemgetter(0))


def call(ids: Numbering) -> Iterable[Row]:
    return [(ids.ops[op], ids.ops[each.callee], each.role) for op, each in ids.calls if each.callee]


def call_operand(ids: Numbering) -> Iterable[Row]:
    for op, each in ids.calls:
        if each.callee:
            for position, index in enumerate(each.operands, each.first_argument):
                yield ids.ops[op], index, ids.ops[each.callee], position


def call_result(ids: Numbering) -> Iterable[Row]:
    for op, each in ids.calls:
        if each.callee and each.role != "condition":
            results = types_of(data_results(op))
            for position in range(len(function_type(each.callee).results)):
                index = 0 if results == [UNTYPED] else position  # one untyped value stands for all of a node's results
                if index < len(results):
                    yield ids.ops[op], index, ids.ops[each.callee], position


def saved_model(ids: Numbering) -> Iterable[Row]:
    modules = ids.by_name["builtin.module"].items()
    return [(number,) for op, number in modules if "tf_saved_model.semantics" in op.attributes]


def exported_name(ids: Numbering) -> Iterable[Row]:
    for op, number in _functions(ids):
        yield from ((number, index, name) for index, name in enumerate(exported_names(op)))


def initializer(ids: Numbering) -> Iterable[Row]:
    for op in ids.by_name.get("tf_saved_model.session_initializer", ()):
        yield from ((target,) for target in _targets(ids, op, op.attributes["initializers"]))


def bound_input(ids: Numbering) -> Iterable[Row]:
    for op, _ in ids.named(FUNCTIONS.__contains__):
        if op.regions[0] and "tf_saved_model.bound_input" in op.attributes.get("arg_attrs", ""):
            for value, attributes in zip(op.body.arguments, argument_attributes(op), strict=False):
                targets = _targets(ids, op, attributes.get("tf_saved_model.bound_input", ""))
                yield from ((ids.values[value], target) for target in targets if value in ids.values)


TABLES = (
    symbol_name,
    function,
    in_function,
    parameter,
    return_op,
    symbol_ref,
    call,
    call_operand,
    call_result,
    saved_model,
    exported_name,
    initializer,
    bound_input,
)
