"""The pass `narrow-loops`."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import partial

from tfacts.datalog.analysis import Analysis
from tfacts.ir.attributes import as_array, as_integer, format_array, quote
from tfacts.ir.core import Operation
from tfacts.ir.graph_nodes import control_of, name_of
from tfacts.rewriter.base import Pass, Plan
from tfacts.rewriter.edits import drop_operands, drop_results, indices_by_op, without
from tfacts.rewriter.node_edits import entered_graph, namer_for
from tfacts.rewriter.specialization import change_signature
from tfacts.support.units import counted


@dataclass(frozen=True)
class NarrowLoops(Pass):
    """Take from each loop the variables that it need not carry: constants, and counters that equal another."""

    name = "narrow-loops"
    decisions = ("sunk_constant", "merged_counter")
    has_graph_form = True

    def plan(self, analysis: Analysis) -> Plan:
        entered_graph(analysis, self.name)
        yield from (partial(_sink, *each) for each in analysis.grouped("sunk_constant").items())
        yield from (partial(_replace_counter, *row) for row in analysis["replaced_counter"])
        bodies = set(analysis.members("narrowed_body"))
        for op, indices in indices_by_op(analysis["lost_loop_variable"]).items():
            results = indices if op in bodies else ()
            yield (
                partial(_narrow_function, op, indices, results)
                if op.name == "tfg.func"
                else partial(_narrow, op, indices)
            )

    def summarize(self, analysis: Analysis) -> str:
        constants, counters = (len(analysis.numbered(name)) for name in self.decisions)
        return f"moved {counted(constants, 'constant')} into loops, and merged {counted(counters, 'counter')}"


def _sink(function: Operation, constants: Iterable[tuple[int, Operation]]) -> None:
    body, namer = function.body, namer_for(function.body)
    for index, constant in constants:
        constant.detach()
        constant.set_attributes({"_mlir_name": quote(namer.new_name(name_of(constant))), "_class": None})
        body.insert(constant, before=body.first)
        body.arguments[2 * index].forward_to(constant.results[0])
        body.arguments[2 * index + 1].forward_to(control_of(constant))


def _replace_counter(op: Operation, index: int, first: int) -> None:
    if op.name == "tfg.func":
        for offset in (0, 1):  # An argument is followed by its control.
            op.body.arguments[2 * index + offset].forward_to(op.body.arguments[2 * first + offset])
    else:
        op.results[index].forward_to(op.results[first])


def _narrow(loop: Operation, indices: Collection[int]) -> None:
    drop_operands(loop, indices)
    drop_results(loop, indices)
    _drop_entries(loop, ("T", "output_shapes", "_output_shapes"), indices)
    lost = sorted(indices)
    if (count := as_integer(loop.attributes.get("_num_original_outputs"))) is not None:
        loop.set_attributes({"_num_original_outputs": f"{count - bisect_left(lost, count)} : i64"})
    if listed := as_array(loop.attributes.get("_read_only_resource_inputs")):
        moved = (str(index - bisect_left(lost, index)) for index in (as_integer(each) or 0 for each in listed))
        loop.set_attributes({"_read_only_resource_inputs": format_array(moved)})
    loop.set_attributes({"_mlir_fulltype": None})  # TensorFlow infers it again.


def _narrow_function(function: Operation, parameters: Collection[int], results: Collection[int]) -> None:
    assert function.body.last is not None
    drop_operands(function.body.last, results)
    change_signature(function, {2 * index + offset for index in parameters for offset in (0, 1)}, results)
    _drop_entries(function, ("tf._input_shapes",), parameters)


def _drop_entries(op: Operation, names: Collection[str], indices: Collection[int]) -> None:
    present = (name for name in names if name in op.attributes)
    op.set_attributes({name: format_array(without(as_array(op.attributes[name]), indices)) for name in present})
