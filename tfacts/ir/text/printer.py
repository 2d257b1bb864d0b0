"""Prints a module as TensorFlow does. Custom forms are in `dialects`."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence

from tfacts.ir.attributes import format_dictionary, quote
from tfacts.ir.core import Block, Location, Module, Operation, Region, Value, types_of
from tfacts.ir.text.naming import Names
from tfacts.ir.text.syntax import SyntaxTable
from tfacts.ir.types import FunctionType
from tfacts.ops import lookup


class Printer:
    def __init__(self, module: Module, syntax: SyntaxTable, generic: bool = False, locations: bool = False) -> None:
        self._module = module
        self._syntax = SyntaxTable({}, {}) if generic else syntax
        self._locations = locations
        self._names = Names(module.root, self._syntax, generic)
        self._default_dialect = "builtin"
        self._generic_parts: dict[tuple[str, int], tuple[str, str, str]] = {}
        self.newline = "\n"  # with the indentation of the current op

    def module(self) -> str:
        lines = [self.operation(self._module.root)]
        if self._locations:
            lines += (f"{alias} = loc({text})" for alias, text in self._module.location_aliases.items())
        if self._module.metadata:
            lines += "", self._module.metadata
        return self._module.with_constants("\n".join(lines) + "\n")

    def operation(self, op: Operation) -> str:
        results = f"{self._names.results[op]} = " if op.results else ""
        syntax = self._syntax.of(op.name)
        location = f" loc({_annotation(op.location)})" if self._locations else ""
        if syntax is None:
            return results + self.generic_operation(op) + location
        name = op.name.removeprefix(f"{self._default_dialect}.") if op.name.count(".") == 1 else op.name
        return results + name + syntax.print(self, op) + location

    def generic_operation(self, op: Operation) -> str:
        """An op in generic form, without the names of its results."""
        key = op.name, id(op.attributes)  # ops that were written alike share their attributes
        if key not in self._generic_parts:
            self._generic_parts[key] = _generic_parts(op)
        name, properties, attributes = self._generic_parts[key]
        successors = f"[{', '.join(map(self.label, op.successors))}]" if op.successors else ""
        regions = f" ({', '.join(self.region(op, region) for region in op.regions)})" if op.regions else ""
        return f"{name}({self.values(op.operands)}){successors}{properties}{regions}{attributes} : {signature(op)}"

    def value(self, value: Value) -> str:
        return self._names.values[value]

    def values(self, values: Iterable[Value]) -> str:
        return ", ".join([self._names.values[value] for value in values])

    def typed_values(self, values: Sequence[Value]) -> str:
        return f"{self.values(values)} : {', '.join(types_of(values))}"

    def label(self, block: Block) -> str:
        return self._names.blocks[block]

    def have_one_location(self, *ops: Operation) -> bool:
        annotations = (op.location.annotation for op in ops)
        places = (self._module.location_aliases.get(text, text) if text else None for text in annotations)
        return len({place or op.location for op, place in zip(ops, places, strict=True)}) == 1

    def region(self, owner: Operation, region: Region, entry_header: bool = True) -> str:
        """Without `entry_header`, the op's custom form has declared the entry block's arguments."""
        outer, outer_dialect = self.newline, self._default_dialect
        syntax = self._syntax.of(owner.name)
        self.newline, self._default_dialect = f"{outer}  ", syntax.default_dialect if syntax else ""
        predecessors: dict[Block, list[Block]] = {block: [] for block in region}
        for block in region:
            for successor in block.last.successors if block.last else ():
                predecessors[successor].append(block)
        parts = ["{"]
        for block in region:
            if block is not region[0]:
                parts += outer, self._header(block), self._predecessors(predecessors[block])
            elif entry_header and (block.arguments or block.first is None):
                parts += outer, self._header(block)
            for op in block:
                parts += self.newline, self.operation(op)
        self.newline, self._default_dialect = outer, outer_dialect
        return "".join([*parts, outer, "}"])

    def _header(self, block: Block) -> str:
        arguments = ", ".join(f"{self.value(argument)}: {argument.type}" for argument in block.arguments)
        return f"{self.label(block)}({arguments}):" if arguments else f"{self.label(block)}:"

    def _predecessors(self, blocks: list[Block]) -> str:
        if not blocks:
            return "  // no predecessors"
        return f"  // {'pred' if len(blocks) == 1 else f'{len(blocks)} preds'}: {', '.join(map(self.label, blocks))}"


def _annotation(location: Location) -> str:
    line, column = location.source.line_and_column(location.offset)
    return location.annotation or f"{quote(location.source.name)}:{line}:{column}"


def signature(op: Operation) -> str:
    return str(FunctionType([value.type for value in op.operands], [value.type for value in op.results]))


def attribute_dictionary(op: Operation, without: Collection[str] = (), keyword: str = "") -> str:
    """The attributes that a custom form does not show in another way, with a space in front; or nothing."""
    shown = {name: text for name, text in op.attributes.items() if name not in without}
    return f" {keyword}{format_dictionary(shown)}" if shown else ""


def _generic_parts(op: Operation) -> tuple[str, str, str]:
    info = lookup(op.name)
    names = op.written_properties | info.properties if info else op.written_properties
    properties = {name: text for name, text in op.attributes.items() if name in names}
    return quote(op.name), f" <{format_dictionary(properties)}>" if properties else "", attribute_dictionary(op, names)
