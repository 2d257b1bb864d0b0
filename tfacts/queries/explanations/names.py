"""What a person calls the ops, values and resources of a model."""

from __future__ import annotations

import re
from functools import cached_property
from pathlib import PurePath
from typing import Any

from tfacts.datalog.analysis import Analysis
from tfacts.ir.attributes import as_string
from tfacts.ir.core import Block, Operation, Value
from tfacts.ir.entry_points import ASSET, ENTRY_POINT, EntryPoint
from tfacts.ir.functions import enclosing_function, symbol_name
from tfacts.ir.labels import node_label
from tfacts.ir.structure import short_kind, without_controls
from tfacts.queries.entities import name_and_place
from tfacts.queries.labels import labels

ENTRY_COLUMNS = ("entry", "merger")  # The rules of batching have a signature or a `BatchFunction` as the merger.
_TRACED = re.compile(r"__inference_(.+)_[0-9]+", re.DOTALL)
_WHOLES = {"builtin.module": "the model", "tfg.graph": "the graph"}


def function_name(function: Operation) -> str:
    """Without what `tf.function` adds to the name of a Python function."""
    traced = _TRACED.fullmatch(symbol_name(function))
    return f"@{traced[1] if traced else symbol_name(function)}"


def is_wrapper(function: Operation) -> bool:
    """The exporter puts each signature's function in one of these."""
    return symbol_name(function).startswith("__inference_signature_wrapper")


class Names:
    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis

    def entity(self, type: str, cell: object) -> Any:
        """The op, value or block that a cell stands for, or else None."""
        known = self._analysis.entities.get(type, ())
        return known[cell] if isinstance(cell, int) and cell in range(len(known)) else None

    def label(self, resource: str) -> str:
        return self._labels.get(resource, resource)

    def dtype(self, type: str) -> str:
        """TensorFlow's name for a type of MLIR."""
        return str(next((dtype for each, dtype in self._analysis.numbered("type_dtype") if each == type), type))

    def words(self, column: str, type: str, cell: int | str, quoted: bool = True) -> str:
        entity = self.entity(type, cell)
        if entity is not None:
            return (column in ENTRY_COLUMNS and self._entries.get(entity)) or self._entity_words(entity)
        if isinstance(cell, int):
            return str(cell)
        text = self.label(cell) if type == "Resource" else cell
        return f"'{text}'" if quoted else text

    def place(self, entity: Operation | Value | Block) -> str:
        """Without the model's folder. An entry point of a graph, and the graph itself, are at no particular place."""
        if isinstance(entity, Operation) and entity.name in (ENTRY_POINT, *_WHOLES):
            return ""
        module = self._analysis.module
        file = module.root.location.source.name
        return name_and_place(entity, module)[1].replace(file, PurePath(file).name, 1)

    @cached_property
    def _labels(self) -> dict[str, str]:
        return labels(self._analysis)

    @cached_property
    def _entries(self) -> dict[Operation, str]:
        names = {graph: "a signature" for graph, _ in self._analysis["pool"]}
        for entry, name, phase in self._analysis["entry_point"]:
            if entry.name not in (ENTRY_POINT, *_WHOLES):
                names.setdefault(entry, f"'{name}'" if phase == "request" else f"the initializer @{name}")
        return names

    def _entity_words(self, entity: Operation | Value | Block) -> str:
        if isinstance(entity, Operation):
            return self._op_words(entity)
        assert entity.owner is not None
        owner = self._entity_words(entity.owner)
        if isinstance(entity, Block):
            return owner
        if isinstance(entity.owner, Block):
            return f"argument {without_controls(entity.owner.arguments).index(entity)} of {owner}"
        return f"result {entity.index} of {owner}" if entity.index else owner

    def _op_words(self, op: Operation) -> str:
        if op.name in _WHOLES:
            return _WHOLES[op.name]
        if op.name == ENTRY_POINT:
            entry = EntryPoint.of(op)
            return f"'{entry.name}'" if entry.role == "signature" else f"the {entry.role} op"
        if op.name == ASSET:
            return "the declaration of an asset"
        if "sym_name" in op.attributes:
            return function_name(op)
        if op.name == "tf_executor.island":
            return f"the island of {self._op_words(next(iter(op.regions[0][0])))}"
        if op.name in ("func.return", "tfg.return") and (function := enclosing_function(op)):
            return f"the end of {function_name(function)}"
        label = node_label(op, self._analysis.module) or as_string(op.attributes.get("shared_name"))
        if not label or label == short_kind(op.name):
            return short_kind(op.name)
        return f"'{label}'" if f"/{short_kind(op.name)}" in label else f"{short_kind(op.name)} '{label}'"
