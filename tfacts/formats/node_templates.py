"""All of a node but its name and inputs. A model has few distinct ones, and each is decoded once."""

from __future__ import annotations

import re
import sys
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from tfacts.formats.attributes import AttributeFormatter, format_full_type
from tfacts.formats.dtypes import element_type
from tfacts.formats.messages import Message, new_message
from tfacts.formats.source import Defect
from tfacts.formats.tensors import content_fault, has_known_shape, is_large, tensor_type
from tfacts.ir.attributes import format_dictionary, format_symbol, quote
from tfacts.ir.core import Attributes
from tfacts.ir.node_types import result_types
from tfacts.ir.types import UNTYPED
from tfacts.ops.registry import OpDef, op_def

# No op has such a name, and a node that is called after such a function would be read as something else.
_RESERVED = re.compile(
    r"|func|graph|return|yield|condition|get_result|(?:Stateless|Stateful)?(?:If|Case|While|For)Region"
)

_MOST_SCRATCH_BYTES = 4096

_Results: TypeAlias = tuple[Sequence[str], Mapping[str, range] | None, str | None]  # as in a `Template`
_UNKNOWN_RESULTS: _Results = (), None, None


class Template(NamedTuple):
    op_name: str
    attributes: Attributes
    definition: OpDef | None
    result_types: Sequence[str]
    outputs: Mapping[str, range] | None  # the results of each output argument; None if they are not known
    first_output: str | None  # as a function spells it after the node's name; None unless it has a known type
    defects: Sequence[Defect]


class NodeTemplates:
    def __init__(self, library: Mapping[str, OpDef], formatter: AttributeFormatter) -> None:
        self._library = library
        self._formatter = formatter
        self._known: dict[bytes, Template] = {}
        # Making a message takes longer than filling one. But it frees nothing that it overwrites, so it is renewed.
        self._scratch, self._scratch_bytes = new_message("NodeDef"), 0

    def of(self, node: Message) -> Template:
        if node.op == "Const" and "value" in node.attr and is_large(node.attr["value"].tensor):
            return self._decode(node)  # Caching it would cost more than decoding it again.
        rest = self._scratch
        rest.CopyFrom(node)
        rest.ClearField("name")
        rest.ClearField("input")
        rest.ClearField("experimental_debug_info")
        key = rest.SerializeToString(deterministic=True)
        self._scratch_bytes += len(key)
        if self._scratch_bytes > _MOST_SCRATCH_BYTES:
            self._scratch, self._scratch_bytes = type(rest)(), 0
        if (template := self._known.get(key)) is None:
            template = self._known[key] = self._decode(node)
        return template

    def _decode(self, node: Message) -> Template:
        op_type, attributes = node.op, self._formatter.attributes(node.attr)
        definition = self._library.get(op_type) or op_def(op_type)
        groups = result_types(op_type, definition, attributes) if definition else None
        if _RESERVED.fullmatch(op_type) and op_type not in self._library:
            op_type = repr(op_type)
        elif _RESERVED.fullmatch(op_type):
            attributes = {"f": f"#tf_type.func<{format_symbol(op_type)}, {format_dictionary(attributes)}>"}
            op_type = "LegacyCall"
        attributes.pop("_mlir_name", None)
        if node.device:
            attributes["_mlir_device"] = quote(node.device)
        if node.HasField("experimental_type"):
            attributes["_mlir_fulltype"] = format_full_type(node.experimental_type)
        name, results = sys.intern(f"tfg.{op_type}"), _UNKNOWN_RESULTS
        if definition and groups is not None:
            results = _results(tuple(zip([each.name for each in definition.outputs], map(tuple, groups), strict=False)))
        return Template(name, attributes, definition, *results, _defects(node))


@lru_cache(maxsize=1024)
def _results(groups: Sequence[tuple[str, Sequence[str]]]) -> _Results:
    """From the name and the types of each output. Many templates share these."""
    types: list[str] = []
    outputs = {}
    for name, group in groups:
        outputs[name] = range(len(types), len(types) + len(group))
        types += group
    first = next((f":{name}:0" for name, results in outputs.items() if 0 in results and types[0] != UNTYPED), None)
    return types, outputs, first


def _defects(node: Message) -> Sequence[Defect]:
    if "value" not in node.attr or not node.attr["value"].HasField("tensor"):
        return ()
    tensor = node.attr["value"].tensor
    if not has_known_shape(tensor):
        return [Defect("shape", "a constant has a shape that is not fully known")]
    if text := content_fault(tensor):
        return [Defect("constant", text)]
    declared = node.attr["dtype"].type if "dtype" in node.attr else 0
    if node.op == "Const" and declared not in (0, tensor.dtype):
        return [Defect("type", f"a constant of type {element_type(declared)} holds a {tensor_type(tensor)}")]
    return ()
