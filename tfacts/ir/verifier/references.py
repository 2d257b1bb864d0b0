"""Symbols are defined once, and what a saved model refers to exists."""

from __future__ import annotations

from tfacts.ir.attributes import as_array, as_string, format_symbol, symbol_paths
from tfacts.ir.core import Operation
from tfacts.ir.entry_points import ASSET, ENTRY_POINT, ROLES, EntryPoint, GraphNames, described_by
from tfacts.ir.functions import argument_attributes, symbol_name
from tfacts.ir.structure import FUNCTIONS
from tfacts.ir.symbols import Symbols
from tfacts.ir.verifier.faults import fault

REFERRING = {"builtin.module", "tf_saved_model.session_initializer", "func.constant", ENTRY_POINT, ASSET, *FUNCTIONS}


def check_references(op: Operation, symbols: Symbols) -> None:
    if op.name == "builtin.module":
        _check_unique(op)
    elif op.name == "tf_saved_model.session_initializer":
        for reference in as_array(op.attributes["initializers"]):
            _require(op, reference, symbols, "initializer", FUNCTIONS)
    elif op.name == "func.constant":
        _require(op, op.attributes["value"], symbols, "function", "func.func")
    elif op.name in (ENTRY_POINT, ASSET):
        _check_graph_names(op, symbols.graph_names(op))
    elif op.name in FUNCTIONS and "tf_saved_model.bound_input" in op.attributes.get("arg_attrs", ""):
        for attributes in argument_attributes(op):
            if bound := attributes.get("tf_saved_model.bound_input"):
                _require(op, bound, symbols, "bound input", "tf_saved_model.")


def _require(op: Operation, reference: str, symbols: Symbols, role: str, name_prefix: str | tuple[str, ...]) -> None:
    target = symbols.resolve(op, symbol_paths(reference)[0]) if reference.startswith("@") else None
    if target is None or not target.name.startswith(name_prefix):
        raise fault(op, f"names the {role} {reference}, which the module does not define")


def _check_graph_names(op: Operation, names: GraphNames) -> None:
    if names.graph is None:  # it has been converted, and these ops no longer mean anything
        return
    described = described_by(op)
    if isinstance(described, EntryPoint) and described.role not in ROLES:
        raise fault(op, f"needs one of the roles {', '.join(ROLES)}")
    # A model may come with names that its graph lacks. No pass may add to them, or give one a meaning.
    missing, expected = set(described.missing_from(names)), set(described.missing)
    for name in sorted(missing - expected):
        raise names.refusal(op, name)
    for name in sorted(expected - missing):
        raise fault(op, f"lists '{name}' as missing, and it is not")


def _check_unique(module: Operation) -> None:
    defined: dict[str, Operation] = {}
    exported: dict[str, Operation] = {}
    for op in module.body:
        if "sym_name" in op.attributes and (first := defined.setdefault(symbol_name(op), op)) is not op:
            raise fault(
                op, f"redefines the symbol {format_symbol(symbol_name(op))}", (first, "it is first defined here")
            )
        names = op.attributes.get("tf_saved_model.exported_names")
        if names is None:
            continue
        if not names.startswith("[") or any(as_string(name) is None for name in as_array(names)):
            raise fault(op, "needs an array of strings as its attribute 'tf_saved_model.exported_names'")
        for name in as_array(names):
            if name in exported:
                raise fault(op, f"exports the name {name} again", (exported[name], "it is first exported here"))
            exported[name] = op
