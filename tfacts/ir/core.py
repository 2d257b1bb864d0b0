"""Operations, blocks and values. There is one class of operation, whatever its name."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from tfacts.ir.attributes import DEFERRED_CONSTANT, quote
from tfacts.ir.server import Server
from tfacts.ir.surroundings import Surroundings
from tfacts.ops import lookup
from tfacts.support.diagnostics import Place, Source

# Types and attributes are canonical text; see `types` and `attributes`. Ops share these mappings: replace, never edit.
Attributes: TypeAlias = Mapping[str, str]
Use: TypeAlias = tuple["Operation", int]
Region: TypeAlias = list["Block"]

NO_ATTRIBUTES: Attributes = {}
NO_PROPERTIES: frozenset[str] = frozenset()


class Location(NamedTuple):
    """Where an op was read, and what its `loc(...)` said, if it had one."""

    source: Source
    offset: int
    written: str | None = None

    @property
    def annotation(self) -> str | None:
        return self.written or self.source.annotation_at(self.offset)

    def __str__(self) -> str:
        return str(Place(self.source, self.offset))


class Value:
    """A result of an op, or an argument of a block."""

    __slots__ = ("_use_log", "index", "owner", "type")

    def __init__(self, type: str, owner: Operation | Block, index: int) -> None:
        self.type = type
        self.owner = owner
        self.index = index
        # This alternates users and operand indices. Edits only append, and `uses` filters out stale entries.
        self._use_log: list[Any] | None = None

    @property
    def uses(self) -> list[Use]:
        """Each user with its operand's index, newest first as in MLIR."""
        log = self._use_log or []
        logged = dict.fromkeys(zip(log[-2::-2], log[::-2], strict=True))
        uses = [(user, index) for user, index in logged if index < len(user.operands) and user.operands[index] is self]
        if 2 * len(uses) < len(log):
            self._use_log = [part for use in reversed(uses) for part in use]
        return uses

    def forward_to(self, other: Value) -> None:
        log, self._use_log = self._use_log, None
        while log:
            index, user = log.pop(), log.pop()
            if index < len(user.operands) and user.operands[index] is self:
                user.set_operand(index, other)


class Operation:
    __slots__ = (
        "_attributes",
        "block",
        "location",
        "name",
        "next",
        "operands",
        "own_name",
        "previous",
        "regions",
        "results",
        "shared_attributes",
        "successors",
        "written_properties",
    )

    def __init__(
        self, name: str, location: Location, attributes: Attributes | None = None, own_name: str | None = None
    ) -> None:
        """A node's `own_name` stands for its attribute `_mlir_name`, so that nodes can share all the others."""
        self.name = name
        self.location = location
        self.own_name = own_name
        self.shared_attributes = attributes or NO_ATTRIBUTES  # Only read these two; setting `attributes` sets them.
        self._attributes = self.shared_attributes if own_name is None else None
        self.written_properties = NO_PROPERTIES  # those in `<{...}>`, for an op that is not known
        self.operands: Sequence[Value] = ()
        self.results: Sequence[Value] = ()
        self.regions: Sequence[Region] = ()
        self.successors: Sequence[Block] = ()
        self.block: Block | None = None
        self.previous: Operation | None = None
        self.next: Operation | None = None

    def __repr__(self) -> str:
        return f"<{self.name} at {self.location}>"

    @property
    def attributes(self) -> Attributes:
        """This includes the properties."""
        if self._attributes is None:
            self._attributes = named_attributes(self.shared_attributes, self.own_name or "")
        return self._attributes

    @attributes.setter
    def attributes(self, attributes: Attributes) -> None:
        self._attributes = self.shared_attributes = attributes
        self.own_name = None

    @property
    def parent(self) -> Operation | None:
        return self.block.owner if self.block else None

    @property
    def body(self) -> Block:
        """The first block of the first region."""
        return self.regions[0][0]

    def set_operands(self, operands: Iterable[Value]) -> None:
        self.operands = [*operands]
        for index, value in enumerate(self.operands):
            if value._use_log is None:
                value._use_log = [self, index]
            else:
                value._use_log += self, index

    def set_operand(self, index: int, value: Value) -> None:
        assert isinstance(self.operands, list)
        self.operands[index] = value
        value._use_log = value._use_log or []
        value._use_log += self, index

    def create_results(self, types: Iterable[str]) -> None:
        results: list[Value] = []
        for type in types:
            results.append(Value(type, self, len(results)))
        self.results = results

    def add_region(self, region: Region) -> None:
        if isinstance(self.regions, list):
            self.regions.append(region)
        else:
            self.regions = [*self.regions, region]
        for block in region:
            block.owner = self

    def set_attributes(self, changes: Mapping[str, str | None]) -> None:
        """None removes an attribute."""
        self.attributes = {name: text for name, text in {**self.attributes, **changes}.items() if text is not None}

    def walk(self) -> Iterator[Operation]:
        """This op and all inside it, in the order of the text."""
        pending: list[Operation | None] = [self]  # where to go on in each open block
        while pending:
            op = pending.pop()
            while op is not None:
                following = None if op is self else op.next
                yield op
                if not (regions := op.regions):
                    op = following
                elif len(regions) == 1 and len(regions[0]) == 1:
                    pending.append(following)
                    op = regions[0][0].first
                else:
                    pending += following, *[block.first for region in regions[::-1] for block in region[::-1]]
                    break

    def detach(self) -> None:
        if block := self.block:
            block._link(self.previous, self.next)
            self.block = self.previous = self.next = None

    def erase(self) -> None:
        for op in self.walk() if self.regions else (self,):
            op.operands = []
        self.detach()

    def clone(self, values: dict[Value, Value]) -> Operation:
        """A deep copy. Its operands are looked up in `values`, to which the values that it defines are added."""
        blocks: dict[Block, Block] = {}
        pairs: list[tuple[Operation, Operation]] = []  # an op follows those inside it, which is how a parser sees uses
        parents: list[tuple[Operation, Operation]] = []
        for old in self.walk():
            new = old._copy_definitions(values, blocks)
            if parents and old.block:
                while parents[-1][0] is not old.block.owner:
                    pairs.append(parents.pop())
                blocks[old.block].append(new)
            (parents if old.regions else pairs).append((old, new))
        pairs += reversed(parents)
        for old, new in pairs:
            if old.operands:
                new.set_operands(map(values.get, old.operands, old.operands))
            if old.successors:
                new.successors = [blocks.get(block, block) for block in old.successors]
        return pairs[-1][1]

    def _copy_definitions(self, values: dict[Value, Value], blocks: dict[Block, Block]) -> Operation:
        """A copy without operands, whose blocks are empty."""
        copy = Operation(self.name, self.location, self.shared_attributes, self.own_name)
        copy.written_properties = self.written_properties
        results: list[Value] = []
        copy.results = results
        for result in self.results:
            values[result] = value = Value(result.type, copy, len(results))
            results.append(value)
        for region in self.regions:
            for block in region:
                blocks[block] = twin = Block()
                for argument in block.arguments:
                    values[argument] = twin.add_argument(argument.type)
            copy.add_region([blocks[block] for block in region])
        return copy


