"""The ops that say how a `tfg.graph` is entered. They stand beside it, and name its tensors as `node:index`.

They belong to the `tf` dialect, in which TensorFlow's tools let unknown ops pass.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from tfacts.ir.attributes import as_array, as_dictionary, as_string, format_array, format_dictionary, quote
from tfacts.ir.core import Location, Operation, Value, build
from tfacts.ir.structure import data_results

ENTRY_POINT = "tf._TfactsEntryPoint"
ASSET = "tf._TfactsAsset"
ROLES = ("signature", "restore", "init")


class EntryPoint(NamedTuple):
    name: str
    role: str  # one of ROLES
    feeds: Mapping[str, str]  # the tensor of each key
    fetches: Mapping[str, str]
    targets: Sequence[str] = ()  # nodes that are run for their effects

    @classmethod
    def of(cls, op: Operation) -> EntryPoint:
        def tensors(name: str) -> dict[str, str]:
            return {key: as_string(text) or "" for key, text in as_dictionary(op.attributes.get(name)).items()}

        name, role = (as_string(op.attributes[key]) or "" for key in ("name", "role"))
        targets = [as_string(text) or "" for text in as_array(op.attributes.get("targets"))]
        return cls(name, role, tensors("feeds"), tensors("fetches"), targets)

    def to_op(self, location: Location) -> Operation:
        attributes = {
            "name": quote(self.name),
            "role": quote(self.role),
            "targets": format_array(map(quote, self.targets)),
        }
        for name, tensors in (("feeds", self.feeds), ("fetches", self.fetches)):
            attributes[name] = format_dictionary({key: quote(tensor) for key, tensor in tensors.items()})
        return build(ENTRY_POINT, location, attributes=attributes)


class Asset(NamedTuple):
    """At load time, `tensor` is fed the path of a file in the model's `assets` folder."""

    tensor: str
    filename: str

    @classmethod
    def of(cls, op: Operation) -> Asset:
        return cls(*(as_string(op.attributes[key]) or "" for key in cls._fields))

    def to_op(self, location: Location) -> Operation:
        return build(ASSET, location, attributes={key: quote(text) for key, text in self._asdict().items()})


def split_tensor_name(tensor: str) -> tuple[str, int]:
    node, _, index = tensor.rpartition(":")
    return (node, int(index)) if node and index.isascii() and index.isdigit() and len(index) < 10 else (tensor, 0)


class GraphNames:
    """The nodes of a module's graph, by name."""

    def __init__(self, module: Operation) -> None:
        self.graph = next((op for op in module.body if op.name == "tfg.graph"), None)
        nodes: Iterable[Operation] = self.graph.body if self.graph else ()
        self.nodes = {name: op for op in nodes if (name := as_string(op.attributes.get("_mlir_name")))}

    def node(self, name: str) -> Operation | None:
        return self.nodes.get(split_tensor_name(name.removeprefix("^"))[0])

    def tensor(self, name: str) -> Value | None:
        node, index = split_tensor_name(name)
        results = data_results(self.nodes[node]) if node in self.nodes else []
        return results[index] if index < len(results) else None
