"""Parses operations, regions and whole texts. Custom forms are in `dialects`."""

from __future__ import annotations

import re
import sys
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from tfacts.ir.attributes import BARE_NAME, unquote
from tfacts.ir.core import NO_PROPERTIES, Attributes, Block, Location, Module, Operation, Region, Value, with_defaults
from tfacts.ir.structure import ISOLATED
from tfacts.ir.text.attribute_parser import AttributeParser
from tfacts.ir.text.old_spelling import modern_attributes, modern_name
from tfacts.ir.text.plain_lines import Tail, read_plain_lines
from tfacts.ir.text.scopes import USE, VALUE_NAME, BlockScope, Reference, ValueScope
from tfacts.ir.text.syntax import SyntaxOf
from tfacts.ir.text.type_parser import Alias
from tfacts.ir.types import FunctionType
from tfacts.ops import lookup
from tfacts.support.diagnostics import Place, Source
from tfacts.support.limits import check_depth

_DEFINITION = re.compile(f"%{VALUE_NAME}")
_RESULTS = re.compile(rf"(%{VALUE_NAME})(?:\s*+:\s*+([1-9][0-9]{{0,17}}))?(?:\s*+([,=]))?")
_USE = re.compile(USE)
_LABEL = re.compile(rf"\^{VALUE_NAME}")
_OP_NAME = re.compile(BARE_NAME)
_ALIAS = re.compile(r"([#!])([A-Za-z_][\w$.-]*)\s*=")
_METADATA = re.compile(r"\{-#.*?#-\}", re.DOTALL)
_LOCATION = re.compile(r"loc\s*(?=\()")
_ALIASED_LOCATION = re.compile(r"loc\((#\w+)\)")
_MOST_IMPLIED_RESULTS = 1 << 20

_Ending: TypeAlias = tuple[Attributes, Attributes, FunctionType]  # all attributes, those that are properties, the type


class Argument(NamedTuple):
    """An entry block's argument that an op's custom form declares."""

    reference: Reference
    type: str


