"""The pass `tf-select-signature`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from tfacts.datalog.analysis import Analysis
from tfacts.ir.attributes import quote
from tfacts.ir.core import Operation
from tfacts.ir.functions import argument_attributes, format_attribute_list
from tfacts.ir.symbols import free_name
from tfacts.rewriter.base import Pass, Plan, option
from tfacts.rewriter.specialization import CallSite, repoint
from tfacts.support.diagnostics import InputError, suggestion
from tfacts.support.escaping import excerpt

_MOST_LISTED = 10
_UNEXPORTED = dict.fromkeys(("tf_saved_model.exported_names", "tf_saved_model.initializer_type", "tf.entry_function"))


@dataclass(frozen=True)
class SelectSignature(Pass):
    """Make one signature the function @main, and the only way into the module. Nothing is left of loading."""

    name = "tf-select-signature"
    decisions = ("selected_signature", "unbound_input")

    signature: str = option("", "Its name. By default, serving_default, else main, else the only one.")

    def plan(self, analysis: Analysis) -> Plan:
        if not (selected := analysis.members("selected_signature")):
            raise InputError(analysis.module.root.location.source.name, self._missing(analysis))
        taken = {"main", *(name for _, name in analysis["symbol_name"])}
        names = {selected[0]: "main"} | {op: free_name("main", taken) for op in analysis.members("displaced_main")}
        yield partial(repoint, {CallSite(*site): names[target] for target, *site in analysis["renamed_reference"]})
        for op, name in names.items():
            yield partial(op.set_attributes, {"sym_name": quote(name)})
        yield partial(selected[0].set_attributes, {**_UNEXPORTED, "sym_visibility": None})
        for function in analysis.members("unselected_function"):
            yield partial(function.set_attributes, {**_UNEXPORTED, "sym_visibility": quote("private")})
        yield from (partial(_unbind, *each) for each in analysis.grouped("unbound_input").items())
        yield from (op.erase for op in analysis.members("saved_model_part"))
        yield partial(analysis.module.root.set_attributes, {"tf_saved_model.semantics": None})

    def summarize(self, analysis: Analysis) -> str:
        selected = analysis.members("selected_signature")
        name = self.signature or next((name for op, name in analysis["selectable"] if op in selected), "")
        return f"made {name!r} the function @main"

    def _missing(self, analysis: Analysis) -> str:
        names = sorted({name for _, name in analysis["selectable"]})
        if not names:
            return "there is no signature or public function; name a graph's ends with --input and --output"
        listed = ", ".join(repr(excerpt(name)) for name in names[:_MOST_LISTED]) + ", ..." * (len(names) > _MOST_LISTED)
        if not self.signature:
            return f"there is no 'serving_default'; choose one of {listed} with --signature"
        return f"there is no signature {excerpt(self.signature)!r}, only {listed}{suggestion(self.signature, names)}"


def _unbind(function: Operation, inputs: Sequence[tuple[int, str]]) -> None:
    attributes = argument_attributes(function)
    for position, name in inputs:
        del attributes[position]["tf_saved_model.bound_input"]
        attributes[position]["tf.resource_name"] = quote(name)
    function.set_attributes({"arg_attrs": format_attribute_list(attributes)})
