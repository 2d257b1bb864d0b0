"""The pass `tfg-lift-graph-to-func`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from tfacts.datalog.analysis import Analysis
from tfacts.inference.entries import starts
from tfacts.inference.stated import static
from tfacts.ir.attributes import UNIT, format_array, format_dictionary, format_symbol, quote
from tfacts.ir.core import Block, Operation, Value, build, types_of
from tfacts.ir.entry_points import ASSET, EntryPoint
from tfacts.ir.functions import format_attribute_list, symbol_name
from tfacts.ir.symbols import free_name
from tfacts.ir.types import (
    TFG_CONTROL,
    FunctionType,
    as_tensor,
    element_type,
    is_reference,
    with_shape,
    without_reference,
)
from tfacts.rewriter.base import Pass, Plan
from tfacts.rewriter.edits import insert_before, pass_on_versions
from tfacts.rewriter.node_edits import require_clear_entries
from tfacts.support.diagnostics import Diagnostic

_CHECKPOINT = "variables/variables"


@dataclass(frozen=True)
class LiftGraph(Pass):
    """Replace a graph by a saved model's functions: one for each signature, and for the restore and init ops."""

    name = "tfg-lift-graph-to-func"
    decisions = ("graph_entry", "unentered_graph", "unfed_placeholder")

    def plan(self, analysis: Analysis) -> Plan:
        require_clear_entries(analysis, self.name)
        lifter = _Lifter(analysis)
        graphs: dict[Operation, list[Operation]] = {}
        for entry, graph, _, _ in analysis["graph_entry"]:
            graphs.setdefault(graph, []).append(entry)
        return [partial(lifter.lift, graph, entries) for graph, entries in graphs.items()]

    def remarks(self, analysis: Analysis) -> list[Diagnostic]:
        whole = "this graph has no entry points, and stays whole; name them with --input, --output and --init"
        remarks = [Diagnostic(str(graph.location), "warning", whole) for graph in analysis.members("unentered_graph")]
        for entry, placeholder in analysis["unfed_placeholder"]:
            text = f"'{EntryPoint.of(entry).name}' needs this placeholder, and does not feed it"
            remarks.append(Diagnostic(str(placeholder.location), "warning", text))
        return remarks

    def summarize(self, analysis: Analysis) -> str:
        names = [name for _, _, name, _ in analysis["graph_entry"]]
        return f"made a function of {', '.join(map(repr, names))}" if names else "no graph has entry points"


