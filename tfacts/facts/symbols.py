"""Facts of symbols, calls and a saved model's entry points."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from tfacts.facts.numbering import Numbering, Row
from tfacts.ir.attributes import as_array, as_string, symbol_paths
from tfacts.ir.core import Operation, types_of
from tfacts.ir.functions import argument_attributes, function_type, visibility
from tfacts.ir.functions import symbol_name as name_of
from tfacts.ir.structure import FUNCTIONS, data_results, without_controls
from tfacts.ir.types import UNTYPED


def _functions(ids: Numbering) -> Iterator[tuple[Operation, int]]:
    return ids.named((*FUNCTIONS, "tfg.graph").__contains__)


def _targets(ids: Numbering, user: Operation, attribute: str) -> Iterator[int]:
    found = (ids.symbols.resolve(user, path) for path in symbol_paths(attribute))
    return (ids.ops[target] for target in found if target)


def symbol_name(ids: Numbering) -> Iterable[Row]:
    return [(number, name_of(op)) for op, number in ids.ops.items() if "sym_name" in op.attributes]


def function(ids: Numbering) -> Iterable[Row]:
    for op, number in _functions(ids):
        yield number, "main" if op.name == "tfg.graph" else name_of(op), visibility(op)


def in_function(ids: Numbering) -> Iterable[Row]:
    nearest: dict[int, int] = {}
    for op, number in sorted(_functions(ids), key=lambda pair: pair[1]):  # outer ones first
        nearest.update((ids.ops[inner], number) for inner in op.walk() if inner is not op)
    return nearest.items()


def parameter(ids: Numbering) -> Iterable[Row]:
    for op, number in _functions(ids):
        arguments = without_controls(op.body.arguments) if op.regions[0] else []
        yield from ((number, position, ids.values[value]) for position, value in enumerate(arguments))


def return_op(ids: Numbering) -> Iterable[Row]:
    returns = ids.named(("func.return", "tfg.return").__contains__)
    return [(number, ids.ops[op.parent]) for op, number in returns if op.parent]


def symbol_ref(ids: Numbering) -> Iterable[Row]:
    for op, number in ids.ops.items():
        for name, text in op.attributes.items():
            if "@" in text:
                yield from ((number, name, *each) for each in enumerate(_targets(ids, op, text)))


def call(ids: Numbering) -> Iterable[Row]:
    return [(ids.ops[op], ids.ops[each.callee], each.role) for op, each in ids.calls if each.callee]


def call_operand(ids: Numbering) -> Iterable[Row]:
    for op, each in ids.calls:
        if each.callee:
            positions = enumerate(each.operands, each.first_argument)
            yield from ((ids.ops[op], index, ids.ops[each.callee], position) for position, index in positions)


def call_result(ids: Numbering) -> Iterable[Row]:
    for op, each in ids.calls:
        if each.callee and each.role != "condition":
            results = types_of(data_results(op))
            for position in range(len(function_type(each.callee).results)):
                index = 0 if results == [UNTYPED] else position  # one untyped value stands for all of a node's results
                if index < len(results):
                    yield ids.ops[op], index, ids.ops[each.callee], position


def saved_model(ids: Numbering) -> Iterable[Row]:
    modules = ids.by_name["builtin.module"]
    return [(number,) for op, number in modules if "tf_saved_model.semantics" in op.attributes]


def exported_name(ids: Numbering) -> Iterable[Row]:
    for op, number in _functions(ids):
        names = as_array(op.attributes.get("tf_saved_model.exported_names"))
        yield from ((number, index, as_string(name) or "") for index, name in enumerate(names))


def initializer(ids: Numbering) -> Iterable[Row]:
    for op, _ in ids.by_name.get("tf_saved_model.session_initializer", ()):
        yield from ((target,) for target in _targets(ids, op, op.attributes["initializers"]))


def bound_input(ids: Numbering) -> Iterable[Row]:
    for op, _ in ids.named(FUNCTIONS.__contains__):
        for value, attributes in zip(op.body.arguments if op.regions[0] else (), argument_attributes(op), strict=False):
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
