"""Where a model's bytes are: by kind, and for its variables by name scope."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from tfacts.queries.summary import Summary
from tfacts.queries.summary.parts import Variable

_WEIGHTS = {
    "reads": ("served", "Served weights"),
    "writes": ("written", "State that requests write"),
    "training": ("training", "Training-only weights"),
    "unused": ("unused", "Unused variables"),
}
_DEEPEST = 12  # Scopes below this are not told apart, which bounds the recursion.
_MOST_UNGROUPED = 16


class Share(NamedTuple):
    label: str
    name: str  # with the scopes around it
    bytes: int
    style: str  # a class of the page
    variables: int = 0
    parts: Sequence[Share] = ()  # the largest first


def by_kind(summary: Summary) -> list[Share]:
    """The weights count by their types and shapes, so they are there even if the checkpoint is not."""
    sizes, weights = summary.sizes, by_scope(summary.variables)
    files = [
        ("rest", "Rest of the checkpoint", sizes.checkpoint - sum(each.bytes for each in weights)),
        ("constants", "Constants", sizes.constants),
        ("assets", "Assets", sizes.assets),
        ("graph", "Graph", sizes.graph - sizes.constants),
        ("other", "Other files", sizes.other),
    ]
    return [*weights, *(Share(label, label, size, style) for style, label, size in files if size > 0)]


def by_scope(variables: Sequence[Variable]) -> list[Share]:
    """A tree of scopes for each use."""
    trees = []
    for use, (style, label) in _WEIGHTS.items():
        leaves = [
            Share(each.name, each.name, each.bytes, style, 1) for each in variables if each.use == use and each.bytes
        ]
        if leaves:
            trees.append(merged(label, label, _scopes(leaves, "", 0)))
    return trees


def merged(label: str, name: str, parts: Sequence[Share]) -> Share:
    size, variables = sum(each.bytes for each in parts), sum(each.variables for each in parts)
    return Share(label, name, size, parts[0].style, variables, largest_first(parts))


def largest_first(shares: Sequence[Share]) -> list[Share]:
    return sorted(shares, key=lambda share: -share.bytes)


def _scopes(leaves: Sequence[Share], prefix: str, depth: int) -> list[Share]:
    """The names of the leaves start with `prefix`. A scope with one member is joined to it."""
    groups: dict[str, list[Share]] = defaultdict(list)
    for leaf in leaves:
        groups["".join(leaf.name[len(prefix) :].partition("/")[:2])].append(leaf)
    shares = []
    for scope, members in groups.items():
        is_last = len(members) == 1 or depth == _DEEPEST or not scope.endswith("/")
        if is_last:
            shares += [each._replace(label=each.name[len(prefix) :]) for each in members]
        elif len(parts := _scopes(members, prefix + scope, depth + 1)) == 1:
            shares.append(parts[0]._replace(label=scope + parts[0].label))
        else:
            shares.append(merged(scope, prefix + scope, parts))
    return _by_first_word(shares, prefix) if len(shares) > _MOST_UNGROUPED else shares


def _by_first_word(shares: Sequence[Share], prefix: str) -> list[Share]:
    """Keras names layers like `block1_conv` and `block1_bn` where it could have used scopes."""
    groups: dict[str, list[Share]] = defaultdict(list)
    for share in shares:
        groups[share.label.partition("_")[0]].append(share)
    if len(groups) == 1:
        return list(shares)
    return [parts[0] if len(parts) == 1 else _word_group(word, prefix, parts) for word, parts in groups.items()]


def _word_group(word: str, prefix: str, parts: Sequence[Share]) -> Share:
    shortened = [part._replace(label=part.label.removeprefix(f"{word}_")) for part in parts]
    return merged(f"{word}_*", f"{prefix}{word}_*", shortened)
