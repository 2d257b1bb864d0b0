"""Puts constants in the graph, and passes them wherever the handles went.

Only the graph holds a weight, so none is stored twice. A function gets a copy for each list of types that it is given.
The function itself stays as it is, for the object graph and for the calls that no request makes.
"""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Mapping

from tfacts.datalog.analysis import Analysis
from tfacts.ir.calls import calls
from tfacts.ir.core import Operation, Value
from tfacts.ir.graph_nodes import FROZEN_SUFFIX, NodeNamer, build_constant, name_of
from tfacts.ir.node_types import tensor_of
from tfacts.ir.symbols import Symbols
from tfacts.rewriter.edits import insert_after
from tfacts.rewriter.node_edits import namer_for
from tfacts.rewriter.passes.freeze_variables.retyping import (
    Weight,
    Weights,
    retype_call,
    retype_carrier,
    retype_function,
    retype_reader,
)
from tfacts.rewriter.specialization import MOST_COPIED_OPS, CallSite, Specializer, Version, repoint
from tfacts.support.diagnostics import RewriteRefused


class Freezing:
    def __init__(self, analysis: Analysis) -> None:
        self._uses = analysis.grouped("frozen_use")
        self._results = analysis.grouped("frozen_result")
        self._counterparts: dict[str, str] = dict(analysis["value_counterpart"])
        self._symbols = Symbols()
        self._specializer = Specializer("_frozen")
        self._names: dict[tuple[Operation, frozenset[tuple[int, Weight]]], str] = {}
        self._pending: deque[tuple[Version, Weights]] = deque()

    def apply(self, graph: Operation, values: Mapping[Operation, str]) -> None:
        namer = NodeNamer(graph.body)
        for variable, value in values.items():
            root = variable.results[0]
            constant = build_constant(namer.new_name(name_of(variable) + FROZEN_SUFFIX), graph.location, value)
            constant.set_attributes({"_mlir_device": variable.attributes.get("_mlir_device")})
            insert_after(variable, constant)
            for op, index, role in self._uses.get(root, ()):
                if role == "snapshot" or op.operands[index] is root:
                    op.set_operand(index, constant.results[0])
        self._retype({variable.results[0]: Weight.of(variable) for variable in values}, {}, namer)
        copied = 0
        while self._pending:
            version, parameters = self._pending.popleft()
            copied += self._copy(version, parameters)
            if copied > MOST_COPIED_OPS:
                raise RewriteRefused(version.original.location, f"freezing would copy over {MOST_COPIED_OPS:,} ops")

    def _copy(self, version: Version, parameters: Weights) -> int:
        """Make the copy, and count its ops."""
        original, copy = version.original, version.create()
        copies = dict(zip(original.body, copy.body, strict=True))
        roots = {original.body.arguments[2 * position]: weight for position, weight in parameters.items()}
        retype_function(copy, parameters, self._retype(roots, copies, namer_for(copy.body)))
        return len(copies)

    def _retype(
        self, roots: Mapping[Value, Weight], copies: Mapping[Operation, Operation], namer: NodeNamer
    ) -> Weights:
        """Edit the uses of these roots, in the graph or in the copy of a function. Give the weights that it returns."""
        operands: dict[tuple[Operation, str], dict[int, Weight]] = defaultdict(dict)
        results: dict[Operation, dict[int, Weight]] = defaultdict(dict)
        for root, weight in roots.items():
            for op, index, role in self._uses.get(root, ()):
                operands[copies.get(op, op), role][index] = weight
            for (value,) in self._results.get(root, ()):
                op = copies.get(value.owner, value.owner)
                op.results[value.index].type = tensor_of(weight.dtype)
                results[op][value.index] = weight
        returned: Weights = {}
        for (op, role), weights in operands.items():
            if role == "reader":
                retype_reader(op, self._counterparts[op.name.replace("tfg.", "tf.")], weights[0], namer)
            elif role == "carrier":
                retype_carrier(op, weights)
            elif role == "call":
                self._call_copies(op, weights)
                retype_call(op, weights, results[op])
            elif role == "return":
                returned = weights
        return returned

    def _call_copies(self, op: Operation, weights: Weights) -> None:
        names: dict[CallSite, str] = {}
        places: dict[str, int] = defaultdict(int)
        for call in list(calls(op, self._symbols)):
            assert call.callee is not None
            parameters = {index - call.operands.start: weight for index, weight in weights.items()}
            key = call.callee, frozenset(parameters.items())
            if key not in self._names:
                self._pending.append((version := self._specializer.reserve(call.callee), parameters))
                self._names[key] = version.name
            if call.attribute:
                names[CallSite(op, call.attribute, places[call.attribute])] = self._names[key]
                places[call.attribute] += 1
            else:
                op.name = f"tfg.{self._names[key]}"
        repoint(names)
