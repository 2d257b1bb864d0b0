"""Gives some call sites a version of their callee, with a signature of its own.

A pass reserves each version while it plans. Its edits then create the version, change its signature and repoint the
call sites.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain, count
from typing import NamedTuple

from tfacts.ir.attributes import as_array, format_array, format_symbol, quote, symbol_paths
from tfacts.ir.core import Attributes, Operation, types_of
from tfacts.ir.functions import (
    argument_attributes,
    format_attribute_list,
    function_type,
    result_attributes,
    symbol_name,
)
from tfacts.ir.symbols import Symbols
from tfacts.ir.types import FunctionType
from tfacts.rewriter.edits import drop_arguments, drop_operands, without

MOST_COPIED_OPS = 2_000_000  # by one pass, since a tree of shared calls doubles at each level


class CallSite(NamedTuple):
    op: Operation
    attribute: str
    position: int = 0  # in an attribute that is an array, such as the branches of `tf.Case`


class Version(NamedTuple):
    original: Operation
    name: str
    is_copy: bool

    def create(self) -> Operation:
        """Return the original, or add a private copy of it at the end of its module."""
        if not self.is_copy:
            return self.original
        assert self.original.parent is not None
        copy = self.original.clone({})
        copy.set_attributes({"sym_name": quote(self.name), "sym_visibility": quote("private")})
        self.original.parent.body.append(copy)
        return copy


class Specializer:
    """Names each copy of `F` with the first of `F{suffix}`, `F{suffix}_0`, ... that is free."""

    def __init__(self, suffix: str) -> None:
        self._suffix = suffix
        self._symbols = Symbols()
        self._untried: dict[Operation, Iterator[str]] = {}  # kept, so that naming many copies stays linear

    def reserve(self, function: Operation, is_copy: bool = True) -> Version:
        name = symbol_name(function)
        if is_copy:
            assert function.parent is not None
            wish, table = name + self._suffix, self._symbols.table(function.parent)
            untried = self._untried.setdefault(function, chain([wish], (f"{wish}_{n}" for n in count())))
            name = next(each for each in untried if each not in table)
            table[name] = function  # reserves the name
        return Version(function, name, is_copy)


def repoint(callees: Mapping[CallSite, str]) -> None:
    """Make each call site refer to the function of the given name, in the module of its present callee."""
    by_attribute: dict[tuple[Operation, str], dict[int, str]] = defaultdict(dict)
    for (op, attribute, position), name in callees.items():
        by_attribute[op, attribute][position] = name
    for (op, attribute), names in by_attribute.items():
        is_array = op.attributes[attribute].startswith("[")
        references = as_array(op.attributes[attribute]) if is_array else [op.attributes[attribute]]
        for position, name in names.items():
            path = [*map(format_symbol, symbol_paths(references[position])[0])]
            renamed = "::".join([*path[:-1], format_symbol(name)])
            references[position] = references[position].replace("::".join(path), renamed, 1)
        op.set_attributes({attribute: format_array(references) if is_array else references[0]})


def change_signature(
    function: Operation,
    dropped_arguments: Collection[int] = (),
    dropped_results: Collection[int] = (),
    *,
    added_attributes: Sequence[Attributes] = (),
    infer_results: bool = False,
) -> None:
    """Drop some unused arguments and results, and bring the function's type and attributes in line with its body.

    The body may have gained arguments at the end, which get `added_attributes`. With `infer_results`, the results are
    those of the first return, which may have gained operands too.
    """
    exits = returns(function)
    for exit in exits:
        drop_operands(exit, dropped_results)
    drop_arguments(function.body, dropped_arguments)
    inputs, declared = types_of(function.body.arguments), function_type(function).results
    outputs = types_of(exits[0].operands) if infer_results else without(declared, dropped_results)
    arguments = [*without(argument_attributes(function), dropped_arguments), *added_attributes]
    results = without(result_attributes(function), dropped_results)
    function.set_attributes(
        {
            "function_type": str(FunctionType(inputs, outputs)),
            "arg_attrs": format_attribute_list(arguments + [{}] * (len(inputs) - len(arguments))),
            "res_attrs": format_attribute_list(results + [{}] * (len(outputs) - len(results))),
        }
    )


def returns(function: Operation) -> list[Operation]:
    return [block.last for block in function.regions[0] if block.last and block.last.name == "func.return"]
