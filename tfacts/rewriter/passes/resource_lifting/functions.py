"""Makes the functions of a branch, a loop or a call take and give values in place of handles."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from tfacts.datalog.analysis import Analysis
from tfacts.ir.core import Operation, Value, types_of
from tfacts.ir.functions import function_type, symbol_name
from tfacts.ir.types import are_compatible
from tfacts.rewriter.edits import WITHOUT_POSITIONAL, drop_operands, drop_results, indices_by_op
from tfacts.rewriter.passes.resource_lifting.accesses import Accesses
from tfacts.rewriter.passes.resource_lifting.values import (
    ASSIGN,
    READ,
    accessed_value,
    add_operands,
    add_result,
    open_type,
    retype,
    substitute,
    terminator,
)
from tfacts.rewriter.specialization import CallSite, Specializer, change_signature, repoint


class _Use(NamedTuple):
    """An op's use of one function, which may be several of its branches."""

    op: Operation
    function: Operation
    is_condition: bool


class _LiftedCallee(NamedTuple):
    function: Operation
    types: dict[int, str]
    written: Sequence[int]  # the positions of the arguments whose new values it returns, in that order


class FunctionLifting:
    """Reads the relations when it is constructed. `order` has the ops as they will be lifted."""

    def __init__(self, analysis: Analysis, accesses: Accesses, order: Iterable[Operation]) -> None:
        self._accesses = accesses
        self._rebuilt = set(analysis.members("rebuilt_op"))
        self._idle = indices_by_op(analysis["idle_operand"])
        self._lifted = {op: dict(rows) for op, rows in analysis.grouped("lifted_operand").items()}
        self._written = indices_by_op(analysis["written_operand"])
        self._returned = analysis.grouped("forwarded_result")
        self._callees = {op: function for op, _, function in analysis["lifting_callee"]}
        self._lists_positions = set(analysis.members("lists_positions"))
        self._keeps_signature = set(analysis.members("lifted_in_copy"))
        self._uses: dict[Operation, dict[_Use, list[CallSite]]] = {}
        for op, _, function, attribute, position in analysis["rebuilt_function"]:
            sites = self._uses.setdefault(op, {}).setdefault(_Use(op, function, attribute == "cond"), [])
            sites.append(CallSite(op, attribute, position))
        self._last_use = {use.function: use for op in order for use in self._uses.get(op, ())}
        self._branch_copies, self._callee_copies = Specializer("_lifted"), Specializer("_resource_lifted")
        self._lifted_callees: dict[Operation, _LiftedCallee] = {}

    def lift(self, op: Operation) -> None:
        for result, handle in self._returned.get(op, ()):
            retype(result, handle.type, self._accesses.exact_users)
            self._accesses.forward_handle(result, handle)
        if op not in self._rebuilt:
            return
        if op not in self._uses:
            self._lift_call(op)
        elif op.name == "tf.While":
            self._lift_loop(op)
        else:
            self._lift_branches(op)
        if op in self._lists_positions:
            op.set_attributes(WITHOUT_POSITIONAL)

    def _lift_loop(self, op: Operation) -> None:
        idle, written = self._idle.get(op, ()), self._written.get(op, ())
        types = self._value_types(op, [use.function for use in reversed(self._uses[op])], 0)
        condition, body = self._own_functions(op)
        self._take_values(op, condition, types)
        for position, value in self._take_values(op, body, types).items():
            terminator(body).set_operand(position, value)
        results = {index: op.results[index] for index in written}
        for index in types:
            op.results[index].type = types[index]
        self._replace_operands(op, types, 0, results)
        drop_results(op, idle)
        change_signature(condition, idle, infer_results=True)
        change_signature(body, idle, idle, infer_results=True)
        self._retype_results(op, [function_type(body).results, types_of(op.operands)], results)

    def _lift_branches(self, op: Operation) -> None:
        idle, written = {index - 1 for index in self._idle.get(op, ())}, sorted(self._written.get(op, ()))
        types = self._value_types(op, [use.function for use in self._uses[op]], 1)
        branches = self._own_functions(op)
        for branch in branches:
            assigned, arguments = self._take_values(op, branch, types), branch.body.arguments
            add_operands(terminator(branch), [assigned.get(index - 1, arguments[index - 1]) for index in written])
            change_signature(branch, idle, infer_results=True)
        results = {index: add_result(op, types[index - 1]) for index in written}
        self._replace_operands(op, types, 1, results)
        self._retype_results(op, [function_type(branch).results for branch in branches], results)

    def _lift_call(self, op: Operation) -> None:
        callee, handles = self._callees[op], {result.index for result, _ in self._returned.get(op, ())}
        if callee not in self._lifted_callees:
            types = self._value_types(op, [callee], 0)
            copy = self._callee_copies.reserve(callee).create()
            assigned = self._take_values(op, copy, types)
            add_operands(terminator(copy), assigned.values())
            change_signature(copy, self._idle.get(op, ()), handles, infer_results=True)
            self._lifted_callees[callee] = _LiftedCallee(copy, types, list(assigned))
        copy, types, written = self._lifted_callees[callee]
        repoint({CallSite(op, "f"): symbol_name(copy)})
        drop_results(op, handles)
        results = {index: add_result(op, types[index]) for index in written}
        self._replace_operands(op, types, 0, results)
        self._retype_results(op, [function_type(copy).results], {})

    def _own_functions(self, op: Operation) -> list[Operation]:
        """The functions to edit. Of the ops that share a private function, the last keeps it."""
        functions = []
        for use, sites in self._uses[op].items():
            is_copy = use.function in self._keeps_signature or use != self._last_use[use.function]
            version = self._branch_copies.reserve(use.function, is_copy)
            functions.append(version.create())
            if is_copy:
                repoint(dict.fromkeys(sites, version.name))
        return functions

    def _value_types(self, op: Operation, functions: Sequence[Operation], first_input: int) -> dict[int, str]:
        """For the position of each lifted argument, its type in the first function that writes it, or else the last."""
        types = {}
        for index, handle in self._lifted.get(op, {}).items():
            for function in functions:
                accesses = _accesses(function.body.arguments[index - first_input])
                if accesses:
                    type = accessed_value(accesses[-1]).type
                if any(access.name == ASSIGN for access in accesses):
                    break
            types[index - first_input] = open_type(handle, type) if (op, handle) in self._accesses.reshaped else type
        return types

    def _take_values(self, op: Operation, function: Operation, types: Mapping[int, str]) -> dict[int, Value]:
        """Let some arguments replace their reads. Return what is assigned to each, in the order of the assigns."""
        arguments = {function.body.arguments[position] for position in types}
        for argument in arguments:
            argument.type = types[argument.index]
        assigned = {}
        for access in function.body:
            if access.name in (READ, ASSIGN) and (argument := access.operands[0]) in arguments:
                if access.name == READ:
                    substitute(accessed_value(access), argument, self._accesses.exact_users)
                else:
                    assigned[argument.index] = accessed_value(access)
                    access.erase()
        if op in self._lists_positions:
            function.set_attributes({"tf._input_shapes": None})
        return assigned

    def _replace_operands(
        self, op: Operation, types: Mapping[int, str], first_input: int, results: Mapping[int, Value]
    ) -> None:
        for index, handle in self._lifted.get(op, {}).items():
            op.set_operand(index, self._accesses.read_before(op, handle, types[index - first_input]))
            if index in results:
                self._accesses.assign_after(op, op, handle, results[index])
        drop_operands(op, self._idle.get(op, ()))

    def _retype_results(self, op: Operation, sources: Sequence[Sequence[str]], results: Mapping[int, Value]) -> None:
        """Each result takes the type of its first source, unless another source cannot have that type."""
        reshaped = {
            value for index, value in results.items() if (op, self._lifted[op][index]) in self._accesses.reshaped
        }
        for result, first, *others in zip(op.results, *sources, strict=True):
            if result not in reshaped and all(are_compatible(first, other) for other in others):
                retype(result, first, self._accesses.exact_users)


def _accesses(argument: Value) -> list[Operation]:
    return [user for user, _ in argument.uses if user.name in (READ, ASSIGN)]
