"""Drops the dead arguments and results of branches and loops, and gives them functions of their own where needed."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from functools import partial

from tfacts.datalog.analysis import Analysis
from tfacts.ir.attributes import as_array, format_array
from tfacts.ir.core import Operation, build
from tfacts.ir.functions import function_type, visibility
from tfacts.rewriter.base import Plan
from tfacts.rewriter.edits import drop_arguments, drop_operands, drop_results, indices_by_op, insert_before, without
from tfacts.rewriter.specialization import CallSite, Specializer, change_signature, repoint, returns


def narrow(analysis: Analysis, order: Iterable[Operation]) -> Plan:
    arguments, results = indices_by_op(analysis["dead_argument"]), indices_by_op(analysis["dead_result"])
    yield from (partial(drop_operands, *each) for each in indices_by_op(analysis["dead_operand"]).items())
    yield from (partial(_drop_results, *each) for each in results.items())
    yield from (partial(drop_arguments, region[0], arguments[op]) for op in arguments for region in op.regions)

    callees = _callees_in_order(analysis, order)
    if not callees:
        return
    must_copy = {(op, function) for op, function, _ in analysis["needs_own_copy"]}
    last_site = {function: site for site, (function, _) in callees.items()}
    specializer = Specializer("_lifted")
    versions = {
        site: specializer.reserve(function, (site.op, function) in must_copy or site != last_site[function])
        for site, (function, _) in callees.items()
    }
    # Repoint before copying, because a recursive function holds the op that needs the copy.
    yield partial(repoint, {site: version.name for site, version in versions.items() if version.is_copy})

    def specialize() -> None:
        functions = {site: version.create() for site, version in versions.items()}
        for site, (_, gives_results) in callees.items():
            _narrow(functions[site], arguments.get(site.op, ()), results.get(site.op, ()) if gives_results else ())

    yield specialize


def _callees_in_order(analysis: Analysis, order: Iterable[Operation]) -> dict[CallSite, tuple[Operation, bool]]:
    """For each call site, its function and whether that gives the op's results, in TensorFlow's order of copying."""
    branches, callees = analysis.grouped("narrowed_function"), {}
    for op in order:
        rows = branches.get(op, [])
        # If both branches of a `tf.If` are one function, TensorFlow gives the first copy to `else_branch`.
        is_reversed = rows and op.name == "tf.If" and rows[0][1] is rows[1][1]
        for _, function, attribute, position, role in rows[::-1] if is_reversed else rows:
            callees[CallSite(op, attribute, position)] = function, role != "condition"
    return callees


def _narrow(function: Operation, arguments: Collection[int], results: Collection[int]) -> None:
    """As in TensorFlow, a private function with one return takes its result types from that return."""
    may_retype = len(returns(function)) == 1 and visibility(function) == "private"
    change_signature(function, arguments, results, infer_results=may_retype)
    cast_returns(function)


def _drop_results(op: Operation, results: Collection[int]) -> None:
    """Drop some results, and their entries in the attributes that list the results' shapes."""
    for name in ("_output_shapes", "output_shapes"):
        if len(shapes := as_array(op.attributes.get(name))) == len(op.results):
            op.set_attributes({name: format_array(without(shapes, results))})
    drop_results(op, results)


def cast_returns(function: Operation) -> None:
    """Cast what a function returns to the types that it declares."""
    for exit in returns(function):
        for index, type in enumerate(function_type(function).results):
            if exit.operands[index].type != type:
                cast = build("tf.Cast", exit.location, [exit.operands[index]], [type])
                insert_before(exit, cast)
                exit.set_operand(index, cast.results[0])


def cast_all_returns(root: Operation) -> None:
    """This comes last, because a function whose type is reset on the way needs no cast."""
    for function in [op for op in root.walk() if op.name == "func.func"]:
        cast_returns(function)
