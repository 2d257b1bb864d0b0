"""Lifts the ops from the inside out, so that each finds only plain reads and assigns in its blocks."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from tfacts.datalog.analysis import Analysis
from tfacts.ir.core import Block, Operation, Value
from tfacts.rewriter.base import Plan
from tfacts.rewriter.edits import insert_constant
from tfacts.rewriter.passes.resource_lifting.accesses import Accesses
from tfacts.rewriter.passes.resource_lifting.functions import FunctionLifting
from tfacts.rewriter.passes.resource_lifting.order import depth_first_steps
from tfacts.rewriter.passes.resource_lifting.regions import RegionLifting
from tfacts.rewriter.passes.resource_lifting.values import substitute
from tfacts.support.diagnostics import RewriteRefused

_WORK = ("lifted_op", "assumed_initialized", "forwarded_read", "overwritten_assign")


def lift(analysis: Analysis) -> Plan:
    for call, culprit, message, severity in analysis["unliftable_call"]:
        if severity == "error":
            notes = [] if call is culprit else [(call.location, "it is called here")]
            raise RewriteRefused(culprit.location, message, notes)
    if not any(map(analysis.numbered, _WORK)):
        return
    order = [op for op, is_leaving in depth_first_steps(analysis, "lifting_callee") if is_leaving]
    accesses = Accesses(analysis)
    regions, functions = RegionLifting(analysis, accesses), FunctionLifting(analysis, accesses, order)
    processed = set(analysis.members("lifting_processes"))
    yield partial(_assume_initialized, analysis.members("assumed_initialized"), accesses)
    yield from (partial(op.set_attributes, {"validate_shape": "false"}) for op in analysis.members("stale_validation"))
    for op in order:
        if op in processed:
            yield partial(accesses.propagate, op)
        yield partial(regions.lift if op.regions else functions.lift, op)


def _assume_initialized(tests: Iterable[Operation], accesses: Accesses) -> None:
    """The tests of one block share a constant."""
    constants: dict[Block | None, Value] = {}
    for test in tests:
        if test.block not in constants:
            constants[test.block] = insert_constant(test, "true", "tensor<i1>")
        substitute(test.results[0], constants[test.block], accesses.exact_users)
