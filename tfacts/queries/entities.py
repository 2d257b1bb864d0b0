"""Names an op, value or block for a user, and says where it is."""

from __future__ import annotations

from typing import NamedTuple

from tfacts.ir.attributes import as_string, format_symbol
from tfacts.ir.core import Block, Module, Operation, Value
from tfacts.ir.entry_points import ENTRY_POINT, EntryPoint
from tfacts.ir.functions import symbol_name
from tfacts.ir.labels import node_label
from tfacts.ir.structure import without_controls


class Entity(NamedTuple):
    """An op, value or block of a model."""

    id: int  # its number in the facts
    name: str
    location: str  # file:line:col, or file:node@function

    def __str__(self) -> str:
        return f"{self.name} at {self.location}"


def name_and_place(entity: Operation | Value | Block, module: Module) -> tuple[str, str]:
    if isinstance(entity, Operation):
        return _op_name(entity, module), str(entity.location)
    assert entity.owner is not None
    name, location = name_and_place(entity.owner, module)
    if isinstance(entity.owner, Block) and isinstance(entity, Value):
        return f"argument {without_controls(entity.owner.arguments).index(entity)} of {name}", location
    if isinstance(entity, Value):
        return (f"result {entity.index} of {name}" if entity.index else name), location
    assert isinstance(entity.owner, Operation)
    blocks = [block for region in entity.owner.regions for block in region]
    return (f"block {blocks.index(entity)} of {name}" if len(blocks) > 1 else name), location


def _op_name(op: Operation, module: Module) -> str:
    if op.name == ENTRY_POINT:
        return f"{EntryPoint.of(op).role} {EntryPoint.of(op).name}"
    if "sym_name" in op.attributes:
        return format_symbol(symbol_name(op))
    label = node_label(op, module) or as_string(op.attributes.get("shared_name"))
    return f'{op.name} "{label}"' if label else op.name
