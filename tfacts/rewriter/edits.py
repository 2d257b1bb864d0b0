"""Edits that passes share."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from typing import TypeVar

from tfacts.ir.attributes import format_array, format_dictionary
from tfacts.ir.core import Block, Operation, Value, build

T = TypeVar("T")

# Removes the attributes that have an entry for every operand or result, which the types state too.
WITHOUT_POSITIONAL = dict.fromkeys(
    ("T", "Tin", "Tout", "_mlir_fulltype", "output_shapes", "_output_shapes", "_read_only_resource_inputs")
)


def insert_before(anchor: Operation, op: Operation) -> None:
    assert anchor.block is not None
    anchor.block.insert(op, before=anchor)


def insert_after(anchor: Operation, op: Operation) -> None:
    assert anchor.block is not None
    anchor.block.insert(op, before=anchor.next)


def insert_constant(anchor: Operation, elements: str, type: str) -> Value:
    """Put a `tf.Const` in front of `anchor`. The elements are spelled as in `dense<...>`."""
    constant = build("tf.Const", anchor.location, (), [type], {"value": f"dense<{elements}> : {type}"})
    insert_before(anchor, constant)
    return constant.results[0]


def indices_by_op(rows: Iterable[tuple[Operation, int]]) -> dict[Operation, set[int]]:
    groups: dict[Operation, set[int]] = {}
    for op, index in rows:
        groups.setdefault(op, set()).add(index)
    return groups


def without(items: Iterable[T], indices: Collection[int]) -> list[T]:
    return [item for index, item in enumerate(items) if index not in indices]


def drop_operands(op: Operation, indices: Collection[int]) -> None:
    op.set_operands(without(op.operands, indices))


def drop_results(op: Operation, indices: Collection[int]) -> None:
    """The dropped results must be unused."""
    op.results = _renumbered(op.results, indices)


def drop_arguments(block: Block, indices: Collection[int]) -> None:
    """The dropped arguments must be unused."""
    block.arguments = _renumbered(block.arguments, indices)


def _renumbered(values: Iterable[Value], dropped: Collection[int]) -> list[Value]:
    kept = [value for value in values if value.index not in dropped]
    for index, value in enumerate(kept):
        value.index = index
    return kept


def pass_on_versions(graph: Operation) -> None:
    """Give a module the versions of its `tfg.graph`, which is about to be replaced."""
    assert graph.parent is not None
    fields = dict(re.findall(r"(\w+) = (-?[0-9]+|\[[^]]*\])", graph.attributes["version"]))
    bad_consumers = re.findall("-?[0-9]+", fields.get("bad_consumers", ""))
    versions = {name: f"{fields.get(name, 0)} : i32" for name in ("producer", "min_consumer")}
    versions["bad_consumers"] = format_array(f"{number} : i32" for number in bad_consumers)
    graph.parent.set_attributes({"tf.versions": format_dictionary(versions)})
