"""The cleanup's edits of signatures and types."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import TypeVar

from tfacts.ir.attributes import as_array, format_array
from tfacts.ir.core import Operation, Value, build, types_of
from tfacts.ir.functions import argument_attributes, format_attribute_list, function_type, result_attributes, visibility
from tfacts.ir.types import FunctionType
from tfacts.rewriter.edits import drop_arguments, drop_operands, drop_results, insert_before

T = TypeVar("T")


def build_cast(value: Value, type: str, user: Operation) -> Operation:
    return build("tf.Cast", user.location, [value], [type])


def narrow_function(function: Operation, arguments: Collection[int], results: Collection[int]) -> None:
    """Drop some arguments and results. A private function with one return takes its result types from it."""
    exits = _returns(function)
    for exit in exits:
        drop_operands(exit, results)
    drop_arguments(function.body, arguments)
    types = _without(function_type(function).results, results)
    if len(exits) == 1 and visibility(function) == "private":
        types = types_of(exits[0].operands)
    kept = _without(result_attributes(function), results)
    function.set_attributes(
        {
            "function_type": str(FunctionType(types_of(function.body.arguments), types)),
            "arg_attrs": format_attribute_list(_without(argument_attributes(function), arguments)),
            "res_attrs": format_attribute_list(kept),
        }
    )
    cast_returns(function)


def narrow_op(op: Operation, results: Collection[int]) -> None:
    """Drop some results, and their entries in the attributes that list the results' shapes."""
    for name in ("_output_shapes", "output_shapes"):
        if len(shapes := as_array(op.attributes.get(name))) == len(op.results):
            op.set_attributes({name: format_array(_without(shapes, results))})
    drop_results(op, results)


def cast_returns(function: Operation) -> None:
    """Give what a function returns the types that it declares."""
    for exit in _returns(function):
        for index, type in enumerate(function_type(function).results):
            if exit.operands[index].type != type:
                cast = build_cast(exit.operands[index], type, exit)
                insert_before(exit, cast)
                exit.set_operand(index, cast.results[0])


def _returns(function: Operation) -> list[Operation]:
    return [block.last for block in function.regions[0] if block.last and block.last.name == "func.return"]


def _without(items: Sequence[T], dropped: Collection[int]) -> list[T]:
    return [item for index, item in enumerate(items) if index not in dropped]
