"""Edits that passes share."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping

from tfacts.ir.attributes import format_array, format_dictionary, rename_symbols
from tfacts.ir.core import Block, Operation, Value, types_of
from tfacts.ir.functions import argument_attributes, format_attribute_list, result_attributes
from tfacts.ir.types import FunctionType


def insert_before(anchor: Operation, op: Operation) -> None:
    assert anchor.block is not None
    anchor.block.insert(op, before=anchor)


def insert_after(anchor: Operation, op: Operation) -> None:
    assert anchor.block is not None
    anchor.block.insert(op, before=anchor.next)


def repoint(users: Iterable[Operation], renaming: Mapping[str, str]) -> None:
    """Make the symbol references of some ops follow a renaming."""
    for user in users:
        user.attributes = {name: rename_symbols(text, renaming) for name, text in user.attributes.items()}


def reset_function_type(function: Operation) -> None:
    """Take a function's type from its arguments and its return. Attribute lists are cut or padded at their ends."""
    returned = next(block.last for block in function.regions[0] if block.last and block.last.name == "func.return")
    type = FunctionType(types_of(function.body.arguments), types_of(returned.operands))
    function.set_attributes({"function_type": str(type)})
    arguments, results = argument_attributes(function), result_attributes(function)
    function.set_attributes(
        {"arg_attrs": format_attribute_list(arguments), "res_attrs": format_attribute_list(results)}
    )


def grouped(rows: Iterable[tuple[Operation, int]]) -> dict[Operation, set[int]]:
    groups: dict[Operation, set[int]] = {}
    for op, index in rows:
        groups.setdefault(op, set()).add(index)
    return groups


def drop_operands(op: Operation, indices: Collection[int]) -> None:
    op.set_operands([value for index, value in enumerate(op.operands) if index not in indices])


def drop_results(op: Operation, indices: Collection[int]) -> None:
    """They must be unused."""
    op.results = _renumbered(op.results, indices)


def drop_arguments(block: Block, indices: Collection[int]) -> None:
    """They must be unused."""
    block.arguments = _renumbered(block.arguments, indices)


def _renumbered(values: Iterable[Value], dropped: Collection[int]) -> list[Value]:
    kept = [value for value in values if value.index not in dropped]
    for index, value in enumerate(kept):
        value.index = index
    return kept


def pass_on_versions(graph: Operation) -> None:
    """Give a module the versions of its `tfg.graph`, which is about to go."""
    assert graph.parent is not None
    fields = dict(re.findall(r"(\w+) = (-?[0-9]+|\[[^]]*\])", graph.attributes["version"]))
    bad_consumers = re.findall("-?[0-9]+", fields.get("bad_consumers", ""))
    versions = {name: f"{fields.get(name, 0)} : i32" for name in ("producer", "min_consumer")}
    versions["bad_consumers"] = format_array(f"{number} : i32" for number in bad_consumers)
    graph.parent.set_attributes({"tf.versions": format_dictionary(versions)})