class Parser(AttributeParser):
    def __init__(self, source: Source, stretch: range, syntax_of: SyntaxOf) -> None:
        super().__init__(source, stretch)
        self._syntax_of = syntax_of
        self._values = ValueScope(source)
        self._blocks = BlockScope(source)
        self._default_dialect = "builtin"
        self._open_regions = 0
        self._room_for_results = _MOST_IMPLIED_RESULTS + len(stretch)
        self._tails: dict[tuple[str, str], Tail] = {}

    def module(self) -> Module:
        body, start = Block(), self.position
        metadata = []
        while not self.at_end():
            if alias := self.match(_ALIAS):
                self._define_alias(alias)
            elif section := self.match(_METADATA):
                metadata.append(section[0])
            elif not read_plain_lines(self, body, self._values, self._tails):
                body.append(self.operation())
        self._values.check_resolved()
        self._blocks.check_resolved()
        root = body.first
        if root is not None and root is body.last and root.name == "builtin.module":
            root.detach()
        else:
            root = Operation("builtin.module", Location(self.source, start))
            root.add_region([body])
        locations = {name: text[4:-1] for name, (text, _) in self.aliases.items() if text.startswith("loc(")}
        return Module(root, locations, "\n".join(metadata), constants=[])

    def _define_alias(self, alias: re.Match[str]) -> None:
        name = alias[1] + alias[2]
        if name in self.aliases:
            raise self.error(f"the alias '{name}' is already defined", alias.start())
        self.keyword("type")  # MLIR of 2021 has this keyword here.
        self.memory.clear()  # Parse the whole definition again, to measure its depth.
        self.deepest = 0
        text = self.attribute() if alias[1] == "#" else self.type()
        self.aliases[name] = Alias(text, self.deepest)

    def operation(self) -> Operation:
        start = self.position
        groups = self._result_names() if self.at("%") else ()
        op = self.generic_operation() if self.at('"') else self._custom_operation()
        if groups:
            self._define_results(op, groups, start)
        return op

    def _result_names(self) -> list[tuple[str, int, int]]:
        """Each name, with the number of its values and its offset."""
        groups = []
        while True:
            group = self.require(_RESULTS, "a result's name")
            groups.append((group[1], int(group[2] or 1), group.start()))
            if group[3] == "=":
                return groups
            if not group[3] and not self.accept(","):
                self.expect("=")
                return groups

    def _define_results(self, op: Operation, groups: Sequence[tuple[str, int, int]], start: int) -> None:
        if (count := sum([size for _, size, _ in groups])) != len(op.results):
            raise self.error(f"'{op.name}' has {len(op.results)} result(s), but {count} are named", start)
        first = 0
        for name, size, offset in groups:
            self._values.define(name, op.results[first : first + size], offset)
            first += size

    def generic_operation(self) -> Operation:
        """An op in generic form, after the names of its results."""
        op = Operation("", Location(self.source, self.position))
        name = unquote(self.string())
        if not name:
            raise self.error("an operation needs a name", op.location.offset)
        op.name = modern_name(name)
        references = self.enclosed("()", self.reference)
        if self.at("["):
            op.successors = self.enclosed("[]", self.successor)
        properties = self._properties()
        if self.at("("):
            self.enclosed("()", lambda: self.region(op))
        _, op.attributes, op.written_properties, inputs, results = _tail(op.name, *self._ending(properties))
        op.set_operands(self.resolve(references, inputs, op))
        op.create_results(results)
        self._annotate(op)
        if (syntax := self._syntax_of(op.name)) and syntax.after_generic:
            syntax.after_generic(op)
        return op

    def plain_tail(self, name: str, guess: str) -> Tail | None:
        """What follows the operands of a generic op, and is likely to be `guess`; None for successors or regions."""
        ending = self.remembered(guess, Parser._plain_ending)
        return ending and _tail(modern_name(name), *ending)

    def _plain_ending(self) -> _Ending | None:
        properties = self._properties()
        return None if self.at(("[", "(")) else self._ending(properties)

    def _properties(self) -> dict[str, str]:
        if not self.accept("<"):
            return {}
        properties = self.dictionary()
        self.expect(">")
        return properties

    def _ending(self, properties: dict[str, str]) -> _Ending:
        attributes = self.optional_dictionary() | properties
        self.expect(":")
        return attributes, properties, self.function_type()

    def allow_results(self, count: int, op: Operation) -> None:
        """Bound the results of ops that state only their number, since a few lines could fill the memory."""
        self._room_for_results -= count
        if self._room_for_results < 0:
            raise self.error(f"{count:,} more results are too many for a text of this size", op.location.offset)

    def _custom_operation(self) -> Operation:
        start = self.position
        written = self.require(_OP_NAME, "an operation")[0]
        name = written if "." in written else f"{self._default_dialect}.{written}"
        syntax = self._syntax_of(name)
        if syntax is None or (name == "func.constant" and not self.at("@")):
            name = modern_name(written)
            syntax = self._syntax_of(name)
        if syntax is None:
            hint = f'; write it in generic form, as "{written}"(...) : (...) -> ...' if "." in written else ""
            raise self.error(f"unknown operation '{written}'{hint}", start)
        op = Operation(sys.intern(name), Location(self.source, start))
        syntax.parse(self, op)
        self._annotate(op)
        return op

    def _annotate(self, op: Operation) -> None:
        if annotation := self.optional_location():
            op.location = Location(self.source, op.location.offset, annotation)

    def optional_location(self) -> str | None:
        if not self.at("loc"):
            return None
        if aliased := self.match(_ALIASED_LOCATION):
            return aliased[1]
        return self.balanced()[1:-1] if self.match(_LOCATION) else None

    def reference(self) -> Reference:
        use = self.require(_USE, "a value such as '%0'")
        return Reference(use[0], use.start())

    def references(self) -> list[Reference]:
        """A list of values without brackets, perhaps empty."""
        return self.separated(self.reference) if self.at("%") else []

    def resolve(self, references: Sequence[Reference], types: Sequence[str], op: Operation) -> list[Value]:
        if len(references) != len(types):
            message = f"'{op.name}' has {len(references)} operand(s), but {len(types)} type(s) for them"
            raise self.error(message, op.location.offset)
        return [self._values.use(name, offset, type) for (name, offset), type in zip(references, types, strict=True)]

    def typed_values(self, op: Operation) -> list[Value]:
        """`%a, %b : type, type`, or nothing."""
        references = self.references()
        if references:
            self.expect(":")
        return self.resolve(references, self.types() if references else [], op)

    def successor(self) -> Block:
        label = self.require(_LABEL, "a block such as '^bb1'")
        return self._blocks.use(label[0], label.start())

    def argument(self) -> Argument:
        """`%name: type`"""
        name = self.require(_DEFINITION, "an argument such as '%arg0'")
        self.expect(":")
        return Argument(Reference(name[0], name.start()), self.type())

    def region(self, owner: Operation, arguments: Sequence[Argument] = (), needs_block: bool = False) -> None:
        """Parse `{...}` and add it to `owner`."""
        opening = self.position
        self.expect("{")
        self._open_regions += 1
        check_depth(self._open_regions - 1, Place(self.source, opening), "this region")  # The module does not count.
        outer = self._values, self._blocks, self._default_dialect
        syntax = self._syntax_of(owner.name)
        self._values = ValueScope(self.source) if owner.name in ISOLATED else self._values
        self._blocks = BlockScope(self.source)
        self._default_dialect = (syntax and syntax.default_dialect) or self._default_dialect
        outer_names = len(self._values.values)
        region: Region = []
        if arguments or not self.at(("^", "}")) or (needs_block and self.at("}")):
            region.append(Block())
            self._define_arguments(region[0], arguments)
        while not self.accept("}"):
            if self.at_end():
                raise self.error("this '{' is never closed", opening)
            if self.at("^"):
                region.append(self._block_header())
            elif syntax and syntax.read_lines and syntax.read_lines(self, region[-1], self._values):
                continue
            elif not read_plain_lines(self, region[-1], self._values, self._tails):
                region[-1].append(self.operation())
        self._blocks.check_resolved()
        if owner.name in ISOLATED:
            self._values.check_resolved()
        else:
            self._values.forget(keep=outer_names)
        self._values, self._blocks, self._default_dialect = outer
        self._open_regions -= 1
        owner.add_region(region)

    def _block_header(self) -> Block:
        def located_argument() -> Argument:
            argument = self.argument()
            self.optional_location()
            return argument

        label = self.require(_LABEL, "a block such as '^bb1'")
        block = self._blocks.define(label[0], label.start())
        self._define_arguments(block, self.enclosed("()", located_argument) if self.at("(") else [])
        self.expect(":")
        return block

    def _define_arguments(self, block: Block, arguments: Sequence[Argument]) -> None:
        for reference, type in arguments:
            self._values.define(reference.name, [block.add_argument(type)], reference.offset)


def _tail(name: str, attributes: Attributes, properties: Attributes, type: FunctionType) -> Tail:
    info = lookup(name)
    written = frozenset(properties) if properties and not (info and info.is_modelled) else NO_PROPERTIES
    return Tail(name, with_defaults(name, modern_attributes(name, attributes)), written, type.inputs, type.results)
