"""Removes the `tf_saved_model` dialect, and gives each exported name a function of its own."""

from __future__ import annotations

from tfacts.datalog.analysis import Analysis
from tfacts.ir.attributes import format_symbol, quote, rename_symbols, symbol_paths
from tfacts.ir.core import Operation
from tfacts.ir.functions import argument_attributes, format_attribute_list, result_attributes, symbol_name
from tfacts.ir.symbols import free_name
from tfacts.rewriter.edits import insert_before
from tfacts.support.diagnostics import RewriteRefused

_BOUND_INPUT = "tf_saved_model.bound_input"
_INDEX_PATH = "tf_saved_model.index_path"


class Lowering:
    """Reads the relations when it is constructed, and edits in `apply`."""

    def __init__(self, analysis: Analysis) -> None:
        for op, exporter in analysis["blocks_export"]:
            message = f"{format_symbol(symbol_name(op))} is not private, and an exported function needs its name"
            raise RewriteRefused(op.location, message, [(exporter.location, "the name is exported here")])
        self._root = analysis.module.root
        self._initializers = set(analysis.members("initializer"))
        self._exports: dict[Operation, list[str]] = {function: [] for function in analysis.members("replaced")}
        for function, _, name in analysis["exported_name"]:
            self._exports[function].append(name)
        self._in_the_way: list[Operation] = analysis.members("must_be_renamed")

    def apply(self) -> None:
        self._root.set_attributes({"tf_saved_model.semantics": None})
        for op in list(self._root.walk()):
            if op.name.startswith("tf_saved_model."):
                op.erase()
            elif op.name == "func.func":
                _lower_header(op)
        for module in [op for op in self._root.walk() if op.name == "builtin.module"]:
            self._rename(module)
        for function, names in self._exports.items():
            self._export(function, names)

    def _rename(self, module: Operation) -> None:
        """Move private functions out of the way of exports, and point the callers of an export at its first name."""
        exports = {op: self._exports[op] for op in module.body if self._exports.get(op)}
        renaming = {symbol_name(function): names[0] for function, names in exports.items()}
        taken = {symbol_name(op) for op in module.body}.union(*exports.values())
        for function in self._in_the_way:
            if function.parent is module:
                name = renaming[symbol_name(function)] = free_name(symbol_name(function), taken)
                taken.add(name)
                function.set_attributes({"sym_name": quote(name)})
        users = (op for function in module.body if function.name != "builtin.module" for op in function.walk())
        for op in users:
            if any("@" in text for text in op.attributes.values()):
                op.attributes = {name: rename_symbols(text, renaming) for name, text in op.attributes.items()}

    def _export(self, function: Operation, names: list[str]) -> None:
        if function in self._initializers:
            function.set_attributes({"tfrt.cost_threshold": "1 : i64"})
        for name in names[:-1]:
            copy = function.clone({})
            copy.set_attributes({"sym_name": quote(name)})
            insert_before(function, copy)
        if names:
            function.set_attributes({"sym_name": quote(names[-1])})
        else:
            function.erase()


def _lower_header(function: Operation) -> None:
    arguments, results = argument_attributes(function), result_attributes(function)
    for attributes in arguments:
        if _BOUND_INPUT in attributes:
            attributes["tf.resource_name"] = quote(symbol_paths(attributes[_BOUND_INPUT])[0][-1])
    for attributes in (*arguments, *results):
        attributes.pop(_BOUND_INPUT, None)
        attributes.pop(_INDEX_PATH, None)
    function.set_attributes(
        {
            "arg_attrs": format_attribute_list(arguments),
            "res_attrs": format_attribute_list(results),
            "tf_saved_model.exported_names": None,
        }
    )
