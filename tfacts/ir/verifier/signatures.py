"""Calls, branches, loops, returns, yields and fetches agree with what they pass values to."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence

from tfacts.ir.attributes import format_symbol
from tfacts.ir.calls import Call, calls, names_callee
from tfacts.ir.core import Operation, types_of
from tfacts.ir.functions import data_inputs, function_type
from tfacts.ir.structure import data_operands, data_results, kind_of
from tfacts.ir.symbols import Symbols
from tfacts.ir.transfers import may_transfer, transfers
from tfacts.ir.types import UNTYPED, are_compatible
from tfacts.ir.verifier.faults import fault

Agreement = Callable[[str, str], bool]


def has_signature(name: str) -> bool:
    return may_transfer(name) or names_callee(name)


def check_signature(op: Operation, symbols: Symbols) -> None:
    if op.name in ("func.return", "tfg.return") and op.parent:
        agree = operator.eq if op.name == "func.return" else are_compatible
        wanted = function_type(op.parent).results
        _check(op, "returns", types_of(data_operands(op)), wanted, "result(s) of its function", agree)
    elif may_transfer(op.name):
        _check_transfers(op)
    else:
        for call in calls(op, symbols):
            if call.is_verified:
                _check_call(op, call)


def _check_transfers(op: Operation) -> None:
    parent = op.parent
    for indices, targets, description in transfers(op):
        given = [op.operands[index].type for index in indices]
        agree: Agreement = operator.eq if op.successors else are_compatible
        if op.name == "tf.WhileRegion" and "shape_invariant" in op.attributes and list(targets) == list(op.results):
            agree = _anything  # The loop may change a shape. Its regions' arguments are still checked.
        _check(op, "passes", given, types_of(targets), description, agree)
    if parent and kind_of(parent.name) == "tf.WhileRegion" and op is parent.body.last and not op.operands:
        raise fault(op, "ends the condition of a loop, so it must yield that condition")


def _check_call(op: Operation, call: Call) -> None:
    is_node = op.name.startswith(("tfg.", "tf.Stateless"))  # `tf.StatelessIf` is a node that is only renamed
    name = "::".join(map(format_symbol, call.path))
    if call.callee is None:
        if is_node:  # a graph's library may be supplied when it runs
            return
        if not call.path:
            raise fault(op, f"needs a function as its attribute '{call.attribute}'")
        raise fault(op, f"refers to the function {name}, which the module does not define")
    # For its own call ops, TensorFlow checks only the number of values, and its tests rely on that.
    agree = operator.eq if op.name == "func.call" else _anything if call.role == "call" else are_compatible
    note = call.callee, f"{name} is defined here"
    operands, results = types_of(data_operands(op)), types_of(data_results(op))
    inputs, returned = data_inputs(call.callee)[call.first_argument :], function_type(call.callee).results
    _check(op, "passes", [operands[index] for index in call.operands], inputs, f"argument(s) of {name}", agree, note)
    if call.role == "condition":
        if len(returned) != 1:
            raise fault(op, f"needs its condition {name} to have 1 result, not {len(returned)}", note)
    elif results != [UNTYPED]:  # one untyped value stands for all the results of a node
        _check(op, "has", results, returned, f"result(s) of {name}", agree, note)
        if call.role == "body":
            _check(op, "loops with", returned, inputs, f"argument(s) of {name}", agree, note)


def _anything(found: str, expected: str) -> bool:
    return True


def _check(
    op: Operation,
    verb: str,
    given: Sequence[str],
    wanted: Sequence[str],
    description: str,
    agree: Agreement,
    note: tuple[Operation, str] | None = None,
) -> None:
    if given == wanted:
        return
    if len(given) != len(wanted):
        raise fault(op, f"{verb} {len(given)} value(s) for the {len(wanted)} {description}", note)
    for index, (found, expected) in enumerate(zip(given, wanted, strict=True)):
        if not agree(found, expected):
            raise fault(
                op, f"{verb} {found} where #{index} of the {description.replace('(s)', 's')} is {expected}", note
            )
