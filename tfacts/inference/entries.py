"""Where inference starts: the entry points of a module, with the shapes that they declare for their inputs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from tfacts.inference.schedule import Schedule, graph_schedule
from tfacts.inference.stated import stated_shape, type_shape
from tfacts.inference.tensors import Shape
from tfacts.ir.core import Operation, Value
from tfacts.ir.entry_points import ASSET, ENTRY_POINT, Asset
from tfacts.ir.function_signatures import input_ports, is_entry_function
from tfacts.ir.functions import symbol_name
from tfacts.ir.graph_nodes import name_of, stated_versions
from tfacts.ir.symbols import Symbols

_PLACEHOLDERS = ("tfg.Placeholder", "tfg.PlaceholderV2")
_FEEDS = (*_PLACEHOLDERS, "tfg.PlaceholderWithDefault")
_SCALAR_PLACEHOLDERS_SINCE = 22  # Graphs of earlier versions are old; see `stated_shape`.


class Input(NamedTuple):
    key: str  # It is empty for what the loader feeds.
    shape: Shape


@dataclass
class Start:
    """A function or graph, as some entry points run it."""

    function: Operation
    role: str  # one of the roles of an entry point
    entries: list[Operation]
    inputs: dict[Value, Input]
    wanted: list[Operation] = field(default_factory=list)  # of a graph: the nodes that are fetched or are targets

    @cached_property
    def schedule(self) -> Schedule:
        """Of a graph."""
        return graph_schedule(self.function.body, self.wanted, self.inputs)


def starts(module: Operation, symbols: Symbols | None = None) -> list[Start]:
    """The restore op comes first, and then the init op."""
    found: list[Start] = []
    modules, symbols = [module], symbols or Symbols()
    for each in modules:
        ops = list(each.body)
        modules += (op for op in ops if op.name == "builtin.module")
        found += _of_graph(symbols, ops) if ops else ()
        found += (Start(op, _role(op), [op], dict(function_inputs(op))) for op in ops if _is_start(op))
    return sorted(found, key=lambda start: ("restore", "init", "signature").index(start.role))


def _is_start(op: Operation) -> bool:
    """Passes start at `@main` even if it is private."""
    return is_entry_function(op) or (op.name == "func.func" and symbol_name(op) == "main" and bool(op.regions[0]))


def _role(function: Operation) -> str:
    stated = function.attributes.get("tf_saved_model.initializer_type")
    return "signature" if stated is None else "restore" if stated == '"restore_op"' else "init"


def function_inputs(function: Operation) -> Iterator[tuple[Value, Input]]:
    for port in input_ports(function):
        yield function.body.arguments[port.position], Input(port.key, type_shape(port.type))


def _of_graph(symbols: Symbols, beside: Sequence[Operation]) -> list[Start]:
    names = symbols.graph_names(beside[0])
    if (graph := names.graph) is None:
        return []
    is_old = dict(stated_versions(graph)).get("producer", 0) < _SCALAR_PLACEHOLDERS_SINCE

    def accepted(value: Value) -> Shape:
        return stated_shape(value, is_old) if getattr(value.owner, "name", "") in _FEEDS else None

    entries = {op: symbols.entry_point(op) for op in beside if op.name == ENTRY_POINT}
    if not entries:
        feeds = (op for op in graph.body if op.name in _FEEDS)
        inputs = {op.results[0]: Input(name_of(op), accepted(op.results[0])) for op in feeds}
        return [Start(graph, "signature", [graph], inputs, list(graph.body))]
    assets = [value for op in beside if op.name == ASSET and (value := names.tensor(Asset.of(op).tensor))]
    found = []
    for op, entry in entries.items():
        is_request = entry.role == "signature"
        inputs = {} if is_request else dict.fromkeys(assets, Input("", ()))
        for key, name in entry.feeds.items():
            if value := names.tensor(name):
                shape = type_shape(entry.inputs[key].type) if key in entry.inputs else None
                inputs[value] = Input(key if is_request else "", accepted(value) if shape is None else shape)
        fetched = (name for name in entry.fetches.values() if names.tensor(name) not in inputs)
        wanted = [node for name in (*fetched, *entry.targets) if (node := names.node(name))]
        found.append(Start(graph, entry.role, [op], inputs, wanted))
    return _grouped(found)


def _grouped(separate: Sequence[Start]) -> list[Start]:
    """Signatures are examined together if they cut the graph alike, and agree on each placeholder that they share."""
    groups: list[Start] = []
    latest: dict[object, Start] = {}
    for start in separate:
        inner = [each for each in start.inputs.items() if getattr(each[0].owner, "name", "") not in _PLACEHOLDERS]
        cut = (start.role, frozenset(inner))
        group = latest.get(cut)
        if group and all(group.inputs.get(value, given) == given for value, given in start.inputs.items()):
            group.entries += start.entries
            group.inputs |= start.inputs
            group.wanted += start.wanted
        else:
            groups.append(start)
            latest[cut] = start
    return groups
