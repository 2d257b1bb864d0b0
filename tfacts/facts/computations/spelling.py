"""What counts of an op: its kind, and the attributes that are neither names, annotations nor defaults."""

from __future__ import annotations

import re
from functools import cache

from tfacts.facts.computations.effects import is_frame
from tfacts.facts.computations.terms import Slot, Term, literal
from tfacts.facts.tensor_checksums import attribute_checksum, is_weight
from tfacts.ir.attributes import as_array, as_dictionary, as_integer, rename_symbols, symbol_paths
from tfacts.ir.calls import Call
from tfacts.ir.core import Module, Operation, Value
from tfacts.ir.dense import split_type
from tfacts.ir.graph_nodes import name_of
from tfacts.ir.structure import data_results, kind_of
from tfacts.ir.types import element_type
from tfacts.ops import lookup
from tfacts.ops.registry import op_def

_LINKING = ("shared_name", "_tpu_replicate")
# A custom op may mean anything by these.
_OWN_LINKING = (*_LINKING, "frame_name", "stack_name", "tensor_array_name", "token", "var_name")
_OWN_IGNORED = ("allowed_devices", "container", "debug_name", "device", "use_node_name_sharing")
_IGNORED_OF = {
    "tf.Assert": {"T", "summarize"},
    "tf.CheckNumerics": {"message"},
    "tf.CheckNumericsV2": {"message"},
    "tf.PreventGradient": {"message"},
    # The rules compare the size, with the vocabulary.
    "tf.InitializeTableFromTextFile": {"vocab_size"},
    "tf.InitializeTableFromTextFileV2": {"vocab_size"},
}
_MEANINGFUL = ("_XlaMustCompile", "_kernel")
_SEEDS = ("seed", "seed2")
_ANNOTATION = re.compile(r"_|tf\._|tfg\.|tf_saved_model\.")
_DENSE = re.compile(r"dense(_resource)?<")
_SAVER_SUFFIX = re.compile(r"_temp_[0-9a-f]{32}(?=/part)")


def linking_attributes(op: Operation) -> tuple[str, ...]:
    """These hold made-up names, so it only matters which ops have the same."""
    return _OWN_LINKING if lookup(kind_of(op.name)) else _LINKING


@cache
def _ignored_attributes(name: str) -> set[str]:
    kind = kind_of(name)
    if lookup(kind) or is_frame(name):
        return {"control_ret_attrs", *_OWN_IGNORED, *_IGNORED_OF.get(kind, ())}
    return set() if name.startswith("tfg.") else {"device"}  # A node's device is an annotation.


def label_of(op: Operation, module: Module, callees: dict[str, str]) -> str:
    """`callees` has a stand-in for the name of each function that the op refers to."""
    kind = kind_of(op.name)
    definition = op_def(kind.removeprefix("tf."))
    defaults, ignored = definition.defaults if definition else {}, _ignored_attributes(op.name)
    linking, parts = linking_attributes(op), {}
    for name, text in op.shared_attributes.items():
        if name in ignored or text == defaults.get(name) or (name in linking and text[0] == '"'):
            continue
        if name == "metadata" and definition and "Dataset" in kind:
            continue  # It holds the dataset's name, with a counter.
        if name in _SEEDS and definition and op.shared_attributes.get("deterministic") != "true":
            if as_integer(text) != 0:
                parts["seed"] = "some"  # Each export may draw its own.
        elif not _ANNOTATION.match(name) or (name in _MEANINGFUL and text != "false"):
            renamed = rename_symbols(text, callees)
            parts[name] = attribute_checksum(renamed, module) if _DENSE.search(renamed) else renamed
    # A node's attributes give its types. In MLIR, a TensorFlow op's shapes only follow from its operands.
    types = [] if op.name.startswith("tfg.") else [each.type for each in data_results(op)]
    types = list(map(element_type, types)) if op.name.startswith(("tf.", "tf_")) else types
    return repr(("a function" if kind.removeprefix("tf.") in callees else kind, sorted(parts.items()), types))


def referred_names(op: Operation) -> list[str]:
    """The symbols that the op's attributes name, in an order that their names do not change."""
    texts = sorted(
        (name, text) for name, text in op.shared_attributes.items() if "@" in text and not _ANNOTATION.match(name)
    )
    return list(dict.fromkeys(path[0] for _, text in texts for path in symbol_paths(text)))


def result_label(value: Value, op: Operation) -> str:
    """The results of a custom op in a function are in the order of their uses, so they go by name."""
    names = as_array(op.shared_attributes.get("_tfacts_results"))
    return f"result {names[value.index] if value.index < len(names) else value.index}"


def constant_term(op: Operation, module: Module) -> Term:
    value = op.shared_attributes.get("value", "")
    if is_weight(value):
        term = literal("weight", Slot("constant", name_of(op), op.results[0], split_type(value)[1]))
    else:
        term = literal(attribute_checksum(_SAVER_SUFFIX.sub("_temp", value), module))
    term.op = op
    return term


def is_compiled(*ops: Operation) -> bool:
    """Whether XLA must compile one of these calls or functions."""
    return any(
        op.shared_attributes.get(name) == "true" for op in ops for name in ("_XlaMustCompile", "tf._XlaMustCompile")
    )


def gives_attributes(op: Operation, call: Call) -> bool:
    """Whether the call gives its function attributes, which the function's nodes may use."""
    text = op.shared_attributes.get(call.attribute, "")
    references = as_array(text) or [text]
    given = [name for each in references for name in as_dictionary(each.partition(", ")[2][:-1])]
    return not all(map(_ANNOTATION.match, given if call.attribute else op.shared_attributes))
