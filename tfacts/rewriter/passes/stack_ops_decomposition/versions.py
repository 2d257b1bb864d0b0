"""Gives each version of a function, as the stack rules find them, a function of its own."""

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
    """A function, and the stacks that it is given."""

    function: Operation
    signature: str


class Versions:
    """Reads the relations, or refuses, when it is constructed, and edits in `separate`."""

    def __init__(self, analysis: Analysis) -> None:
        self._symbols = Symbols()
        self._followed = {
            (op, signature, callee, role): _Context(callee, inner)
            for op, signature, callee, role, inner in analysis["stack_follows"]
        }
        self._callers = {(op, signature) for op, signature, _, _ in self._followed}
        self._starts = [_Context(start, "") for start in analysis.members("stack_start")]
        self._refuse_first(analysis, "stack_error")
        self._refuse_first(analysis, "stack_obstacle")
        self._versions: dict[_Context, Version] = {}
        # The first context of a function gets the function itself, unless the rules say that it must stay as it is.
        taken, specializer = {function for function, _ in analysis["stack_copied"]}, Specializer("_stack_decomposed")
        for context, _ in self._depth_first() if analysis.numbered("stack_widened") else ():
            if context not in self._versions:
                function, signature = context
                self._versions[context] = specializer.reserve(function, signature != "" and function in taken)
                taken.add(function)
        self.need_copies = any(version.is_copy for version in self._versions.values())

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

    def _refuse_first(self, analysis: Analysis, relation: str) -> None:
        refusals = {(op, signature): rest for op, signature, *rest in reversed(analysis[relation])}
        for context, op in self._depth_first() if refusals else ():
            if refusal := refusals.get((op, context.signature)):
                message, cause, note, *_ = refusal
                raise RewriteRefused(op.location, f"'{op.name}' op {message}", [(cause.location, note)])
