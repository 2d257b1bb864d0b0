"""Turns the reference variables of a `tfg` graph into resources. Each node is edited in place, and keeps its name."""

from __future__ import annotations

from collections.abc import Iterable

from tfacts.datalog.analysis import Analysis
from tfacts.formats.digest import private_container
from tfacts.ir.attributes import as_string, quote
from tfacts.ir.core import Block, Operation, Value
from tfacts.ir.entry_points import EntryPoint, describe_as
from tfacts.ir.graph_nodes import NodeNamer, build_node, control_of, name_of, op_type
from tfacts.ir.node_types import ANY_SHAPE, tensor_of
from tfacts.ir.structure import control_operands, data_results
from tfacts.ir.types import is_reference
from tfacts.ops.registry import OpDef, op_def
from tfacts.rewriter.edits import drop_results, insert_before
from tfacts.rewriter.node_edits import wait_for

_RESOURCE = "!tf_type.resource"
_SCALAR = "#tf_type.shape<>"
_NO_RESULT_TYPES = {"_output_shapes": None, "_mlir_fulltype": None}
_DECISIONS = (
    "carried_handle",
    "converted_use",
    "fetched_reference",
    "final_read",
    "gather_in_place",
    "handle_waits_for",
    "inserted_read",
    "named_update",
    "read_waits_for",
    "reshaped_variable",
    "scoped_variable",
    "shape_checked_assignment",
)


