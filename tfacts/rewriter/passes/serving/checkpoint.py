"""The pass `shrink-checkpoint`."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial

from tfacts.datalog.analysis import Analysis
from tfacts.ir.attributes import as_array, format_array, format_dictionary, quote
from tfacts.ir.core import Module, Operation
from tfacts.ir.dense import STRING_TYPE
from tfacts.ir.entry_points import EntryPoint, describe_as
from tfacts.ir.graph_nodes import GLOBAL_VARIABLE, NodeNamer, build_constant, build_node, control_of, name_of
from tfacts.ir.node_types import tensor_of
from tfacts.ir.serving import keep_checkpoint_keys
from tfacts.ir.structure import control_operands
from tfacts.rewriter.base import Pass, Plan
from tfacts.rewriter.edits import drop_results, indices_by_op, insert_after, insert_before, without
from tfacts.rewriter.node_edits import entered_graph, make_no_op
from tfacts.support.diagnostics import Diagnostic
from tfacts.support.units import counted


@dataclass(frozen=True)
class ShrinkCheckpoint(Pass):
    """After drop-training, write the checkpoint anew with the tensors that are still restored, or leave it out."""

    name = "shrink-checkpoint"
    decisions = ("unused_tensor", "kept_key", "idle_step", "whole_checkpoint")
    has_graph_form = True

    def remarks(self, analysis: Analysis) -> list[Diagnostic]:
        return [
            Diagnostic(str(op.location), "note", f"the checkpoint stays whole: {reason}")
            for op, reason in analysis["whole_checkpoint"][:1]
        ]

    def plan(self, analysis: Analysis) -> Plan:
        graph = entered_graph(analysis, self.name)
        namer, kept = NodeNamer(graph.body), analysis.grouped("kept_tensor")
        for op, unused in indices_by_op(analysis["unused_tensor"]).items():
            yield partial(_narrow, analysis.module, op, unused, kept.get(op, ()), namer)
        snapshots = dict(analysis["kept_snapshot"])
        for op, assignment in analysis["listed_variable"]:
            yield partial(_list_variable, op, assignment, snapshots.get(op), namer)
        yield from (partial(_wrap, entry, target, namer) for entry, target in analysis["wrapped_restore"])
        yield from (entry.erase for entry, _ in analysis["idle_step"])
        if analysis["new_checkpoint"]:
            yield partial(keep_checkpoint_keys, analysis.module, analysis.members("kept_key"))

    def summarize(self, analysis: Analysis) -> str:
        if not analysis["new_checkpoint"]:
            return "left the checkpoint's files as they are" if analysis["has_index"] else "there is no checkpoint"
        if not analysis["kept_restore"]:
            return "no saver and no checkpoint are left"
        return f"kept {len(analysis['kept_key']):,} of {counted(len(analysis['indexed_tensor']), 'tensor')}"


def _narrow(
    module: Module, op: Operation, unused: Collection[int], kept: Sequence[tuple[int, str, str]], namer: NodeNamer
) -> None:
    """Take the unused results off a `RestoreV2`. Its old constants stay, since other nodes may have them too."""
    from tfacts.formats.constants import add_constant, new_tensor

    if not kept:
        make_no_op(op, [each.owner for each in control_operands(op) if isinstance(each.owner, Operation)])
        return
    _, keys, slices = zip(*kept, strict=True)
    for position, stem, texts in ((1, "tensor_names", keys), (2, "shape_and_slices", slices)):
        tensor = new_tensor(STRING_TYPE, [len(kept)], (each.encode("utf-8", "surrogateescape") for each in texts))
        constant = build_constant(namer.new_name(f"{name_of(op)}/{stem}"), op.location, add_constant(module, tensor))
        if isinstance(old := op.operands[position].owner, Operation):
            constant.set_operands(control_operands(old))
        insert_before(op, constant)
        op.set_operand(position, constant.results[0])
    drop_results(op, unused)
    op.set_attributes(
        {"dtypes": format_array(without(as_array(op.attributes["dtypes"]), unused)), "_output_shapes": None}
    )


def _list_variable(variable: Operation, assignment: Operation, snapshot: Operation | None, namer: NodeNamer) -> None:
    if snapshot is None:
        dtype = variable.attributes["dtype"]
        kind, typed = ("ReadVariableOp", "dtype") if variable.name == "tfg.VarHandleOp" else ("Identity", "T")
        name, type = namer.new_name(f"{name_of(variable)}/snapshot"), tensor_of(dtype, variable.attributes["shape"])
        snapshot = build_node(kind, name, variable.location, variable.results[:1], [type], {typed: dtype})
        insert_after(variable, snapshot)
    parts = {"initializer": quote(name_of(assignment)), "snapshot": quote(f"{name_of(snapshot)}:0")}
    variable.set_attributes({GLOBAL_VARIABLE: format_dictionary(parts)})


def _wrap(entry: Operation, target: Operation, namer: NodeNamer) -> None:
    name = namer.new_name("restore_all")
    insert_after(target, build_node("NoOp", name, target.location, [control_of(target)]))
    describe_as(entry, EntryPoint.of(entry)._replace(name=name, targets=[name]))
