"""Gives each version of a function, as the stack rules find them, a function of its own."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tfacts.datalog.analysis import Analysis
from tfacts.ir.attributes import format_array, format_symbol
from tfacts.ir.calls import Call, calls
from tfacts.ir.core import Operation
from tfacts.ir.functions import symbol_name
from tfacts.ir.symbols import Symbols
from tfacts.rewriter.copies import CopyNames, copy_function
from tfacts.support.diagnostics import RewriteRefused


class _Version(NamedTuple):
    function: Operation
    signature: str


class Versions:
    """Takes its decisions, or refuses, when it is made, and edits in `separate`."""

    def __init__(self, analysis: Analysis) -> None:
        self._symbols = Symbols()
        self._followed = {
            (op, signature, callee, role): _Version(callee, inner)
            for op, signature, callee, role, inner in analysis["stack_follows"]
        }
        self._callers = {(op, signature) for op, signature, _, _ in self._followed}
        self._copied = {function for function, _ in analysis["stack_copied"]}
        self._starts = [_Version(start, "") for start in analysis.members("stack_start")]
        self._refuse_first(analysis, "stack_error")
        self._refuse_first(analysis, "stack_obstacle")

    def separate(self) -> bool:
        """Make the copies, point the calls at them, and say whether there are any."""
        if not any(version.signature for version in self._followed.values()):
            return False
        homes: dict[_Version, Operation] = {}
        taken, names = set(self._copied), CopyNames("_stack_decomposed", self._symbols)
        for version, _ in self._depth_first():
            if version not in homes:
                function, signature = version
                needs_copy = signature and function in taken
                homes[version] = copy_function(function, names.next(function)) if needs_copy else function
                taken.add(function)
        changes = [
            (twin, self._references(op, signature, homes))
            for (function, signature), home in homes.items()
            for op, twin in zip(function.walk(), home.walk(), strict=True)
            if (op, signature) in self._callers
        ]
        for op, references in changes:
            op.set_attributes(references)
        return any(home is not version.function for version, home in homes.items())

    def _depth_first(self) -> Iterator[tuple[_Version, Operation]]:
        """TensorFlow's order, which decides the first error and the order of the copies."""
        seen: set[_Version] = set()

        def steps(versions: list[_Version]) -> Iterator[tuple[_Version, Operation]]:
            for version in versions:
                if version not in seen:
                    seen.add(version)
                    yield from ((version, op) for op in version.function.walk())

        pending = [steps(self._starts)]
        while pending:
            for version, op in pending[-1]:
                yield version, op
                if (op, version.signature) in self._callers:
                    pending.append(steps([callee for _, callee in self._callees(op, version.signature)]))
                    break
            else:
                pending.pop()

    def _callees(self, op: Operation, signature: str) -> list[tuple[Call, _Version]]:
        body_first = sorted(calls(op, self._symbols), key=lambda call: call.role == "condition")
        return [(call, self._followed[op, signature, call.callee, call.role]) for call in body_first]

    def _refuse_first(self, analysis: Analysis, relation: str) -> None:
        refusals = {(op, signature): rest for op, signature, *rest in reversed(analysis[relation])}
        for version, op in self._depth_first() if refusals else ():
            if refusal := refusals.get((op, version.signature)):
                message, cause, note = refusal
                raise RewriteRefused(op.location, f"'{op.name}' op {message}", [(cause.location, note)])

    def _references(self, op: Operation, signature: str, homes: dict[_Version, Operation]) -> dict[str, str]:
        """The attributes of a call that name its functions."""
        named: dict[str, list[str]] = defaultdict(list)
        for call, callee in self._callees(op, signature):
            path = (*call.path[:-1], symbol_name(homes[callee]))
            named[call.attribute].append("::".join(map(format_symbol, path)))
        return {
            attribute: format_array(symbols) if op.attributes[attribute].startswith("[") else symbols[0]
            for attribute, symbols in named.items()
        }