class VariableNodes:
    """Reads the relations when it is constructed, and edits in `convert`."""

    def __init__(self, analysis: Analysis) -> None:
        nodes = set(analysis.members("variable_node"))
        self._variables = [each for each in analysis.members("convertible_variable") if each in nodes]
        self._rows = {name: analysis[name] if self._variables else [] for name in _DECISIONS}
        self._named = {update for (update,) in self._rows["named_update"]}
        self._container = private_container(analysis.module) if self._rows["scoped_variable"] else ""
        self._namers: dict[Block, NodeNamer] = {}

    def convert(self) -> None:
        self._insert_reads()
        for user, update in self._rows["handle_waits_for"]:
            wait_for(user, [update])
        for variable, gather, reference in self._rows["gather_in_place"]:
            gather.name = "tfg.ResourceGather"
            gather.set_operands([reference, gather.operands[1], *control_operands(gather)])
            gather.set_attributes({"dtype": variable.attributes["dtype"], "Tparams": None, "Taxis": None})
        self._read_fetches()
        for variable, assignment in self._rows["shape_checked_assignment"]:
            self._check_shape(variable, assignment)
        for variable, user, index, counterpart, role in self._rows["converted_use"]:
            if index == 0:
                self._convert_user(variable, user, counterpart.removeprefix("tf."), role)
        for (variable,) in self._rows["reshaped_variable"]:
            variable.set_attributes({"shape": ANY_SHAPE})
        for (variable,) in self._rows["scoped_variable"]:
            parts = as_string(variable.attributes.get("container")), self._container
            variable.set_attributes({"container": quote("/".join(filter(None, parts)))})
        for variable in self._variables:
            _become_handle(variable)

    def _read_fetches(self) -> None:
        updates: dict[tuple[Operation, str], list[Operation]] = {}
        for entry, key, _, update in self._rows["final_read"]:
            updates.setdefault((entry, key), []).append(update)
        for entry, key, value, variable in self._rows["fetched_reference"]:
            node = value.owner
            assert isinstance(node, Operation)
            if (entry, key) in updates:
                read = self._read(variable, variable.results[0], node, [node, *updates[entry, key]])
            else:
                read = self._read(variable, value, node, ())
            described = EntryPoint.of(entry)
            fetches = {**described.fetches, key: f"{name_of(read)}:0"}
            describe_as(entry, described._replace(fetches=fetches))

    def _check_shape(self, variable: Operation, assignment: Operation) -> None:
        dtype, name = variable.attributes["dtype"], self._new_name(assignment, "EnsureShape")
        attributes = {"T": dtype, "shape": variable.attributes["shape"]}
        check = build_node(
            "EnsureShape", name, assignment.location, assignment.operands[1:2], [tensor_of(dtype)], attributes
        )
        insert_before(assignment, check)
        assignment.set_operand(1, check.results[0])

    def _insert_reads(self) -> None:
        waits: dict[tuple[Operation, int], list[Operation]] = {}
        for user, index, earlier in self._rows["read_waits_for"]:
            waits.setdefault((user, index), []).append(earlier)
        handles: dict[Value, Value] = {}
        carriers = [(op, op.clone(handles), base) for op, base in self._rows["carried_handle"]]
        for variable, user, index, base in self._rows["inserted_read"]:
            read = self._read(variable, handles.get(base, base), user, waits.get((user, index), ()))
            user.set_operand(index, read.results[0])
        for op, carrier, base in carriers:
            carrier.set_operands([handles.get(base, base), *op.operands[1:]])
            carrier.set_attributes({"_mlir_name": quote(self._new_name(op, "handle"))})
            _carry_handle(carrier, data_results(carrier))
            insert_before(op, carrier)

    def _read(self, variable: Operation, handle: Value, user: Operation, earlier: Iterable[Operation]) -> Operation:
        dtype, name = variable.attributes["dtype"], self._new_name(user, "ReadVariableOp")
        operands = [handle, *map(control_of, earlier)]
        read = build_node("ReadVariableOp", name, user.location, operands, [tensor_of(dtype)], {"dtype": dtype})
        insert_before(user, read)
        return read

    def _new_name(self, beside: Operation, suffix: str) -> str:
        assert beside.block is not None
        if beside.block not in self._namers:
            self._namers[beside.block] = NodeNamer(beside.block)
        return self._namers[beside.block].new_name(f"{name_of(beside) or op_type(beside)}/{suffix}")

    def _convert_user(self, variable: Operation, user: Operation, counterpart: str, role: str) -> None:
        old, new = op_def(op_type(user)), op_def(counterpart)
        assert old is not None and new is not None
        user.name = f"tfg.{counterpart}"
        user.set_attributes(dict.fromkeys(_attribute_names(old) - _attribute_names(new)))
        if counterpart == "AssignVariableOp":  # The two ops have opposite defaults.
            user.set_attributes(
                {"validate_shape": None if user.attributes.get("validate_shape") == "false" else "true"}
            )
        user.set_attributes(dict.fromkeys(_attribute_names(new) & {"T", "dtype"}, variable.attributes["dtype"]))
        if role == "carrier":
            _carry_handle(user, [result for result in user.results if is_reference(result.type)])
        elif role == "update":
            user.set_attributes(_NO_RESULT_TYPES)
            user.results[0].forward_to(user.operands[0])
            drop_results(user, [0])
            if user in self._named:
                read = self._read(variable, user.operands[0], user, [user])
                read.set_attributes({"_mlir_name": user.attributes["_mlir_name"]})
                user.set_attributes({"_mlir_name": quote(self._new_name(user, counterpart))})


def _carry_handle(op: Operation, results: Iterable[Value]) -> None:
    op.set_attributes({"T": _RESOURCE, **_NO_RESULT_TYPES})
    for result in results:
        result.type = tensor_of(_RESOURCE)


def _attribute_names(definition: OpDef) -> set[str]:
    types = (each.type for each in (*definition.inputs, *definition.outputs))
    return {*definition.defaults, *(type[1:] for type in types if type.startswith("$"))}


def _become_handle(variable: Operation) -> None:
    attributes = variable.attributes
    shape = attributes.get("shape", ANY_SHAPE)
    if variable.name == "tfg.Variable" and shape == _SCALAR:  # which was its way to say "unknown"
        shape = ANY_SHAPE
    shared_name = as_string(attributes.get("shared_name")) or name_of(variable)
    variable.name = "tfg.VarHandleOp"
    variable.results[0].type = f"tensor<{_RESOURCE}<{tensor_of(attributes['dtype'], shape)}>>"
    variable.set_attributes({"shape": shape, "shared_name": quote(shared_name), "_output_shapes": None})
