"""The order in which TensorFlow first meets each op. It settles the names of copies, and the first error."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from tfacts.datalog.analysis import Analysis
from tfacts.ir.core import Operation


class Step(NamedTuple):
    op: Operation
    is_leaving: bool  # its regions and callees are done


def depth_first_steps(analysis: Analysis, followed: str) -> list[Step]:
    """The rows of the relation `followed` are an op, a number that orders its functions, and one of them."""
    callees: dict[Operation, list[Operation]] = {}
    for op, _, function in analysis[followed]:
        callees.setdefault(op, []).append(function)
    roots = set(analysis.members("cleanup_root"))
    walk = _depth_first([analysis.module.root], {})
    return list(_depth_first((op for op, is_leaving in walk if is_leaving and op in roots), callees))


def _depth_first(roots: Iterable[Operation], callees: Mapping[Operation, Sequence[Operation]]) -> Iterator[Step]:
    """Enter and leave each op once. Ops with neither regions nor callees are left out."""
    seen: set[Operation] = set()
    path: list[Operation] = []
    waiting = [iter(roots)]
    while waiting:
        for op in waiting[-1]:
            if (op.regions or op in callees) and op not in seen:
                seen.add(op)
                yield Step(op, is_leaving=False)
                path.append(op)
                waiting.append(chain(*(block for region in op.regions for block in region), callees.get(op, ())))
                break
        else:
            waiting.pop()
            if path:
                yield Step(path.pop(), is_leaving=True)
