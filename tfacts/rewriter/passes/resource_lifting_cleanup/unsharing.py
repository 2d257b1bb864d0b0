"""Gives each narrowed branch or loop functions of its own, with the signature that it now needs."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from tfacts.datalog.analysis import Analysis
from tfacts.ir.attributes import as_array, format_array, format_symbol, symbol_paths
from tfacts.ir.core import Operation
from tfacts.ir.symbols import Symbols
from tfacts.rewriter.copies import CopyNames, copy_function
from tfacts.rewriter.passes.resource_lifting_cleanup.narrowing import narrow_function

_ATTRIBUTES = {"tf.If": ("then_branch", "else_branch"), "tf.While": ("cond", "body")}


class _Branch(NamedTuple):
    op: Operation
    number: int
    function: Operation


class Unsharing:
    """Takes its decisions when it is made, and edits in `apply`."""

    def __init__(self, analysis: Analysis, order: Iterable[Operation]) -> None:
        by_op: dict[Operation, list[_Branch]] = {}
        for row in analysis["narrowed_function"]:
            by_op.setdefault(row[0], []).append(_Branch(*row))
        self._branches = [branch for op in order for branch in _in_copying_order(by_op.get(op, []))]
        shared = {(op, function) for op, function, _ in analysis["function_to_unshare"]}
        always = {(op, function) for op, function, _ in analysis["needs_own_copy"]}
        last = {branch.function: branch for branch in self._branches}
        self._copied = [
            branch
            for branch in self._branches
            if (use := (branch.op, branch.function)) in shared and (use in always or branch != last[branch.function])
        ]

    def apply(
        self, arguments: Mapping[Operation, Collection[int]], results: Mapping[Operation, Collection[int]]
    ) -> None:
        free = CopyNames("_lifted", Symbols())
        names = {branch: free.next(branch.function) for branch in self._copied}
        # Repoint before copying: a recursive function holds the very op that needs the copy.
        _repoint(names)
        copies = {branch: copy_function(branch.function, name) for branch, name in names.items()}
        for branch in self._branches:
            op, in_loop = branch.op, branch.op.name == "tf.While"
            returned = () if in_loop and branch.number == 0 else results.get(op, ())
            narrow_function(copies.get(branch, branch.function), arguments.get(op, ()), returned)


def _in_copying_order(branches: list[_Branch]) -> list[_Branch]:
    """If both branches of a `tf.If` are one function, TensorFlow gives the first copy to `else_branch`."""
    is_twin = branches and branches[0].op.name == "tf.If" and branches[0].function is branches[1].function
    return branches[::-1] if is_twin else branches


def _repoint(names: Mapping[_Branch, str]) -> None:
    cases: dict[Operation, list[str]] = {}
    for (op, number, _), name in names.items():
        if op.name in _ATTRIBUTES:
            attribute = _ATTRIBUTES[op.name][number]
            op.set_attributes({attribute: _renamed(op.attributes[attribute], name)})
        else:
            if op not in cases:
                cases[op] = as_array(op.attributes["branches"])
            cases[op][number] = _renamed(cases[op][number], name)
    for op, references in cases.items():
        op.set_attributes({"branches": format_array(references)})


def _renamed(reference: str, name: str) -> str:
    return "::".join(map(format_symbol, (*symbol_paths(reference)[0][:-1], name)))
