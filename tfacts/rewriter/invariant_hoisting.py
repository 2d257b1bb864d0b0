"""Moves a graph's invariant work to its init op.

A function that holds such work gets two copies. `F_at_load` returns the values, and `F_on_request` takes them as
further arguments. Only the graph itself keeps them in variables, so each call of a function can have values of its own.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import compress, islice
from typing import NamedTuple

from tfacts.datalog.analysis import Analysis
from tfacts.diagnostics import RewriteRefused
from tfacts.ir.attributes import UNIT, as_array, format_array, format_dictionary, quote, rename_symbols
from tfacts.ir.core import Block, Operation, Value, build, types_of
from tfacts.ir.functions import argument_attributes, data_inputs, format_attribute_list, function_type, symbol_name
from tfacts.ir.graph_nodes import LOCAL_VARIABLE, NodeNamer, build_node, name_of, op_type
from tfacts.ir.node_types import tensor_of
from tfacts.ir.structure import control_operands, data_operands, data_results
from tfacts.ir.symbols import Symbols
from tfacts.ir.types import TFG_CONTROL, FunctionType, element_type
from tfacts.rewriter.copies import CopyNames, copy_function
from tfacts.rewriter.node_edits import InitOp, erase_nodes, wait_for

_ANY_SHAPE = "#tf_type.shape<*>"
_MOST_SLOTS = 50_000  # a tree of calls that each pass on other values doubles them at each level


class _Slot(NamedTuple):
    """Room for one stored value."""

    value: Value
    name: str
    dtype: str
    shape: str


class _Layout(NamedTuple):
    """A scope needs its own stored values, and then those of each call. Needs that are alike share a slot."""

    slots: list[_Slot]
    places: list[int]  # the slot of each need; they are numbered as they first occur


class _Halves(NamedTuple):
    at_load: Operation
    on_request: Operation
    slots: list[_Slot]


class InvariantHoisting:
    def __init__(self, analysis: Analysis, graph: Operation) -> None:
        self._graph = graph
        self._init = InitOp(analysis, graph)
        self._stored = analysis.grouped("stored_value")
        self._value_count = sum(map(len, self._stored.values()))
        self._calls = analysis.grouped("split_in")
        self._computed = analysis.grouped("computed_at_load")
        self._parameters = analysis.grouped("load_parameter")
        self._readers = analysis.grouped("reads_stored")
        self._dropped = analysis.grouped("dropped_from_copy")
        self._stored_once = set(analysis.members("stored_once"))
        self._shared = set(analysis.members("shared_with_load"))
        self._load_names = CopyNames("_at_load", Symbols())
        self._request_names = CopyNames("_on_request", Symbols())
        self._halves: dict[Operation, _Halves] = {}

    def apply(self) -> None:
        graph, layout = self._graph, self._layout(self._graph)
        if not layout.slots:
            return
        namer = NodeNamer(graph.body)
        init = self._init.node(namer)
        # The work may read what the init op assigns, so it waits for all that the init op did before.
        ready = build_node("NoOp", namer.new_name("hoisted/ready"), graph.location, init.operands)
        graph.body.append(ready)
        work, values = self._load_side(graph, {}, layout)
        for op in work:
            op.set_attributes({"_mlir_name": quote(namer.new_name(f"hoisted/{name_of(op) or op_type(op)}"))})
            wait_for(op, [ready])
            graph.body.append(op)
        variables = [self._add_variable(*each, namer) for each in zip(layout.slots, values, strict=True)]
        init.set_operands(())
        wait_for(init, [ready, *(assign for assign, _ in variables)])
        self._request_side(graph, {}, layout, [read.results[0] for _, read in variables])

    def _add_variable(self, slot: _Slot, value: Value, namer: NodeNamer) -> tuple[Operation, Operation]:
        """The nodes that assign it and read it."""
        name, location = namer.new_name(f"hoisted/{slot.name}/value"), self._graph.location
        assign_name, read_name = namer.new_name(f"{name}/Assign"), namer.new_name(f"{name}/Read")
        type, dtype = tensor_of(slot.dtype, slot.shape), {"dtype": slot.dtype}
        parts = format_dictionary({"initializer": quote(assign_name), "snapshot": quote(f"{read_name}:0")})
        attributes = {**dtype, "shape": slot.shape, "shared_name": quote(name), LOCAL_VARIABLE: parts}
        handle = build_node("VarHandleOp", name, location, (), [f"tensor<!tf_type.resource<{type}>>"], attributes)
        assign = build_node("AssignVariableOp", assign_name, location, [handle.results[0], value], (), dtype)
        read = build_node("ReadVariableOp", read_name, location, handle.results[:1], [value.type], dtype)
        for op in (handle, assign, read):
            self._graph.body.append(op)
        return assign, read

    def _layout(self, scope: Operation) -> _Layout:
        needs = [("", _slot_for(value)) for (value,) in self._stored.get(scope, ())]
        for call, callee in self._calls.get(scope, ()):
            needs += ((f"{name_of(call)}/", each) for each in self._split(callee).slots)
        layout = _Layout([], [])
        place_of: dict[object, int] = {}
        for index, (path, slot) in enumerate(needs):
            place = place_of.setdefault(slot.value if slot.value in self._stored_once else index, len(place_of))
            layout.places.append(place)
            if place == len(layout.slots):
                layout.slots.append(slot._replace(name=path + slot.name))
        if len(layout.slots) > max(_MOST_SLOTS, self._value_count):
            raise RewriteRefused(scope.location, f"hoisting would store over {_MOST_SLOTS:,} values for the calls here")
        return layout

    def _load_side(
        self, scope: Operation, copies: dict[Value, Value], layout: _Layout
    ) -> tuple[list[Operation], list[Value]]:
        """Detached ops, and their value for each slot. `copies` has the arguments."""
        ops = [op.clone(copies) for (op,) in self._computed.get(scope, ()) if op not in self._shared]
        for op in ops:  # a graph's nodes are in no order, so only now is every copy known
            op.set_operands([copies.get(value, value) for value in data_operands(op)])
            op.set_attributes({"_class": None})
        values = [copies[value] for (value,) in self._stored.get(scope, ())]
        remaining = iter(layout.places[len(values) :])
        for call, callee in self._calls.get(scope, ()):
            halves, given = self._split(callee), data_operands(call)
            is_new = [place >= len(values) for place in islice(remaining, len(halves.slots))]
            if not any(is_new):
                continue
            operands = [copies.get(given[index], given[index]) for (index,) in self._parameters.get(callee, ())]
            dtypes = [slot.dtype for slot in halves.slots]
            kept = {name: text for name, text in call.attributes.items() if name[0] != "_" or name == "_mlir_device"}
            ops.append(build_node(op_type(call), name_of(call), call.location, operands, map(tensor_of, dtypes), kept))
            _redirect(ops[-1], callee, halves.at_load)
            ops[-1].set_attributes({"Tout": format_array(dtypes)})
            values += compress(data_results(ops[-1]), is_new)
        return ops, values

    def _request_side(
        self, scope: Operation, copies: dict[Operation, Operation], layout: _Layout, supplied: Sequence[Value]
    ) -> None:
        """Make the scope, or its copy, use the value that is supplied for each slot."""
        remaining = (supplied[place] for place in layout.places)
        replacements = {value: next(remaining) for (value,) in self._stored.get(scope, ())}
        for user, index in self._readers.get(scope, ()):
            copies.get(user, user).set_operand(index, replacements[user.operands[index]])
        for original, callee in self._calls.get(scope, ()):
            call, halves = copies.get(original, original), self._split(callee)
            call.set_operands([*data_operands(call), *(next(remaining) for _ in halves.slots), *control_operands(call)])
            _redirect(call, callee, halves.on_request)

    def _split(self, function: Operation) -> _Halves:
        """The rules bound the depth of this recursion."""
        if function not in self._halves:
            layout = self._layout(function)
            namer = NodeNamer(function.body, _argument_names(function))
            names = [{"tfg.name": quote(namer.new_name("hoisted"))} for _ in layout.slots]
            at_load = self._load_function(function, layout, names)
            self._halves[function] = _Halves(at_load, self._request_function(function, layout, names), layout.slots)
        return self._halves[function]

    def _load_function(self, function: Operation, layout: _Layout, names: list[dict[str, str]]) -> Operation:
        assert function.parent is not None
        body, described = Block(), argument_attributes(function)
        copies: dict[Value, Value] = {}
        positions = [2 * position for (position,) in self._parameters.get(function, ())]
        for index in positions:
            copies[function.body.arguments[index]] = body.add_argument(function.body.arguments[index].type)
            body.add_argument(TFG_CONTROL)
        ops, values = self._load_side(function, copies, layout)
        for op in (*ops, build("tfg.return", function.location, values, (), {"control_ret_attrs": "[]"})):
            body.append(op)
        copy = Operation("tfg.func", function.location)
        copy.add_region([body])
        copy.set_attributes(
            {
                "sym_name": quote(self._load_names.next(function)),
                "sym_visibility": quote("private"),
                "function_type": str(FunctionType(types_of(body.arguments), types_of(values))),
                "arg_attrs": format_attribute_list([each for i in positions for each in described[i : i + 2]]),
                "res_attrs": format_attribute_list(names),
                "is_stateful": UNIT if "is_stateful" in function.attributes else None,
            }
        )
        function.parent.body.append(copy)
        return copy

    def _request_function(self, function: Operation, layout: _Layout, names: list[dict[str, str]]) -> Operation:
        copy = copy_function(function, self._request_names.next(function))
        copies = dict(zip(function.body, copy.body, strict=True))
        slots, described, supplied = layout.slots, argument_attributes(function), []
        for slot, name in zip(slots, names, strict=True):
            supplied.append(copy.body.add_argument(tensor_of(slot.dtype)))
            copy.body.add_argument(TFG_CONTROL)
            described += [{**name, "tf._output_shapes": format_array([slot.shape])}, {}]
        self._request_side(function, copies, layout, supplied)
        erase_nodes(copy.body, [copies[op] for (op,) in self._dropped.get(function, ())])
        shapes = as_array(function.attributes.get("tf._input_shapes"))
        copy.set_attributes(
            {
                "function_type": str(FunctionType(types_of(copy.body.arguments), function_type(function).results)),
                "arg_attrs": format_attribute_list(described),
                "tf._input_shapes": format_array([*shapes, *(slot.shape for slot in slots)]) if shapes else None,
                "gradient": None,
            }
        )
        return copy


def _slot_for(value: Value) -> _Slot:
    assert isinstance(value.owner, Operation)
    shapes = as_array(value.owner.attributes.get("_output_shapes"))
    shape = shapes[value.index] if value.index < len(shapes) else _ANY_SHAPE
    return _Slot(value, name_of(value.owner) or op_type(value.owner), element_type(value.type), shape)


def _argument_names(function: Operation) -> list[str]:
    return [each.get("tfg.name", "").strip('"') for each in argument_attributes(function)]


def _redirect(call: Operation, callee: Operation, copy: Operation) -> None:
    target = rename_symbols(call.attributes["f"], {symbol_name(callee): symbol_name(copy)})
    dtypes = format_array(map(element_type, data_inputs(copy)))
    call.set_attributes({"f": target, "Tin": dtypes, "_gradient_op_type": None})
