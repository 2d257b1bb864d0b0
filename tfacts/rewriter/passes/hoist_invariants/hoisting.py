"""Moves a graph's invariant work to its restore op or its init op.

A function that holds such work gets two copies. `F_at_load` returns the values, and `F_on_request` takes them as
further arguments. Only the graph itself keeps them in variables, so each call of a function can have values of its own.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import compress, islice
from typing import NamedTuple

from tfacts.datalog.analysis import Analysis
from tfacts.formats.digest import private_container
from tfacts.ir.attributes import UNIT, as_array, format_array, format_dictionary, quote
from tfacts.ir.core import Block, Operation, Value, build, types_of
from tfacts.ir.functions import argument_attributes, data_inputs, format_attribute_list, symbol_name
from tfacts.ir.graph_nodes import LOCAL_VARIABLE, STORES_VALUES, NodeNamer, build_node, name_of, op_type
from tfacts.ir.node_types import tensor_of
from tfacts.ir.structure import control_operands, data_operands, data_results
from tfacts.ir.types import TFG_CONTROL, FunctionType, element_type
from tfacts.rewriter.node_edits import InitOp, erase_nodes, namer_for, wait_for
from tfacts.rewriter.passes.hoist_invariants.stored_values import Layout, Slot, StoredValues
from tfacts.rewriter.specialization import CallSite, Specializer, change_signature, repoint


class _Halves(NamedTuple):
    at_load: Operation
    on_request: Operation
    slots: list[Slot]


class InvariantHoisting:
    def __init__(self, analysis: Analysis, graph: Operation) -> None:
        self._graph = graph
        self._init = InitOp(analysis, graph, *analysis.members("hoisting_role"))
        self._container = quote(private_container(analysis.module))
        self._stored = StoredValues(analysis)
        self._computed = analysis.grouped("computed_at_load")
        self._parameters = analysis.grouped("load_parameter")
        self._readers = analysis.grouped("reads_stored")
        self._dropped = analysis.grouped("dropped_from_copy")
        self._shared = set(analysis.members("shared_with_load"))
        self._at_load = Specializer("_at_load")
        self._on_request = Specializer("_on_request")
        self._halves: dict[Operation, _Halves] = {}

    def apply(self) -> None:
        graph, layout = self._graph, self._stored.layout(self._graph)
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
        # With no init op, tf.saved_model.load runs each local variable's initializer, which must not restore again.
        idle = build_node("NoOp", namer.new_name("hoisted/restored"), graph.location) if self._init.is_restore else None
        if idle:
            graph.body.append(idle)
        variables = [self._add_variable(*each, namer, idle) for each in zip(layout.slots, values, strict=True)]
        init.set_operands(())
        init.set_attributes({STORES_VALUES: UNIT})
        wait_for(init, [ready, *(assign for assign, _ in variables)])
        self._request_side(graph, {}, layout, [read.results[0] for _, read in variables])

    def _add_variable(
        self, slot: Slot, value: Value, namer: NodeNamer, initializer: Operation | None
    ) -> tuple[Operation, Operation]:
        """Add a variable for the slot, and return the nodes that assign and read it."""
        name, location = namer.new_name(f"hoisted/{slot.name}/value"), self._graph.location
        assign_name, read_name = namer.new_name(f"{name}/Assign"), namer.new_name(f"{name}/Read")
        type, dtype = tensor_of(slot.dtype, slot.shape), {"dtype": slot.dtype}
        parts = {"initializer": name_of(initializer) if initializer else assign_name, "snapshot": f"{read_name}:0"}
        attributes = {**dtype, "shape": slot.shape, "container": self._container, "shared_name": quote(name)}
        attributes[LOCAL_VARIABLE] = format_dictionary({part: quote(node) for part, node in parts.items()})
        handle = build_node("VarHandleOp", name, location, (), [f"tensor<!tf_type.resource<{type}>>"], attributes)
        assign = build_node("AssignVariableOp", assign_name, location, [handle.results[0], value], (), dtype)
        read = build_node("ReadVariableOp", read_name, location, handle.results[:1], [value.type], dtype)
        for op in (handle, assign, read):
            self._graph.body.append(op)
        return assign, read

    def _load_side(
        self, scope: Operation, copies: dict[Value, Value], layout: Layout
    ) -> tuple[list[Operation], list[Value]]:
        """Copy the load-time work as detached ops, and give its value for each slot. `copies` maps the arguments."""
        ops = [op.clone(copies) for (op,) in self._computed.get(scope, ()) if op not in self._shared]
        for op in ops:  # a graph's nodes are in no order, so only now is every copy known
            op.set_operands([copies.get(value, value) for value in data_operands(op)])
            op.set_attributes({"_class": None})
        values = [copies[value] for (value,) in self._stored.values.get(scope, ())]
        remaining = iter(layout.places[len(values) :])
        for call, callee in self._stored.calls.get(scope, ()):
            halves, given = self._split(callee), data_operands(call)
            is_new = [place >= len(values) for place in islice(remaining, len(halves.slots))]
            if not any(is_new):
                continue
            operands = [copies.get(given[index], given[index]) for (index,) in self._parameters.get(callee, ())]
            dtypes = [slot.dtype for slot in halves.slots]
            kept = {name: text for name, text in call.attributes.items() if name[0] != "_" or name == "_mlir_device"}
            ops.append(build_node(op_type(call), name_of(call), call.location, operands, map(tensor_of, dtypes), kept))
            _redirect(ops[-1], halves.at_load)
            ops[-1].set_attributes({"Tout": format_array(dtypes)})
            values += compress(data_results(ops[-1]), is_new)
        return ops, values

    def _request_side(
        self, scope: Operation, copies: dict[Operation, Operation], layout: Layout, supplied: Sequence[Value]
    ) -> None:
        """Make the scope, or its copy, use the value that is supplied for each slot."""
        remaining = (supplied[place] for place in layout.places)
        replacements = {value: next(remaining) for (value,) in self._stored.values.get(scope, ())}
        for user, index in self._readers.get(scope, ()):
            copies.get(user, user).set_operand(index, replacements[user.operands[index]])
        for original, callee in self._stored.calls.get(scope, ()):
            call, halves = copies.get(original, original), self._split(callee)
            call.set_operands([*data_operands(call), *(next(remaining) for _ in halves.slots), *control_operands(call)])
            _redirect(call, halves.on_request)

    def _split(self, function: Operation) -> _Halves:
        """Make the two copies of a function, once. The rules bound the depth of this recursion."""
        if function not in self._halves:
            layout = self._stored.layout(function)
            namer = namer_for(function.body)
            names = [{"tfg.name": quote(namer.new_name("hoisted"))} for _ in layout.slots]
            at_load = self._load_function(function, layout, names)
            self._halves[function] = _Halves(at_load, self._request_function(function, layout, names), layout.slots)
        return self._halves[function]

    def _load_function(self, function: Operation, layout: Layout, names: list[dict[str, str]]) -> Operation:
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
                "sym_name": quote(self._at_load.reserve(function).name),
                "sym_visibility": quote("private"),
                "function_type": str(FunctionType(types_of(body.arguments), types_of(values))),
                "arg_attrs": format_attribute_list([each for i in positions for each in described[i : i + 2]]),
                "res_attrs": format_attribute_list(names),
                "is_stateful": UNIT if "is_stateful" in function.attributes else None,
            }
        )
        function.parent.body.append(copy)
        return copy

    def _request_function(self, function: Operation, layout: Layout, names: list[dict[str, str]]) -> Operation:
        copy = self._on_request.reserve(function).create()
        copies = dict(zip(function.body, copy.body, strict=True))
        slots, described, supplied = layout.slots, [], []
        for slot, name in zip(slots, names, strict=True):
            supplied.append(copy.body.add_argument(tensor_of(slot.dtype)))
            copy.body.add_argument(TFG_CONTROL)
            described += [{**name, "tf._output_shapes": format_array([slot.shape])}, {}]
        self._request_side(function, copies, layout, supplied)
        erase_nodes(copy.body, [copies[op] for (op,) in self._dropped.get(function, ())])
        shapes = as_array(function.attributes.get("tf._input_shapes"))
        shapes = [*shapes, *(slot.shape for slot in slots)] if shapes else []
        change_signature(copy, added_attributes=described)
        copy.set_attributes({"tf._input_shapes": format_array(shapes) if shapes else None, "gradient": None})
        return copy


def _redirect(call: Operation, copy: Operation) -> None:
    repoint({CallSite(call, "f"): symbol_name(copy)})
    dtypes = format_array(map(element_type, data_inputs(copy)))
    call.set_attributes({"Tin": dtypes, "_gradient_op_type": None})
