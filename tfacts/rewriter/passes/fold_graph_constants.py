"""The pass `fold-constants`."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, partial
from typing import TYPE_CHECKING

from tfacts.datalog.analysis import Analysis
from tfacts.ir.core import Module, Operation, Value
from tfacts.ir.graph_nodes import build_constant, name_of
from tfacts.rewriter.base import Pass, Plan
from tfacts.rewriter.edits import insert_before
from tfacts.rewriter.node_edits import entered_graph, erase_nodes_anywhere, namer_for
from tfacts.support.units import counted

if TYPE_CHECKING:
    from tfacts.inference.terms import Term


@dataclass(frozen=True)
class FoldGraphConstants(Pass):
    """Replace the work on constants in a graph and its functions with its results, and keep one of equal constants."""

    name = "fold-constants"
    decisions = ("folded_result", "erased_work", "unfolded_work")
    has_graph_form = True

    def plan(self, analysis: Analysis) -> Plan:
        from tfacts.facts.terms import terms_of  # loads NumPy

        entered_graph(analysis, self.name)
        terms = analysis.computed(terms_of).of
        holders = {term: op.results[0] for term, op in analysis["term_holder"]}
        yield partial(
            _forward, analysis.module, [(value, terms[value]) for value, _ in analysis["folded_result"]], holders
        )
        yield partial(erase_nodes_anywhere, analysis.members("erased_work"))

    def summarize(self, analysis: Analysis) -> str:
        erased = analysis.members("erased_work")
        folded, left = sum(op.name != "tfg.Const" for op in erased), len(analysis.numbered("unfolded_work"))
        return f"folded {counted(folded, 'op')}" + (f", and left {left:,} (see --explain)" if left else "")


def _forward(module: Module, folded: Iterable[tuple[Value, Term]], holders: dict[int, Value]) -> None:
    from tfacts.formats.arrays import add_array
    from tfacts.inference.terms import Stored

    namer_of = cache(namer_for)
    for value, term in folded:
        if term.number not in holders:
            op = value.owner
            assert isinstance(op, Operation) and not isinstance(term.source, str | Stored)
            name = namer_of(op.block).new_name(f"{name_of(op)}/folded")
            constant = build_constant(name, op.location, add_array(module, term.source))
            constant.set_attributes({"_mlir_device": op.attributes.get("_mlir_device")})
            insert_before(op, constant)
            holders[term.number] = constant.results[0]
        value.forward_to(holders[term.number])
