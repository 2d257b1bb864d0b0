"""Groups relations that depend on each other, in the order in which they can be computed."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from tfacts.datalog.engine.syntax import Aggregation, Atom, Rule, nested_literals
from tfacts.support.diagnostics import InputError
from tfacts.support.graphs import post_order


def dependencies(rules: Iterable[Rule]) -> list[str]:
    atoms = (literal for rule in rules for literal in nested_literals(rule.body) if isinstance(literal, Atom))
    return list(dict.fromkeys(atom.relation for atom in atoms))


def stratify(needs: Mapping[str, Sequence[str]]) -> list[tuple[str, ...]]:
    """The strongly connected components, by Kosaraju's algorithm; each comes after those that it needs."""
    needed_by: dict[str, list[str]] = {name: [] for name in needs}
    for name, needed in needs.items():
        for other in needed:
            needed_by[other].append(name)
    seen: set[str] = set()
    finished = [node for name in needs for node in post_order(needed_by, name, seen)]
    seen = set()
    return [stratum for name in reversed(finished) if (stratum := tuple(post_order(needs, name, seen)))]


def check_stratified(rule: Rule, stratum: Sequence[str], needs: Mapping[str, Sequence[str]]) -> None:
    for literal in rule.body:
        if isinstance(literal, Aggregation) or (isinstance(literal, Atom) and literal.negated):
            for atom in nested_literals([literal]):
                if isinstance(atom, Atom) and atom.relation in stratum:
                    cycle = " -> ".join([rule.head.relation, *_path(needs, atom.relation, rule.head.relation)])
                    through = "an aggregate" if isinstance(literal, Aggregation) else "negation"
                    raise InputError(atom.at, f"'{rule.head.relation}' depends on itself through {through}: {cycle}")


def _path(edges: Mapping[str, Sequence[str]], start: str, end: str) -> list[str]:
    paths = {start: [start]}
    queue = [start]
    for node in queue:
        for following in edges[node]:
            if following not in paths:
                paths[following] = [*paths[node], following]
                queue.append(following)
    return paths[end]