class Block:
    """Its ops are a linked list, so an edit takes constant time."""

    __slots__ = ("arguments", "first", "last", "owner")

    def __init__(self, argument_types: Iterable[str] = ()) -> None:
        self.arguments: list[Value] = []
        for type in argument_types:
            self.add_argument(type)
        self.owner: Operation | None = None
        self.first: Operation | None = None
        self.last: Operation | None = None

    def __iter__(self) -> Iterator[Operation]:
        """The current op may be removed on the way."""
        op = self.first
        while op is not None:
            following = op.next
            yield op
            op = following

    def add_argument(self, type: str) -> Value:
        self.arguments.append(Value(type, self, len(self.arguments)))
        return self.arguments[-1]

    def append(self, op: Operation) -> None:
        last = self.last
        op.block, op.previous, op.next = self, last, None
        if last is None:
            self.first = op
        else:
            last.next = op
        self.last = op

    def insert(self, op: Operation, before: Operation | None) -> None:
        """Put a detached op in front of `before`, or at the end."""
        op.block = self
        self._link(self.last if before is None else before.previous, op)
        self._link(op, before)

    def _link(self, earlier: Operation | None, later: Operation | None) -> None:
        if earlier is None:
            self.first = later
        else:
            earlier.next = later
        if later is None:
            self.last = earlier
        else:
            later.previous = earlier


class Module(NamedTuple):
    """The content of one file."""

    root: Operation
    location_aliases: Mapping[str, str] = {}
    metadata: str = ""  # the `{-# ... #-}` section, which holds the data of `dense_resource` constants
    constants: Sequence[Callable[[], str]] = ()  # each spells a large constant that was left undecoded
    surroundings: Surroundings = Surroundings()
    read_from: Sequence[Path] = ()  # the files and folders of the input, which no output may change
    server: Server = Server()
    is_imported: bool = False  # It was read from a protobuf, whose calls need not fit their functions.

    def with_constants(self, text: str) -> str:
        """Some MLIR text, with the constants that were left undecoded spelled out."""
        return DEFERRED_CONSTANT.sub(lambda match: self.constants[int(match[1])](), text) if self.constants else text

    def without_weights(self) -> Module:
        """The same module, for an analysis that must not read the checkpoint's data."""
        return self._replace(server=self.server._replace(verifies_weights=False))

    def clone(self) -> Module:
        return self._replace(root=self.root.clone({}))


def named_attributes(shared: Attributes, own_name: str) -> Attributes:
    return {**shared, "_mlir_name": quote(own_name)}


def with_defaults(name: str, attributes: Attributes) -> Attributes:
    info = lookup(name)
    return {**info.defaults, **attributes} if info and info.defaults else attributes


def build(
    name: str,
    location: Location,
    operands: Iterable[Value] = (),
    result_types: Iterable[str] = (),
    attributes: Attributes | None = None,
) -> Operation:
    op = Operation(name, location, with_defaults(name, attributes or NO_ATTRIBUTES))
    op.set_operands(operands)
    op.create_results(result_types)
    return op


def types_of(values: Iterable[Value]) -> list[str]:
    return [value.type for value in values]
