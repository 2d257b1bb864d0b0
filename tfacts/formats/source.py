"""Where the ops of an imported module come from."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import repeat
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NamedTuple

from tfacts.formats.origin import Origin
from tfacts.ir.attributes import quote
from tfacts.ir.core import Attributes, Location, Module, Operation, named_attributes
from tfacts.support.diagnostics import InputError, Source

if TYPE_CHECKING:
    from tfacts.formats.node_templates import Template


class Selection(NamedTuple):
    """Which graph of a model to read. `inputs` and `outputs` replace its signatures, and `init` its init op."""

    tags: Sequence[str] | None = None
    inputs: Sequence[str] = ()
    outputs: Sequence[str] = ()
    init: Sequence[str] = ()


class Imported(NamedTuple):
    """A graph, function or node, and the op that it first was."""

    message: Any
    op_name: str
    attributes: Attributes


class Defect(NamedTuple):
    """What is wrong with the message of a node or function. The kinds are listed at the fact `defect`."""

    kind: str
    text: str

    @property
    def is_lossy(self) -> bool:
        """Whether the module differs from the message, which it could not represent."""
        return self.kind in ("input", "duplicate", "unsupported")


class _Body(NamedTuple):
    first: int  # the offset of its first node
    function: int | None  # its place in the library; None for the graph
    suffix: str  # of the nodes' labels


class GraphSource(Source):
    """A table with a row for each node, function and entry point. An offset is the number of a row.

    A node's row holds only its name and its template. Its message is found on demand, and so is its label, which is
    `node` or `node@function`.
    """

    def __init__(self, name: str, origin: Origin) -> None:
        super().__init__(name, "")
        self.origin = origin
        self.templates: list[Template | None] = []  # None in a row that is no node's
        self.defects: dict[int, list[Defect]] = {}  # by offset
        self._names: list[str] = []
        self._bodies: list[_Body] = []
        self._owners: dict[int, tuple[int | None, str, Attributes]] = {}  # the graph and the functions, by offset

    def locate(self, label: str) -> Location:
        """Add a row that is no node's."""
        self._names.append(label)
        self.templates.append(None)
        return Location(self, len(self._names) - 1)

    def add_nodes(
        self, function: int | None, suffix: str, names: Sequence[str], templates: Sequence[Template]
    ) -> Iterator[Location]:
        first = len(self._names)
        self._bodies.append(_Body(first, function, suffix))
        self._names += names
        self.templates += templates
        rows = zip(repeat(self), range(first, len(self._names)), repeat(None))
        return map(tuple.__new__, repeat(Location), rows)  # This is twice as fast as the constructor.

    def remember(self, owner: Operation, function: int | None) -> None:
        self._owners[owner.location.offset] = function, owner.name, owner.attributes

    def imported(self, offset: int) -> Imported | None:
        if template := self.templates[offset]:
            first, function, _ = self._body_at(offset)
            nodes = self._message(function).node if function is None else self._message(function).node_def
            attributes = named_attributes(template.attributes, self._names[offset])
            return Imported(nodes[offset - first], template.op_name, attributes)
        if offset in self._owners:
            function, op_name, attributes = self._owners[offset]
            return Imported(self._message(function), op_name, attributes)
        return None

    def _message(self, function: int | None) -> Any:
        return self.origin.graph if function is None else self.origin.graph.library.function[function]

    def label(self, offset: int) -> str:
        return self._names[offset] + (self._body_at(offset).suffix if self.templates[offset] else "")

    def _body_at(self, offset: int) -> _Body:
        return self._bodies[bisect_right(self._bodies, offset, key=attrgetter("first")) - 1]

    def annotation_at(self, offset: int) -> str:
        return quote(label) if (label := self.label(offset)) else "unknown"

    def report(self, location: Location, kind: str, text: str) -> None:
        self.defects.setdefault(location.offset, []).append(Defect(kind, text))

    def line_and_column(self, offset: int) -> tuple[int, int]:
        return 0, 0

    def describe(self, offset: int) -> str:
        label = self.label(offset)
        return f"{self.name}:{label if label.isprintable() else quote(label)}" if label else self.name


def origin_of(module: Module) -> Origin | None:
    source = module.root.location.source
    return source.origin if isinstance(source, GraphSource) else None


def require_chosen(module: Module) -> None:
    """Refuse one of several MetaGraphs that was only a guess. `check` takes it, and reports the tags."""
    origin = origin_of(module)
    if origin and origin.is_guess and len(origin.meta_graphs) > 1:
        from tfacts.formats.meta_graphs import tag_choices

        choices = tag_choices(origin.meta_graphs)
        raise InputError(module.root.location, f"no MetaGraph has exactly the tags 'serve'; use {choices}")


def imported_as(op: Operation, kind: str) -> Imported | None:
    """The message of this kind that stood at the op's location."""
    source, offset, _ = op.location
    found = source.imported(offset) if isinstance(source, GraphSource) else None
    return found if found and kind == found.message.DESCRIPTOR.name else None


def defects_in(root: Operation) -> Iterator[tuple[Operation, Defect]]:
    """The defects of an op and of all that it holds."""
    source = root.location.source
    if isinstance(source, GraphSource) and source.defects:
        for op in root.walk():
            if op.location.source is source:
                yield from ((op, defect) for defect in source.defects.get(op.location.offset, ()))


def require_whole(module: Module) -> None:
    """Refuse to give out a graph that is not the one that was read. A broken function does not count."""
    for outer in module.root.body:
        for op, defect in defects_in(outer):
            if defect.is_lossy and (outer.name == "tfg.graph" or (op is outer and defect.kind == "duplicate")):
                raise InputError(op.location, defect.text)
