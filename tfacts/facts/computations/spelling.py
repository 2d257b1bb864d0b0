"""What counts of an op: its kind, and the attributes that are neither names, annotations nor defaults."""

from __future__ import annotations

import re
from functools import cache

from tfacts.facts.checksums import attribute_checksum, is_weight, type_of_tensor
from tfacts.facts.computations.terms import Slot, Term, literal
from tfacts.ir.attributes import as_array, as_dictionary, as_integer, as_string, rename_symbols, symbol_paths
from tfacts.ir.calls import Call
from tfacts.ir.core import Module, Operation, Value
from tfacts.ir.structure import TERMINATORS, data_operands, data_results, kind_of
from tfacts.ir.types import element_type, is_reference, is_resource
from tfacts.ops import lookup
from tfacts.ops.registry import op_def
from tfacts.ops.table import traits

ANONYMOUS = "cd2c89b7-88b7-44c8-ad83-06c2a9158347"  # as a `shared_name`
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
_HARMLESS_STATE = ("MustExecute", "RandomGenerator")
_HARMLESS_TRAITS = {"random", "reads-handle", "makes-table", "makes-variable", "prints"}


def has_trait(op: Operation, trait: str) -> bool:
    return trait in traits().get(kind_of(op.name), ())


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
    for name, text in op.attributes.items():
        if name in ignored or text == defaults.get(name) or (name in linking and text[0] == '"'):
            continue
        if name == "metadata" and definition and "Dataset" in kind:
            continue  # It holds the dataset's name, with a counter.
        if name in _SEEDS and definition and op.attributes.get("deterministic") != "true":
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
    texts = sorted((name, text) for name, text in op.attributes.items() if "@" in text and not _ANNOTATION.match(name))
    return list(dict.fromkeys(path[0] for _, text in texts for path in symbol_paths(text)))


def result_label(value: Value, op: Operation) -> str:
    """The results of a custom op in a function are in the order of their uses, so they go by name."""
    names = as_array(op.attributes.get("_tfacts_results"))
    return f"result {names[value.index] if value.index < len(names) else value.index}"


def constant_term(op: Operation, module: Module) -> Term:
    value = op.attributes.get("value", "")
    if is_weight(value):
        term = literal("weight", Slot("constant", node_name(op), op.results[0], type_of_tensor(value)))
    else:
        term = literal(attribute_checksum(_SAVER_SUFFIX.sub("_temp", value), module))
    term.op = op
    return term


def node_name(op: Operation) -> str:
    return as_string(op.attributes.get("_mlir_name")) or ""


def is_compiled(*ops: Operation) -> bool:
    """Whether XLA must compile one of these calls or functions."""
    return any(op.attributes.get(name) == "true" for op in ops for name in ("_XlaMustCompile", "tf._XlaMustCompile"))


def gives_attributes(op: Operation, call: Call) -> bool:
    """Whether the call gives its function attributes, which the function's nodes may use."""
    text = op.attributes.get(call.attribute, "")
    references = as_array(text) or [text]
    given = [name for each in references for name in as_dictionary(each.partition(", ")[2][:-1])]
    return not all(map(_ANNOTATION.match, given if call.attribute else op.attributes))


def is_handle(value: Value) -> bool:
    return is_resource(value.type) or is_reference(value.type)


def names_state(op: Operation) -> bool:
    """Whether the op makes a handle that the rules know as a `resource`, and the same one on each run."""
    effects = (info.effects or ()) if (info := lookup(kind_of(op.name))) else ()
    allocates = any(each.access == "alloc" and each.state in ("Variable", "LookupTable") for each in effects)
    is_fresh = has_trait(op, "anonymous") or as_string(op.attributes.get("shared_name")) == ANONYMOUS
    makes = allocates or has_trait(op, "makes-table") or has_trait(op, "makes-variable")
    return makes and not is_fresh and bool(data_results(op))


def orders_others(op: Operation) -> bool:
    """Whether control edges to or from the op can change a result. An op that only holds others leaves that to them."""
    holds_others = op.regions or has_trait(op, "branches") or kind_of(op.name) == "tf.While"
    return has_trait(op, "v1-control-flow") or (not holds_others and may_change_state(op.name))


def may_reach_any_state(op: Operation) -> bool:
    """False of an op such as a dataset, which only matters to the ops that use its results."""
    is_source = data_results(op) and lookup(kind_of(op.name)) and not any(map(is_handle, data_operands(op)))
    return may_change_state(op.name) and not is_source


def is_frame(name: str) -> bool:
    return name in TERMINATORS or name.startswith("tf_executor.")


@cache
def is_stateful(name: str) -> bool:
    info = lookup(kind_of(name))
    return not is_frame(name) and (info is None or info.effects != () or may_change_state(name))


@cache
def may_change_state(name: str) -> bool:
    """Whether the order of an op of this name and other ops can matter."""
    kind = kind_of(name)
    own_traits = traits().get(kind, ())
    if kind == "tf.Assert" or _HARMLESS_TRAITS.intersection(own_traits) or is_frame(name):
        return False
    info = lookup(kind)
    if info is None or "in-place" in own_traits or "python" in own_traits:
        return True
    if info.effects is None:
        return info.is_stateful or any(group.is_reference for group in info.operands)
    writes = (each for each in info.effects if each.access in ("write", "free") and each.state not in _HARMLESS_STATE)
    return any(writes) or any(group.is_reference for group in info.operands)


@cache
def has_effect(name: str) -> bool:
    """Whether it matters that an op of this name runs, even if nothing uses its results."""
    kind = kind_of(name)
    return may_change_state(name) or kind.startswith(("tf.Assert", "tf.CheckNumerics", "tf.Print"))
