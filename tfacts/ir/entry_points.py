"""The ops that say how a `tfg.graph` is entered. They stand beside it, and name its tensors as `node:index`.

They belong to the `tf` dialect, in which TensorFlow's tools let unknown ops pass.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from tfacts.ir.attributes import as_array, as_dictionary, as_string, format_array, format_dictionary, quote
from tfacts.ir.core import Location, Operation, Value, build
from tfacts.ir.graph_nodes import name_of
from tfacts.ir.types import CONTROLS
from tfacts.support.diagnostics import InputError, suggestion

ENTRY_POINT = "tf._TfactsEntryPoint"
ASSET = "tf._TfactsAsset"
ROLES = ("signature", "restore", "init")


class TensorSpec(NamedTuple):
    """What a signature declares of an input or output."""

    type: str  # Its element type is `none` if the signature states no dtype.
    encoding: str = "dense"  # or `sparse`, `ragged` or `composite`

    @classmethod
    def of(cls, attribute: str) -> TensorSpec:
        fields = as_dictionary(attribute)
        return cls(fields.get("type", attribute), as_string(fields.get("encoding")) or "dense")

    def to_attribute(self) -> str:
        if self.encoding == "dense":
            return self.type
        return format_dictionary({"type": self.type, "encoding": quote(self.encoding)})


class EntryPoint(NamedTuple):
    name: str
    role: str  # one of ROLES
    feeds: Mapping[str, str]  # the tensor of each key; a sparse or composite one has a key for each of its parts
    fetches: Mapping[str, str]
    targets: Sequence[str] = ()  # nodes that are run for their effects
    missing: Sequence[str] = ()  # those of its names that the model's graph lacks
    # What a model's signature declares. `method` is None for any other entry point.
    method: str | None = None
    inputs: Mapping[str, TensorSpec] = {}
    outputs: Mapping[str, TensorSpec] = {}
    # The signature or collection that names a model's init op, and that signature's keys if it lacks the right one.
    holder: str | None = None
    wrong_keys: Sequence[str] = ()

    @classmethod
    def of(cls, op: Operation) -> EntryPoint:
        attribute = op.attributes.get

        def tensors(name: str) -> dict[str, str]:
            return {key: as_string(text) or "" for key, text in as_dictionary(attribute(name)).items()}

        def specs(name: str) -> dict[str, TensorSpec]:
            return {key: TensorSpec.of(text) for key, text in as_dictionary(attribute(name)).items()}

        return cls(
            name=as_string(attribute("name")) or "",
            role=as_string(attribute("role")) or "",
            feeds=tensors("feeds"),
            fetches=tensors("fetches"),
            targets=_strings(attribute("targets")),
            missing=_strings(attribute("missing")),
            method=as_string(attribute("method")),
            inputs=specs("inputs"),
            outputs=specs("outputs"),
            holder=as_string(attribute("holder")),
            wrong_keys=_strings(attribute("wrong_keys")),
        )

    def to_op(self, location: Location) -> Operation:
        texts = {"name": self.name, "role": self.role, "method": self.method, "holder": self.holder}
        attributes = {name: quote(text) for name, text in texts.items() if text is not None}
        for name, tensors in (("feeds", self.feeds), ("fetches", self.fetches)):
            attributes[name] = format_dictionary({key: quote(tensor) for key, tensor in tensors.items()})
        for name, specs in (("inputs", self.inputs), ("outputs", self.outputs)):
            if specs:
                attributes[name] = format_dictionary({key: spec.to_attribute() for key, spec in specs.items()})
        for name, names in (("targets", self.targets), ("missing", self.missing), ("wrong_keys", self.wrong_keys)):
            if names or name == "targets":
                attributes[name] = format_array(map(quote, names))
        return build(ENTRY_POINT, location, attributes=attributes)

    def missing_from(self, names: GraphNames) -> list[str]:
        tensors = [name for name in (*self.feeds.values(), *self.fetches.values()) if names.tensor(name) is None]
        return list(dict.fromkeys([*tensors, *(name for name in self.targets if names.node(name) is None)]))


class Asset(NamedTuple):
    """At load time, `tensor` is fed the path of a file in the model's `assets` folder."""

    tensor: str
    filename: str
    missing: Sequence[str] = ()  # the tensor, if the model's graph lacks it

    @classmethod
    def of(cls, op: Operation) -> Asset:
        tensor, filename = (as_string(op.attributes[key]) or "" for key in ("tensor", "filename"))
        return cls(tensor, filename, _strings(op.attributes.get("missing")))

    def to_op(self, location: Location) -> Operation:
        attributes = {"tensor": quote(self.tensor), "filename": quote(self.filename)}
        if self.missing:
            attributes["missing"] = format_array(map(quote, self.missing))
        return build(ASSET, location, attributes=attributes)

    def missing_from(self, names: GraphNames) -> list[str]:
        return [] if names.tensor(self.tensor) else [self.tensor]


def described_by(op: Operation) -> EntryPoint | Asset:
    return Asset.of(op) if op.name == ASSET else EntryPoint.of(op)


def describe_as(op: Operation, described: EntryPoint | Asset) -> None:
    op.attributes = described.to_op(op.location).attributes


def _strings(array: str | None) -> tuple[str, ...]:
    return tuple(as_string(text) or "" for text in as_array(array))


def split_tensor_name(tensor: str) -> tuple[str, int]:
    node, _, index = tensor.rpartition(":")
    return (node, int(index)) if node and index.isascii() and index.isdigit() and len(index) < 10 else (tensor, 0)


class GraphNames:
    """The nodes of a module's graph, by name."""

    def __init__(self, module: Operation) -> None:
        self.graph = next((op for op in module.body if op.name == "tfg.graph"), None)
        nodes: Iterable[Operation] = self.graph.body if self.graph else ()
        self.nodes = {name: op for op in nodes if (name := name_of(op))}

    def node(self, name: str) -> Operation | None:
        """The node of `name`, `name:index` or `^name`."""
        return self.nodes.get(name[1:] if name.startswith("^") else split_tensor_name(name)[0])

    def tensor(self, name: str) -> Value | None:
        node, index = split_tensor_name(name)
        results = self.nodes[node].results if node in self.nodes else ()
        return results[index] if index < len(results) and results[index].type not in CONTROLS else None

    def refusal(self, user: Operation, name: str) -> InputError:
        return InputError(user.location, f"there is no node or tensor '{name}'{suggestion(name, self.nodes)}")
