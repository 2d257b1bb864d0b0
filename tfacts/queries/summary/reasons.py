"""Short phrases for why a signature is not stateless, not deterministic or not safe to batch."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property
from typing import Any

from tfacts.datalog.analysis import Analysis
from tfacts.ir.core import Operation
from tfacts.ir.entry_points import ENTRY_POINT
from tfacts.ir.structure import kind_of, short_kind
from tfacts.ops import traits

_CHANCE = {"clock": "reads the clock at {op}"}
_OPEN = {
    "python": "calls Python at {op}",
    "shuffles": "may shuffle at {op}",
    "reads-path": "reads a file at {op}",
    "clock": "depends on the time at {op}",
    "random": "draws random numbers at {op}, which may reach an output",
}
# By the causes of `batching_error` and `batching_doubt`.
_UNSAFE = {
    "no-input": "has no input to merge",
    "scalar-input": "takes the scalar {keys}",
    "fixed-input": "fixes the first dimension of {keys}",
    "uncallable": "a server cannot call it; see `tfacts check`",
    "one-size": "{op} works on one batch size only",
    "scalar-output": "returns a scalar from {op}",
    "output-rows": "returns a tensor from {op} whose first dimension is not the batch",
    "output-width": "returns a tensor from {op} that widens with the batch",
    "squeezed-output": "drops the batch dimension of a single row at {op}",
    "filtered-output": "returns only some rows, from {op}",
    "size": "computes with the batch size at {op}",
    "position": "depends on a row's position at {op}",
}
_UNPROVEN = {
    "no-signature": "the graph has no signatures",
    "padding": "the server pads its requests",
    "random": "draws random numbers for a whole batch at {op}",
    "state": "reads state that it writes, at {op}",
    "side-effect": "runs {op} once for a whole batch",
    "side-size": "checks the batch size at {op}",
    "longest": "pads each row to the longest of the batch at {op}",
}


class Reasons:
    """A relation is read only if some signature needs its phrase."""

    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._grouped = cache(analysis.grouped)

    def _rows(self, relation: str, entry: Operation) -> Sequence[tuple[Any, ...]]:
        return self._grouped(relation).get(entry, ())

    @cached_property
    def _labels(self) -> dict[str, str]:
        return dict(self._analysis["resource_label"])

    @cached_property
    def _whole_graphs(self) -> set[Operation]:
        return set(self._analysis.members("whole_graph"))

    def stateless(self, entry: Operation) -> str:
        if not (changes := self._rows("changes_state", entry)):
            return self._open(entry, "state")
        op, what = changes[0]
        if what not in self._labels:
            return f"changes {what} at {short_kind(op.name)}"
        written = first_of(f"'{self._labels[each]}'" for _, each in changes if each in self._labels)
        return f"writes {written} at {short_kind(op.name)}"

    def deterministic(self, entry: Operation) -> str:
        if not (causes := self._rows("varies_by_chance", entry)):
            return self._open(entry, "chance")
        return _by_trait(causes[0][0], _CHANCE, "draws random numbers at {op}")

    def _open(self, entry: Operation, aspect: str) -> str:
        op = next(op for op, each in self._rows("unknown_behaviour", entry) if each == aspect)
        if op.name == ENTRY_POINT:
            return "names a tensor that the graph lacks"
        if entry in self._whole_graphs:
            return f"a client may run any node, such as {short_kind(op.name)}"
        return _by_trait(op, _OPEN, "runs {op}, which is not understood")

    def batching(self, entry: Operation) -> str:
        if errors := self._rows("batching_error", entry):
            op, _, cause = errors[0]
            keys = first_of(f"'{key}'" for each, key, _ in self._rows("unmergeable", entry) if each == cause)
            return _UNSAFE.get(cause, "mixes the rows of a batch at {op}").format(op=short_kind(op.name), keys=keys)
        op, cause = self._rows("batching_doubt", entry)[0]
        return _UNPROVEN.get(cause, "{op} is not known to keep rows apart").format(op=short_kind(op.name))


def _by_trait(op: Operation, phrases: Mapping[str, str], default: str) -> str:
    found = (phrases[trait] for trait in traits().get(kind_of(op.name), ()) if trait in phrases)
    return next(found, default).format(op=short_kind(op.name))


def first_of(phrases: Iterable[str]) -> str:
    """The first phrase, and how many others there are."""
    first, *others = dict.fromkeys(phrases) or [""]
    return f"{first} (and {len(others):,} more)" if others else first
