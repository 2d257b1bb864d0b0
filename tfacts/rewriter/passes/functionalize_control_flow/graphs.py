"""Builds a `tf_executor.graph`, island by island, and the function around it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from tfacts.ir.attributes import quote
from tfacts.ir.core import Attributes, Block, Location, Operation, Value, build, types_of
from tfacts.ir.structure import fill_island
from tfacts.ir.types import EXECUTOR_CONTROL, FunctionType


class GraphBuilder:
    """It knows which of its values stands for a value of the old graph."""

    def __init__(self, nodes: Block, location: Location) -> None:
        self.nodes, self.location = nodes, location
        self.values: dict[Value, Value] = {}

    def append(self, island: Operation, controls: Iterable[Value]) -> Operation:
        """A control edge is left out where a data edge says the same."""
        producers = {value.owner for op in island.body for value in op.operands}
        island.set_operands(each for each in dict.fromkeys(controls) if each.owner not in producers)
        self.nodes.append(island)
        return island

    def add(
        self,
        name: str,
        location: Location,
        operands: Iterable[Value],
        types: Sequence[str],
        attributes: Attributes | None = None,
        controls: Iterable[Value] = (),
    ) -> Operation:
        """A new island, with one op."""
        island = build("tf_executor.island", location, [], [*types, EXECUTOR_CONTROL])
        fill_island(island, build(name, location, operands, types, attributes))
        return self.append(island, controls)

    def copy(self, value: Value, type: str, controls: Iterable[Value] = ()) -> Value:
        """This also reads a reference."""
        return self.add("tf.Identity", self.location, [value], [type], None, controls).results[0]

    def loose_ends(self) -> list[Value]:
        """The controls of the islands that no other one waits for."""
        awaited = {value.owner for island in self.nodes for op in island.walk() for value in op.operands}
        return [island.results[-1] for island in self.nodes if island not in awaited]


class FunctionBuilder(GraphBuilder):
    """A private function whose body is one graph."""

    def __init__(self, name: str, location: Location, types: Iterable[str]) -> None:
        super().__init__(Block(), location)
        self.function = build("func.func", location, [], [], {"sym_name": quote(name), "sym_visibility": '"private"'})
        self.function.add_region([Block(types)])
        self.arguments = self.function.body.arguments

    def finish(self, results: Sequence[Value]) -> None:
        """The graph fetches the results, and waits for all its other islands."""
        producers = {value.owner for value in results}
        controls = [each for each in self.loose_ends() if each.owner not in producers]
        self.nodes.append(build("tf_executor.fetch", self.location, [*results, *controls]))
        graph = build("tf_executor.graph", self.location, [], types_of(results))
        graph.add_region([self.nodes])
        self.function.body.append(graph)
        self.function.body.append(build("func.return", self.location, graph.results))
        self.function.set_attributes({"function_type": str(FunctionType(types_of(self.arguments), types_of(results)))})
