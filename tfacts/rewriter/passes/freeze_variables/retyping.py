"""Makes a node or a function take a variable's value in place of its handle."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

from tfacts.ir.attributes import as_array, format_array
from tfacts.ir.core import Operation, types_of
from tfacts.ir.functions import argument_attributes, format_attribute_list, function_type
from tfacts.ir.graph_nodes import NodeNamer, build_node, control_of, name_of, op_type
from tfacts.ir.node_types import ANY_SHAPE, tensor_of
from tfacts.ir.structure import data_operands, kind_of
from tfacts.ir.types import FunctionType
from tfacts.rewriter.edits import insert_before

_OF_HANDLES = dict.fromkeys(("_class", "_handle_dtypes", "_handle_shapes", "_mlir_fulltype"))
_OF_HANDLE_ARGUMENTS = ("tf._handle_dtypes", "tf._handle_shapes", "tf._resource_arg_unique_id")
_TYPE_ATTRIBUTES = {"Gather": "Tparams", "GatherNd": "Tparams"}


class Weight(NamedTuple):
    """The attributes of a frozen variable."""

    dtype: str
    device: str | None

    @classmethod
    def of(cls, variable: Operation) -> Weight:
        return cls(variable.attributes["dtype"], variable.attributes.get("_mlir_device"))


Weights: TypeAlias = Mapping[int, Weight]  # by the index of an operand, result or parameter


def retype_reader(op: Operation, counterpart: str, weight: Weight, namer: NodeNamer) -> None:
    _place(op, weight)
    op.name = f"tfg.{counterpart}"
    if counterpart != "Const":
        op.set_attributes({"dtype": None, "batch_dims": None, _TYPE_ATTRIBUTES.get(counterpart, "T"): weight.dtype})
        return
    # The constant is dead, or in a loop, where the handle was. A control edge cannot name one output of a Switch.
    name, handle = namer.new_name(f"{name_of(op)}/variable"), op.operands[0]
    copy = build_node("Identity", name, op.location, [handle], [tensor_of(weight.dtype)], {"T": weight.dtype})
    insert_before(op, copy)
    op.set_operand(0, control_of(copy))
    op.set_attributes({"dtype": "i1", "value": "dense<true> : tensor<i1>"})


def retype_carrier(op: Operation, operands: Weights) -> None:
    weight = next(iter(operands.values()))
    _place(op, weight)
    op.name = f"tfg.{op_type(op).removeprefix('Ref')}"
    if op.name == "tfg.IdentityN":
        _set_entries(op, "T", _dtypes(operands))
        _set_entries(op, "_output_shapes", _shapes(operands))
    else:
        op.set_attributes({"T": weight.dtype, "_output_shapes": None})


def _place(op: Operation, weight: Weight) -> None:
    """A variable's device overrules that of an op that takes its handle."""
    op.set_attributes({**_OF_HANDLES, "_mlir_device": weight.device or op.attributes.get("_mlir_device")})


def retype_call(op: Operation, operands: Weights, results: Weights) -> None:
    kind = kind_of(op.name)
    if name := {"tf.While": "T", "tf.BatchFunction": "Tcaptured"}.get(kind, "Tin" if "Tin" in op.attributes else ""):
        first = len(data_operands(op)) - len(as_array(op.attributes.get(name)))  # Each of these lists comes last.
        _set_entries(op, name, {index - first: dtype for index, dtype in _dtypes(operands).items()})
    _set_entries(op, "Tout", _dtypes(results))
    for name in ("output_shapes", "_output_shapes"):
        _set_entries(op, name, _shapes(results))
    if listed := op.attributes.get("_read_only_resource_inputs"):
        frozen = set(map(str, operands))
        kept = (index for index in as_array(listed) if index.partition(" ")[0] not in frozen)
        op.set_attributes({"_read_only_resource_inputs": format_array(kept)})


def retype_function(function: Operation, parameters: Weights, results: Weights) -> None:
    described = argument_attributes(function)
    for position, weight in parameters.items():
        function.body.arguments[2 * position].type = tensor_of(weight.dtype)
        kept = {name: text for name, text in described[2 * position].items() if name not in _OF_HANDLE_ARGUMENTS}
        described[2 * position] = {**kept, "tf._output_shapes": format_array([ANY_SHAPE])}
    declared = enumerate(function_type(function).results)
    returned = [tensor_of(results[index].dtype) if index in results else type for index, type in declared]
    type = FunctionType(types_of(function.body.arguments), returned)
    _set_entries(function, "tf._input_shapes", _shapes(parameters))
    function.set_attributes(
        {"function_type": str(type), "arg_attrs": format_attribute_list(described), "gradient": None}
    )


def _dtypes(weights: Weights) -> dict[int, str]:
    return {index: weight.dtype for index, weight in weights.items()}


def _shapes(weights: Weights) -> dict[int, str]:
    """A shape that the handle hid could make the importer refuse a function."""
    return dict.fromkeys(weights, ANY_SHAPE)


def _set_entries(op: Operation, name: str, entries: Mapping[int, str]) -> None:
    """Replace some entries of an attribute that is an array, if the op has it."""
    if entries and (listed := as_array(op.attributes.get(name))):
        op.set_attributes({name: format_array(entries.get(index, each) for index, each in enumerate(listed))})
