"""Gives each version of a function, as the rules find them, a function of its own."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from tfacts.datalog.analysis import Analysis
from tfacts.ir.calls import calls
from tfacts.ir.core import Operation
from tfacts.ir.symbols import Symbols
from tfacts.rewriter.specialization import CallSite, Specializer, Version, repoint
from tfacts.support.diagnostics import RewriteRefused


class _Context(NamedTuple):
    """A function, and the containers that it is given."""

    function: Operation
    signature: str


class Versions:
    """Reads the relations, or refuses, when it is constructed, and edits in `separate`."""

    def __init__(self, analysis: Analysis) -> None:
        self._symbols = Symbols()
        self._followed = {
            (op, signature, callee, role): _Context(callee, inner)
            for op, signature, callee, role, inner in analysis["buffer_follows"]
        }
        self._callers = {(op, signature) for op, signature, _, _ in self._followed}
        self._starts = [_Context(start, "") for start in analysis.members("buffer_start")]
        self._widened = set(analysis["buffer_widened"])
        self._copied = {function for function, _ in analysis["buffer_copied"]}
        self._finished: dict[_Context, None] = {}
        self._versions: dict[_Context, Version] = {}
        steps = list(self._depth_first())
        self._started = dict.fromkeys(context for context, _ in steps)
        _refuse_first(steps, analysis, "buffer_error")
        _refuse_first(steps, analysis, "buffer_obstacle")

    def reserve(self, suffix: str, callees_first: bool) -> bool:
        """Name each version, and say whether any is a copy."""
        # The first context of a function gets the function itself, unless the rules say that it must stay as it is.
        taken, specializer = set(self._copied), Specializer(suffix)
        for context in self._started:
            is_copy = context in self._widened and context.function in taken
            self._versions[context] = specializer.reserve(context.function, is_copy)
            taken.add(context.function)
        if callees_first:
            self._versions = {context: self._versions[context] for context in self._finished}
        return any(version.is_copy for version in self._versions.values())

    def functions(self) -> list[Operation]:
        """Those that are decomposed, each after its callees. Each must have one version by now."""
        signatures = {context.function: context.signature for context in self._finished}
        for function, signature in self._finished:
            if signatures[function] != signature:
                message = f"is given both {signature or 'no container'} and {signatures[function] or 'no container'}"
                raise RewriteRefused(function.location, f"'{function.name}' op {message}")
        return list(signatures)

    def separate(self) -> None:
        """Make the copies, and point each call at the version that it needs."""
        functions = {context: version.create() for context, version in self._versions.items()}
        repoint(
            {
                site._replace(op=copy): self._versions[callee].name
                for (original, signature), function in functions.items()
                for op, copy in zip(original.walk(), function.walk(), strict=True)
                if (op, signature) in self._callers
                for site, callee in self._callees(op, signature).items()
            }
        )

    def _depth_first(self) -> Iterator[tuple[_Context, Operation]]:
        """Visit the ops in TensorFlow's order, which decides the first error and the order of the copies."""
        seen: set[_Context] = set()

        def steps(contexts: Iterable[_Context]) -> Iterator[tuple[_Context, Operation]]:
            for context in contexts:
                if context not in seen:
                    seen.add(context)
                    yield from ((context, op) for op in context.function.walk())
                    self._finished[context] = None

        pending = [steps(self._starts)]
        while pending:
            for context, op in pending[-1]:
                yield context, op
                if (op, context.signature) in self._callers:
                    pending.append(steps(self._callees(op, context.signature).values()))
                    break
            else:
                pending.pop()

    def _callees(self, op: Operation, signature: str) -> dict[CallSite, _Context]:
        """A loop's body comes before its condition."""
        body_first = sorted(calls(op, self._symbols), key=lambda call: call.role == "condition")
        return {
            CallSite(op, attribute, position): self._followed[op, signature, call.callee, call.role]
            for attribute, group in groupby(body_first, key=lambda call: call.attribute)
            for position, call in enumerate(group)
        }


def _refuse_first(steps: Iterable[tuple[_Context, Operation]], analysis: Analysis, relation: str) -> None:
    refusals = {(op, signature): rest for op, signature, *rest in reversed(analysis[relation])}
    for context, op in steps if refusals else ():
        if refusal := refusals.get((op, context.signature)):
            message, cause, note = refusal
            prefix = "" if message in analysis.grouped("list_fixed_message") else f"'{op.name}' op "
            raise RewriteRefused(op.location, prefix + message, [(cause.location, note)])