class _Lifter:
    def __init__(self, analysis: Analysis) -> None:
        self._selected = analysis.grouped("selects")
        self._placeholders = analysis.grouped("fed_placeholder")
        self._used_assets = analysis.grouped("uses_asset")
        self._feeds, self._fetches = analysis.grouped("feed"), analysis.grouped("fetch")
        self._targets = analysis.grouped("target")
        self._filenames: dict[Value, str] = dict(analysis["asset"])
        # A node that is named like a function calls it, so no function may be named like an op.
        self._taken = {stem for _, stem in analysis["tfg_node"]} | {name for _, name in analysis["symbol_name"]}
        self._declared = {entry: start.inputs for start in starts(analysis.module.root) for entry in start.entries}
        self._assets: dict[tuple[Operation, str], str] = {}

    def lift(self, graph: Operation, entries: Sequence[Operation]) -> None:
        module = graph.parent
        assert module is not None
        functions = [self._function(graph, entry) for entry in entries]
        initializers = [symbol_name(each) for each in functions if "tf_saved_model.initializer_type" in each.attributes]
        attributes = {"initializers": format_array(map(format_symbol, initializers))}
        for op in (build("tf_saved_model.session_initializer", graph.location, attributes=attributes), *functions):
            insert_before(graph, op)
        module.set_attributes({"tf_saved_model.semantics": UNIT})
        pass_on_versions(graph)
        for op in (graph, *entries, *(op for op in module.body if op.name == ASSET)):
            op.erase()

    def _define(self, op: Operation, wish: str) -> str:
        name = free_name(wish, self._taken)
        self._taken.add(name)
        op.set_attributes({"sym_name": quote(name)})
        return name

    def _bound_to(self, graph: Operation, filename: str) -> dict[str, str]:
        if (graph, filename) not in self._assets:
            op = build("tf_saved_model.asset", graph.location, attributes={"filename": quote(filename)})
            wish = "variables" if filename == _CHECKPOINT else f"asset_{filename.removeprefix('assets/')}"
            self._assets[graph, filename] = self._define(op, f"__tf_saved_model_{wish}")
            insert_before(graph, op)
        return {"tf_saved_model.bound_input": format_symbol(self._assets[graph, filename])}

    def _function(self, graph: Operation, entry: Operation) -> Operation:
        described = EntryPoint.of(entry)
        is_request = described.role == "signature"
        inputs = [
            (value, _index_path(key) if is_request else self._bound_to(graph, _CHECKPOINT))
            for key, value in self._feeds.get(entry, ())
        ]
        for (value,) in self._used_assets.get(entry, ()):
            inputs.append((value, self._bound_to(graph, f"assets/{self._filenames[value]}")))
        body, results = self._body(entry, [value for value, _ in inputs])
        exported = described.name if is_request else f"__tf_saved_model_session_initializer_{described.name}"
        function = Operation("tfg.func", entry.location)
        function.add_region([body])
        self._define(function, described.name)
        function.set_attributes(
            {
                "function_type": str(FunctionType(types_of(body.arguments), results)),
                "arg_attrs": format_attribute_list([each for _, attributes in inputs for each in (attributes, {})]),
                "res_attrs": format_attribute_list([_index_path(key) for key, _ in self._fetches.get(entry, ())]),
                "tf_saved_model.exported_names": format_array([quote(exported)]),
                "tf_saved_model.initializer_type": None if is_request else quote(f"{described.role}_op"),
                "tf.entry_function": _tensor_names(described) if is_request else None,
            }
        )
        return function

    def _argument_type(self, entry: Operation, value: Value) -> str:
        """A request gives what the signature declares, whatever the node that it feeds would compute."""
        type, given = without_reference(value.type), self._declared.get(entry, {}).get(value)
        return with_shape(type, static(given.shape)) if given and given.key and as_tensor(type) else type

    def _body(self, entry: Operation, inputs: Sequence[Value]) -> tuple[Block, list[str]]:
        """The nodes that the entry point selects, with arguments in place of what it is fed."""
        body = Block(type for value in inputs for type in (self._argument_type(entry, value), TFG_CONTROL))
        copies: dict[Value, Value] = {}
        for (op,) in self._selected.get(entry, ()):
            if op.parent and op.parent.name == "tfg.graph":
                body.append(op.clone(copies))
        arguments = dict(reversed(list(zip(inputs, body.arguments[::2], strict=True))))
        copies |= {copies[value]: argument for value, argument in arguments.items() if value in copies} | arguments
        gone = {op.results[-1] for (op,) in self._placeholders.get(entry, ())}

        def in_body(values: Sequence[Value]) -> list[Value]:
            return [copies.get(value, value) for value in values if value not in gone]

        for op in (inner for node in body for inner in node.walk()):
            op.set_operands(in_body(op.operands))  # a node may precede its operands, so they are mapped last
        fetched = [_read(value, body, entry) for value in in_body([value for _, value in self._fetches.get(entry, ())])]
        controls = in_body([op.results[-1] for (op,) in self._targets.get(entry, ())])
        attributes = {"control_ret_attrs": format_array(["{}"] * len(controls))}
        body.append(build("tfg.return", entry.location, fetched + controls, attributes=attributes))
        return body, types_of(fetched)


def _read(value: Value, body: Block, entry: Operation) -> Value:
    """Fetching a reference reads it."""
    if not is_reference(value.type):
        return value
    type = without_reference(value.type)
    read = build("tfg.Identity", entry.location, [value], [type, TFG_CONTROL], {"T": element_type(type)})
    body.append(read)
    return read.results[0]


def _index_path(key: str) -> dict[str, str]:
    return {"tf_saved_model.index_path": format_array([quote(key)])}


def _tensor_names(entry: EntryPoint) -> str:
    def joined(tensors: Mapping[str, str]) -> str:
        return quote(",".join(tensors[key] for key in sorted(tensors)))

    targets = quote(",".join(entry.targets))
    return format_dictionary(
        {"control_outputs": targets, "inputs": joined(entry.feeds), "outputs": joined(entry.fetches)}
    )
