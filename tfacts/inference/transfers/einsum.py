"""`Einsum`, and what its equation says of each axis."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from tfacts.inference.node import Conflict, Node, known
from tfacts.inference.sizes import Size
from tfacts.inference.tensors import Shape, Tensor, shape_text
from tfacts.inference.transfers import transfer

_TERM = r"[^\W_]*+(?:\.\.\.[^\W_]*+)?"
_EQUATION = re.compile(rf"({_TERM}(?:,{_TERM})?)->({_TERM})", re.ASCII)

# A letter of the equation. An axis that `...` covers has a negative number, which counts from the last such axis.
Label: TypeAlias = str | int


class EinsumAxes(NamedTuple):
    """A label for each axis. Axes with one label are aligned, and those whose label the result lacks are summed."""

    operands: tuple[tuple[Label, ...], ...]
    result: tuple[Label, ...]


@lru_cache(maxsize=256)
def einsum_axes(equation: str, ranks: tuple[int | None, ...]) -> EinsumAxes | None:
    """None if the equation is malformed or does not fit the ranks, or if an operand with `...` has an unknown rank."""
    if not (match := _EQUATION.fullmatch(equation)) or len(terms := match[1].split(",")) != len(ranks):
        return None
    operands, widest = [], 0
    for term, rank in zip(terms, ranks, strict=True):
        if rank is None and "..." in term:
            return None
        covered = 0 if rank is None else rank - len(term.replace("...", ""))
        if covered < 0 or (covered and "..." not in term):
            return None
        operands.append(_labels(term, covered))
        widest = max(widest, covered)
    result = _labels(match[2], widest)
    is_valid = set(result) <= {label for each in operands for label in each} and ("..." in match[2] or not widest)
    return EinsumAxes(tuple(operands), result) if is_valid else None


def _labels(term: str, covered: int) -> tuple[Label, ...]:
    before, ellipsis, after = term.partition("...")
    return (*before, *range(-covered if ellipsis else 0, 0), *after)


@transfer("Einsum")
def einsum(node: Node) -> Tensor:
    """Unlike the CPU kernel, XLA stretches a size of 1, and sums over a `...` that the result lacks."""
    equation, ranks = node.string("equation"), tuple(each.rank for each in node.operands)
    axes = einsum_axes(equation, ranks)
    if axes is None and None not in ranks and "..." not in equation and _EQUATION.fullmatch(equation):
        raise _misfit(node)
    sizes: dict[Label, Size] = {}
    covered: Shape = ()
    try:
        for index, labels in enumerate(known(axes).operands):
            pairs = list(zip(labels, node.ranked(index, len(labels)), strict=True))
            covered = node.broadcast(covered, tuple(size for label, size in pairs if isinstance(label, int)))
            for label, size in pairs:
                if isinstance(label, str):
                    earlier = sizes.get(label, 1)
                    sizes[label] = size if earlier == 1 else earlier if size == 1 else node.equal(earlier, size)
    except Conflict:
        raise _misfit(node) from None
    return Tensor(tuple(known(covered)[each] if isinstance(each, int) else sizes[each] for each in known(axes).result))


def _misfit(node: Node) -> Conflict:
    shapes = " and ".join(shape_text(each.shape) for each in node.operands)
    return Conflict(f"the equation {node.string('equation')} does not fit {shapes}")
