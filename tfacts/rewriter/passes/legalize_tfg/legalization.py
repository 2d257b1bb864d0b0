"""Rebuilds the graphs and functions of `tfg` in `tf_executor`. Ops are changed in place, so their uses stay."""

from __future__ import annotations

from collections.abc import Iterable

from tfacts.datalog.analysis import Analysis
from tfacts.ir.attributes import format_symbol, quote
from tfacts.ir.core import NO_ATTRIBUTES, Attributes, Block, Operation, Value, build, types_of
from tfacts.ir.functions import (
    argument_attributes,
    data_inputs,
    format_attribute_list,
    function_type,
    result_attributes,
    symbol_name,
)
from tfacts.ir.structure import data_operands, fill_island
from tfacts.ir.symbols import Symbols, free_name
from tfacts.ir.types import EXECUTOR_CONTROL, EXECUTOR_TOKEN, FunctionType
from tfacts.rewriter.edits import drop_arguments, indices_by_op, insert_before, pass_on_versions
from tfacts.rewriter.passes.legalize_tfg.attributes import canonical_device, dialect_attributes
from tfacts.rewriter.passes.legalize_tfg.order import order_uses_as_parsed, sort_depth_first


class Legalization:
    """Reads the relations when it is constructed, and edits in `apply`."""

    def __init__(self, analysis: Analysis) -> None:
        self._functions: list[Operation] = analysis.members("tfg_function")
        self._loop_ends: set[Operation] = set(analysis.members("split_loop_end"))
        self._names: dict[Operation, str] = dict(analysis["legalizes_to"])
        self._callees = {node: symbol_name(callee) for node, callee in analysis["library_call"]}
        self._devices: dict[Operation, str] = dict(analysis["node_device"])
        self._dropped = indices_by_op(analysis["dropped_operand"])

    def apply(self) -> None:
        graphs = [function for function in self._functions if function.name == "tfg.graph"]
        for graph in reversed(graphs):  # the versions of a module's first graph win
            pass_on_versions(graph)
        _give_signatures(graphs)
        for function in self._functions:
            if function.regions[0]:
                self._convert_nodes(function.body)
                _wrap_in_graph(function)
            _convert_header(function)

    def _convert_nodes(self, body: Block) -> None:
        order_uses_as_parsed(body)
        for node in body:
            if node in self._loop_ends:
                self._split_loop_end(node)
        sort_depth_first(body)
        for node in body:
            if node in self._names and node not in self._loop_ends:
                self._convert_node(node, self._names[node])

    def _operands(self, node: Operation) -> tuple[list[Value], list[Value]]:
        """The data operands, and the control operands that are kept."""
        data, dropped = data_operands(node), self._dropped.get(node, ())
        return data, [node.operands[index] for index in range(len(data), len(node.operands)) if index not in dropped]

    def _split_loop_end(self, node: Operation) -> None:
        (value,), controls = self._operands(node)
        types = value.type, EXECUTOR_TOKEN, EXECUTOR_CONTROL
        source = build("tf_executor.NextIteration.Source", node.location, [], types)
        output, token, control = source.results
        insert_before(node, source)
        insert_before(node, build(self._names[node], node.location, [token, value, *controls]))
        node.results[0].forward_to(output)
        node.results[1].forward_to(control)
        node.erase()

    def _convert_node(self, node: Operation, name: str) -> None:
        data, controls = self._operands(node)
        if node.results:
            node.results[-1].type = EXECUTOR_CONTROL
        if name.startswith("tf_executor."):
            node.name, node.attributes = name, {} if name == "tf_executor.fetch" else self._attributes(node)
            node.set_operands(data + controls)
        else:
            attributes = dialect_attributes(name, self._attributes(node))
            fill_island(node, build(name, node.location, data, types_of(node.results[:-1]), attributes))
            node.name, node.attributes = "tf_executor.island", NO_ATTRIBUTES
            node.set_operands(controls)

    def _attributes(self, node: Operation) -> Attributes:
        attributes = dict(node.attributes)
        if node in self._devices:
            del attributes["_mlir_device"]
            attributes["device"] = canonical_device(self._devices[node])
        if node in self._callees:
            attributes["f"] = format_symbol(self._callees[node])
            attributes.setdefault("_disable_call_shape_inference", "false")
        return attributes


def _give_signatures(graphs: Iterable[Operation]) -> None:
    """A graph is a function without arguments or results. It is named `main`, unless that name is taken."""
    symbols = Symbols()
    for graph in graphs:
        assert graph.parent is not None
        table = symbols.table(graph.parent)
        name = free_name("main", table)
        table[name] = graph
        graph.attributes = {"sym_name": quote(name), "function_type": "() -> ()"}


def _wrap_in_graph(function: Operation) -> None:
    body, nodes = function.body, Block()
    for node in body:
        node.detach()
        nodes.append(node)
    if function.name == "tfg.graph":
        nodes.append(build("tf_executor.fetch", function.location))
    graph = build("tf_executor.graph", function.location, [], function_type(function).results)
    graph.add_region([nodes])
    _match_fetched_types(graph)
    body.append(graph)
    body.append(build("func.return", function.location, graph.results))
    drop_arguments(body, range(1, len(body.arguments), 2))


def _match_fetched_types(graph: Operation) -> None:
    """`tfg` may return a type that is only compatible with the function's. A fetch needs the exact type."""
    fetch = graph.body.last
    assert fetch is not None
    for result, value in zip(graph.results, fetch.operands, strict=False):
        if value.type != result.type:
            island = build("tf_executor.island", fetch.location, [], [result.type, EXECUTOR_CONTROL])
            fill_island(island, build("tf.Identity", fetch.location, [value], [result.type]))
            insert_before(fetch, island)
            fetch.set_operand(result.index, island.results[0])


def _convert_header(function: Operation) -> None:
    function.name = "func.func"
    function.set_attributes(
        {
            "function_type": str(FunctionType(data_inputs(function), function_type(function).results)),
            "arg_attrs": _without_tfg(argument_attributes(function)[::2]),
            "res_attrs": _without_tfg(result_attributes(function)),
        }
    )
    if not function.regions[0]:  # only a private function may lack a body
        function.set_attributes({"sym_visibility": quote("private")})


def _without_tfg(dictionaries: Iterable[Attributes]) -> str | None:
    return format_attribute_list(
        [{name: text for name, text in each.items() if not name.startswith("tfg")} for each in dictionaries]
    )
