"""What a caller from outside sees of a public function: its inputs and outputs, each under a key."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from tfacts.ir.attributes import as_array, as_dictionary, as_string
from tfacts.ir.core import Operation
from tfacts.ir.functions import argument_attributes, function_type, result_attributes, visibility
from tfacts.ir.structure import FUNCTIONS
from tfacts.ir.types import CONTROLS, held_tensor


class Port(NamedTuple):
    """An input or output of a function."""

    key: str
    name: str  # `arg0` or `result0`, and so on. It is also the key if the function states none.
    number: int  # among the data arguments or results
    position: int  # in the function's type, where `tfg` pairs a control with each argument
    type: str


def is_entry_function(op: Operation) -> bool:
    return op.name in FUNCTIONS and bool(op.regions[0]) and visibility(op) == "public"


def input_ports(function: Operation) -> list[Port]:
    """Variables and assets are not inputs."""
    attributes = argument_attributes(function)
    return [
        port
        for port in _ports(function, "inputs", "arg", function_type(function).inputs, attributes)
        if "tf_saved_model.bound_input" not in attributes[port.position] and held_tensor(port.type) is None
    ]


def output_ports(function: Operation) -> list[Port]:
    return list(_ports(function, "outputs", "result", function_type(function).results, result_attributes(function)))


def _ports(
    function: Operation, side: str, stem: str, types: Sequence[str], attributes: Sequence[Mapping[str, str]]
) -> Iterator[Port]:
    positions = [position for position, type in enumerate(types) if type not in CONTROLS]
    nodes = (as_string(as_dictionary(function.attributes.get("tf.entry_function")).get(side)) or "").split(",")
    taken = {f"{stem}{number}" for number in range(len(positions))}
    for number, position in enumerate(positions):
        name = f"{stem}{number}"
        key = _stated_key(attributes[position]) or (nodes[number] if number < len(nodes) else "")
        taken.add(key := key if key and key not in taken else name)
        yield Port(key, name, number, position, types[position])


def _stated_key(attributes: Mapping[str, str]) -> str | None:
    path = as_array(attributes.get("tf_saved_model.index_path"))
    return as_string(path[0] if len(path) == 1 else attributes.get("tfg.name"))
