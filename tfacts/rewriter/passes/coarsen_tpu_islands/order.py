"""Where a graph's nodes stand once clusters are merged: as TensorFlow leaves them, merging one at a time."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from heapq import heappop, heappush
from typing import NamedTuple, TypeAlias

from tfacts.datalog.analysis import Analysis
from tfacts.ir.core import Block, Operation
from tfacts.rewriter.edits import insert_after

Edges: TypeAlias = Mapping[Operation, Sequence[Operation]]

_RANK_GAP = 1 << 32
_VISITS_PER_EDGE = 32  # a merge visits an edge once at most, so this many clusters never spend the budget


class Merge(NamedTuple):
    """`leader` stands where the merged island goes. The other `members` are out of the block."""

    leader: Operation
    members: list[Operation]


def _grouped(pairs: Iterable[Sequence[Operation]]) -> Edges:
    groups: defaultdict[Operation, list[Operation]] = defaultdict(list)
    for key, op in pairs:
        groups[key].append(op)
    return groups


class IslandOrder:
    """TensorFlow sorts the nodes that a cluster spans. The same order results from moving the cluster, with the nodes
    that depend on it, just below the last node that it waits for. That visits only the nodes that move.

    Many clusters may each move the same nodes again. To stay linear, the moving stops once a budget is spent: the
    remaining clusters are merged where they stand, and the block is sorted once.
    """

    def __init__(self, analysis: Analysis) -> None:
        merges_into, waits_for = analysis["merges_into"], analysis["node_waits_for"]
        leaders = set(analysis.members("may_lead_merge"))
        clusters = _grouped((root, island) for island, root in merges_into)
        self._cluster_of = {island: clusters[root] for island, root in merges_into if island in leaders}
        self._earlier = _grouped(waits_for)
        self._later = dict(_grouped((earlier, node) for node, earlier in waits_for))
        self._leader_of: dict[Operation, Operation] = {}
        self._rank: dict[Operation, int] = {}  # rises along each block
        self._budget = 0

    def arrange(self) -> list[Merge]:
        blocks = dict.fromkeys(island.block for island in self._cluster_of if island.block)
        return [merge for block in blocks for merge in self._arrange_block(block)]

    def _arrange_block(self, block: Block) -> Iterator[Merge]:
        self._rank.update((node, position * _RANK_GAP) for position, node in enumerate(block))
        self._budget = _VISITS_PER_EDGE * sum(len(self._earlier[node]) for node in block)
        node = block.first
        while node:
            if node in self._cluster_of and node not in self._leader_of:
                merge = Merge(node, sorted(self._cluster_of[node], key=self._rank.__getitem__))
                yield merge
                node = self._gather(merge)
            else:
                node = node.next
        if self._budget < 0:
            self._sort(block)

    def _gather(self, merge: Merge) -> Operation | None:
        """Returns the node that now follows the place where the leader stood."""
        leader, members = merge
        self._leader_of.update(dict.fromkeys(members, leader))
        self._later[leader] = [node for member in members for node in self._later.get(member, ())]
        anchor, delayed = leader, []
        if self._budget >= 0:
            awaited = [self._leader_of.get(node, node) for member in members for node in self._earlier[member]]
            anchor = max([leader, *awaited], key=self._rank.__getitem__)
            delayed = self._dependents_above(leader, anchor)
        for node in (*members, *delayed):
            if node is not leader:
                node.detach()
        following = leader.next
        if anchor is not leader:
            leader.detach()
            self._place_after(anchor, leader)
        for previous, node in zip([leader, *delayed], delayed, strict=False):
            self._place_after(previous, node)
        return following

    def _dependents(self, node: Operation) -> list[Operation]:
        leaders = (self._leader_of.get(later, later) for later in self._later.get(node, ()))
        return [leader for leader in leaders if leader is not node]

    def _dependents_above(self, leader: Operation, anchor: Operation) -> list[Operation]:
        found, waiting = {leader}, [leader]
        while waiting:
            for node in self._dependents(waiting.pop()):
                self._budget -= 1
                if node not in found and self._rank[node] < self._rank[anchor]:
                    found.add(node)
                    waiting.append(node)
        return sorted(found - {leader}, key=self._rank.__getitem__)

    def _place_after(self, anchor: Operation, node: Operation) -> None:
        """Where ranks are crowded, spread out the next few. That is logarithmic, amortised (Dietz and Sleator)."""
        insert_after(anchor, node)
        base, crowd, limit = self._rank[anchor], [node], node.next
        while limit and self._rank[limit] - base <= (len(crowd) + 1) ** 2:
            crowd.append(limit)
            limit = limit.next
        gap = (self._rank[limit] - base) // (len(crowd) + 1) if limit else _RANK_GAP
        self._rank.update((each, base + gap * number) for number, each in enumerate(crowd, 1))

    def _sort(self, block: Block) -> None:
        """Sort topologically, always taking the earliest node that is ready."""
        unmet = Counter(later for node in block for later in self._dependents(node))
        ready = [(self._rank[node], node) for node in block if not unmet[node]]
        while ready:
            _, node = heappop(ready)
            node.detach()
            block.append(node)
            for later in self._dependents(node):
                unmet[later] -= 1
                if not unmet[later]:
                    heappush(ready, (self._rank[later], later))
