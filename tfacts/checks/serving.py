"""Reads an analysis into the parts of a report: serving findings, blind spots, resources and calls."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from tfacts.checks.findings import Call, EntryPointUse, Finding, ResourceUse, Step
from tfacts.checks.messages import Evidence, describe, evidence_of, listing, make_finding, site_of
from tfacts.datalog.analysis import Analysis
from tfacts.ir.core import Operation
from tfacts.ir.entry_points import ENTRY_POINT, EntryPoint
from tfacts.ir.functions import enclosing_function, symbol_name
from tfacts.ir.structure import FUNCTIONS


class ServingView:
    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._module = analysis.module
        self._calls = analysis.grouped("active_call")
        self._searches: dict[tuple[Operation, frozenset[Operation]], dict[Operation | None, Operation]] = {}
        self._entries: dict[Operation, tuple[str, str]] = {}
        for entry, name, phase in analysis["entry_point"]:
            self._entries.setdefault(entry, (name if phase == "request" else _load_step_name(entry, name), phase))
        # Many signatures are followed as a pool, for which their graph stands; see rules/core/pools.dl.
        self._pool_of: dict[Operation, Operation] = dict(analysis["pooled"])

    def entry_names(self, wanted_phase: str) -> tuple[str, ...]:
        return tuple(name for name, phase in self._entries.values() if phase == wanted_phase)

    def pools(self) -> tuple[tuple[str, str], ...]:
        return tuple((self._name(entry), self._name(pool)) for entry, pool in self._pool_of.items())

    def findings(self, relation: str) -> Iterator[Finding]:
        groups: dict[tuple[str, str, str], list[tuple[Operation, Evidence]]] = {}
        for rule, cause, subject, detail, entry, op in self._analysis[relation]:
            name = self._entries[entry][0] if entry in self._entries else None
            evidence = evidence_of(subject, name, op, self._module)
            groups.setdefault((rule, cause, detail), []).append((entry, evidence))
        pools, load_steps = set(self._pool_of.values()), self.entry_names("load")
        for key, rows in groups.items():
            # The entry is the op itself if nothing runs it, and that may be the graph.
            run = (row for row in rows if row[1].entry is not None or (row[0] in pools and row[0] is not row[1].op))
            entry, first = next(run, (None, rows[0][1]))
            path = self._path(entry, first) if entry is not None else ()
            pooled = [first._replace(entry=name) for name in self._pooled_names.get(key, ())]
            site = site_of(first.op, self._module)
            yield make_finding(*key, [*(each for _, each in rows), *pooled], site, path, load_steps, self._labels)

    @cached_property
    def _labels(self) -> dict[str, str]:
        return dict(self._analysis["relabelled"])

    @cached_property
    def _pooled_names(self) -> dict[tuple[str, str, str], list[str]]:
        """The signatures of a pool that each finding is about."""
        names: dict[tuple[str, str, str], list[str]] = {}
        for rule, cause, detail, entry in self._analysis["pooled_in_finding"] if self._pool_of else ():
            names.setdefault((rule, cause, detail), []).append(self._entries[entry][0])
        return names

    def _name(self, entry: Operation) -> str:
        return self._entries[entry][0] if entry in self._entries else f"any of {len(self._pool_of):,} signatures"

    def _path(self, entry: Operation, evidence: Evidence) -> list[Step]:
        """The steps from an entry point to the op. Calls that lead to the fault itself are preferred."""
        function, followed = enclosing_function(evidence.op), self._pool_of.get(entry, entry)
        goals = (followed, evidence.subject), (followed, evidence.op)
        preferred = frozenset(call for goal in goals for call in self._preferred_calls.get(goal, ()))
        calls = self._calls_to(followed, function, preferred)
        start = followed if calls else entry  # A pool's call may be that of any of its signatures.
        steps = [(self._first_step(start), start)]
        steps += ((f"{describe(call, self._module)} calls @{symbol_name(callee)}", call) for call, callee in calls)
        if evidence.op is not entry:
            steps.append((describe(evidence.op, self._module), evidence.op))
        return [Step(text, site_of(op, self._module)) for text, op in steps]

    def _first_step(self, entry: Operation) -> str:
        if entry not in self._entries:
            return "a request"
        name, phase = self._entries[entry]
        return f"a request for '{name}'" if phase == "request" else f"the {name}, at load time"

    def _calls_to(
        self, entry: Operation, function: Operation | None, preferred: frozenset[Operation]
    ) -> list[tuple[Operation, Operation]]:
        """A shortest chain of calls from the entry point to the function."""
        if (entry, preferred) not in self._searches:
            self._searches[entry, preferred] = self._first_calls(entry, preferred)
        reached_by, chain = self._searches[entry, preferred], []
        while function is not None and function is not entry and function in reached_by:
            chain.append((reached_by[function], function))
            function = enclosing_function(reached_by[function])
        return chain[::-1]

    def _first_calls(self, entry: Operation, preferred: frozenset[Operation]) -> dict[Operation | None, Operation]:
        """The call by which a breadth-first search comes to each function."""
        made_in: dict[Operation | None, list[tuple[Operation, Operation]]] = {}
        for call, callee in sorted(self._calls.get(entry, ()), key=lambda row: row[0] not in preferred):
            made_in.setdefault(enclosing_function(call), []).append((call, callee))
        start = entry if entry.name in FUNCTIONS else None
        reached_by: dict[Operation | None, Operation] = {start: entry}
        queue = [start]
        for caller in queue:
            for call, callee in made_in.get(caller, ()):
                if reached_by.setdefault(callee, call) is call:
                    queue.append(callee)
        return reached_by

    @cached_property
    def _preferred_calls(self) -> dict[tuple[Operation, str | Operation], list[Operation]]:
        calls: dict[tuple[Operation, str | Operation], list[Operation]] = {}
        for entry, call, goal in (*self._analysis["call_carries"], *self._analysis["call_towards"]):
            calls.setdefault((entry, goal), []).append(call)
        return calls

    def blind_spots(self) -> Iterator[Step]:
        """A line for each text, at the first of its places."""
        places: dict[str, dict[Operation, None]] = {}
        names: dict[str, dict[str, None]] = {}
        for op, text, name in self._analysis["named_blind_spot"]:
            places.setdefault(text, {})[op] = None
            names.setdefault(text, {})[name] = None
        for op, text in self._analysis["blind_spot"]:
            places.setdefault(text, {})[op] = None
        for text, ops in places.items():
            line = f"{text} {listing(list(names[text]))}" if text in names else text
            line += f" ({len(ops):,} places)" if len(ops) > 1 else ""
            yield Step(line, site_of(next(iter(ops)), self._module))

    def resources(self) -> Iterator[ResourceUse]:
        used = self._analysis.grouped("resource_use")
        for resource, kind in self._analysis["resource"]:
            rows = dict.fromkeys(used.get(resource, ()))
            entries = dict.fromkeys(entry for entry, _ in rows)
            uses = (
                EntryPointUse(self._name(each), (each, "read") in rows, (each, "write") in rows) for each in entries
            )
            yield ResourceUse(resource, self._labels.get(resource, resource), kind, tuple(uses))

    def calls(self) -> tuple[Call, ...]:
        def name(function: Operation | None, entry: Operation) -> str:
            return self._name(entry) if function is None or function is entry else f"@{symbol_name(function)}"

        rows = ((entry, *row) for entry, rows in self._calls.items() for row in rows)
        return tuple(
            dict.fromkeys(Call(name(enclosing_function(op), entry), name(callee, entry)) for entry, op, callee in rows)
        )


def _load_step_name(entry: Operation, name: str) -> str:
    return f"{EntryPoint.of(entry).role} op" if entry.name == ENTRY_POINT else f"initializer {name}"
