"""Takes the words of a vocabulary, and their number, out of a computation."""

from __future__ import annotations

from tfacts.facts.computations.effects import has_trait
from tfacts.facts.computations.terms import Budget, Roots, Slot, Term, literal, reach, resolve
from tfacts.ir.dense import STRING_TYPE, as_dense
from tfacts.ir.graph_nodes import name_of
from tfacts.ir.structure import kind_of

_REPEATING = ("tf.BroadcastTo", "tf.ExpandDims", "tf.Tile")


def leave_out_vocabularies(roots: Roots, budget: Budget) -> None:
    for term in list(reach(roots.all(), budget, through_ops=True)):
        if term.op and has_trait(term.op, "imports-table"):
            columns = [_source(operand, budget) for operand in term.operands[1:3]]
            if [each for each in columns if _leave_out(each, "entries")]:
                for counter in (each for each in columns if each.op and kind_of(each.op.name) == "tf.Range"):
                    counter.operands = [*counter.operands[:1], literal("one for each entry"), *counter.operands[2:]]
        elif term.op and has_trait(term.op, "gathers") and term.operands:
            _leave_out_labels(term.operands[0], budget)
    for _, output in roots.outputs:
        _leave_out_labels(output, budget)


def _leave_out_labels(term: Term, budget: Budget) -> None:
    """A vector of strings is a list of labels, even if it has further axes of size 1, or is repeated for each row."""
    term = resolve(term, budget)[0]
    for _ in _REPEATING:
        if term.op and kind_of(term.op.name) in _REPEATING and term.operands:
            term = resolve(term.operands[0], budget)[0]
    constant = as_dense(term.op.attributes.get("value")) if term.op else None
    axes = [size != 1 for size in constant.shape] if constant and constant.type == STRING_TYPE else []
    if constant and sum(axes) == 1 and all(constant.shape) and _leave_out(term, "labels"):
        term.label = f"labels along {axes}"


def _source(term: Term, budget: Budget) -> Term:
    term, _ = resolve(term, budget)
    is_cast = term.op and has_trait(term.op, "casts") and term.operands
    return resolve(term.operands[0], budget)[0] if is_cast else term


def _leave_out(term: Term, role: str) -> bool:
    """Make a slot of the term if it is a constant."""
    constant = as_dense(term.op.attributes.get("value")) if term.op and term.is_literal else None
    if term.op and constant:
        term.label, term.slot = "vocabulary", Slot(role, name_of(term.op), term.op.results[0], constant.type)
    return constant is not None
