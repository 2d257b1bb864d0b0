"""Prints a module as TensorFlow does. Custom forms are in `dialects`."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache

from tfacts.ir.attributes import format_dictionary, format_entry, format_name, quote
from tfacts.ir.core import Block, Location, Module, Operation, Region, Value, types_of
from tfacts.ir.text.naming import Names
from tfacts.ir.text.syntax import SyntaxOf
from tfacts.ops import lookup


class Printer:
    def __init__(self, module: Module, syntax_of: SyntaxOf, generic: bool = False, locations: bool = False) -> None:
        self._module = module
        self._syntax_of: SyntaxOf = (lambda name: None) if generic else syntax_of
        self._locations = locations
        self._names = Names(module.root, self._syntax_of, generic)
        self.value_names = self._names.values
        self._default_dialect = "builtin"
        self._generic_parts: dict[tuple[str, int, frozenset[str]], tuple[str, str, str]] = {}
        self.newline = "\n"  # with the indentation of the current op

    def module(self) -> str:
        lines = [self.operation(self._module.root)]
        if self._locations:
            lines += (f"{alias} = loc({text})" for alias, text in self._module.location_aliases.items())
        if self._module.metadata:
            lines += "", self._module.metadata
        return self._module.with_constants("\n".join(lines) + "\n")

    def operation(self, op: Operation) -> str:
        syntax = self._syntax_of(op.name)
        if syntax is None or (syntax.fits and not syntax.fits(op)):
            text = self.generic_operation(op)
        else:
            text = _short_name(op.name, self._default_dialect) + syntax.print(self, op)
        if self._locations:
            text += f" loc({_annotation(op.location)})"
        results = op.results
        if len(results) == 1:
            return f"{self.value_names[results[0]]} = {text}"
        return f"{self._names.results[op]} = {text}" if results else text

    def generic_operation(self, op: Operation) -> str:
        """An op in generic form, without the names of its results."""
        key = op.name, id(op.attributes), op.written_properties  # ops that were written alike share their attributes
        parts = self._generic_parts.get(key)
        if parts is None:
            parts = self._generic_parts[key] = _generic_parts(op)
        name, properties, attributes = parts
        if op.successors:
            properties = f"[{', '.join(map(self.label, op.successors))}]{properties}"
        if op.regions:
            properties += f" ({', '.join(self.regions(op))})"
        names, operands, types = self.value_names, [], []
        for value in op.operands:
            operands.append(names[value])
            types.append(value.type)
        return f"{name}({', '.join(operands)}){properties}{attributes} : ({', '.join(types)}) -> {_result_types(op)}"

    def value(self, value: Value) -> str:
        return self.value_names[value]

    def values(self, values: Iterable[Value]) -> str:
        return ", ".join([self.value_names[value] for value in values])

    def typed_values(self, values: Sequence[Value]) -> str:
        return f"{self.values(values)} : {', '.join(types_of(values))}"

    def label(self, block: Block) -> str:
        return self._names.blocks[block]

    def have_one_location(self, first: Operation, second: Operation) -> bool:
        return first.location is second.location or self._place(first.location) == self._place(second.location)

    def _place(self, location: Location) -> Location | str:
        text = location.annotation
        return (self._module.location_aliases.get(text, text) if text else None) or location

    def regions(self, owner: Operation) -> list[str]:
        return [self.region(owner, region) for region in owner.regions]

    def region(self, owner: Operation, region: Region, entry_header: bool = True) -> str:
        """Without `entry_header`, the op's custom form has declared the entry block's arguments."""
        outer, outer_dialect = self.newline, self._default_dialect
        syntax = self._syntax_of(owner.name)
        self.newline, self._default_dialect = f"{outer}  ", syntax.default_dialect if syntax else ""
        predecessors = _predecessors(region) if len(region) > 1 else {}
        parts = ["{"]
        for block in region:
            if block is not region[0]:
                parts += outer, self._header(block), self._comment(predecessors[block])
            elif entry_header and (block.arguments or block.first is None):
                parts += outer, self._header(block)
            for op in block:
                parts += self.newline, self.operation(op)
        self.newline, self._default_dialect = outer, outer_dialect
        parts += outer, "}"
        return "".join(parts)

    def _header(self, block: Block) -> str:
        arguments = ", ".join(f"{self.value(argument)}: {argument.type}" for argument in block.arguments)
        return f"{self.label(block)}({arguments}):" if arguments else f"{self.label(block)}:"

    def _comment(self, blocks: list[Block]) -> str:
        if not blocks:
            return "  // no predecessors"
        return f"  // {'pred' if len(blocks) == 1 else f'{len(blocks)} preds'}: {', '.join(map(self.label, blocks))}"


def _predecessors(region: Region) -> dict[Block, list[Block]]:
    predecessors: dict[Block, list[Block]] = {block: [] for block in region}
    for block in region:
        for successor in block.last.successors if block.last else ():
            predecessors[successor].append(block)
    return predecessors


@lru_cache(maxsize=4096)
def _short_name(name: str, default_dialect: str) -> str:
    short = name.removeprefix(f"{default_dialect}.")
    return short if name.count(".") == 1 and format_name(short) == short else name


def _annotation(location: Location) -> str:
    if location.annotation:
        return location.annotation
    line, column = location.source.line_and_column(location.offset)
    return f"{quote(location.source.name)}:{line}:{column}"


def _result_types(op: Operation) -> str:
    results = op.results
    return results[0].type if len(results) == 1 and results[0].type[0] != "(" else f"({', '.join(types_of(results))})"


def signature(op: Operation) -> str:
    return f"({', '.join(types_of(op.operands))}) -> {_result_types(op)}"


def attribute_dictionary(op: Operation, without: Collection[str] = (), keyword: str = "") -> str:
    """The attributes that a custom form does not show in another way, with a space in front; or nothing."""
    if not op.attributes:
        return ""
    shown = {name: text for name, text in op.attributes.items() if name not in without}
    return f" {keyword}{format_dictionary(shown)}" if shown else ""


def _generic_parts(op: Operation) -> tuple[str, str, str]:
    info = lookup(op.name)
    names = op.written_properties | info.properties if info else op.written_properties
    properties: list[str] = []
    others: list[str] = []
    for name, text in sorted(op.attributes.items()):
        (properties if name in names else others).append(format_entry(name, text))
    return (
        quote(op.name),
        f" <{{{', '.join(properties)}}}>" if properties else "",
        f" {{{', '.join(others)}}}" if others else "",
    )
