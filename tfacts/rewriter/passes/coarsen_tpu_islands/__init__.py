"""The pass `tf-executor-tpu-v1-island-coarsening`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

from tfacts.datalog.analysis import Analysis
from tfacts.ir.core import Block, Operation, Value, build, types_of
from tfacts.ir.types import EXECUTOR_CONTROL
from tfacts.rewriter.base import Pass, Plan, run_phase
from tfacts.rewriter.edits import drop_operands, indices_by_op, insert_before
from tfacts.rewriter.passes.coarsen_tpu_islands.order import IslandOrder, Merge
from tfacts.support.diagnostics import Diagnostic, RewriteRefused

_INCONSISTENT = "Collect special Tpu ops failed: Graph contains op with inconsistent cluster info"
_CYCLE = "Merging island failed: the TPU cluster likely contains a cycle with non-TPU operations or has unsupported ops"


@dataclass(frozen=True)
class CoarsenTpuIslands(Pass):
    """Merge the islands of each TPU cluster, and the replication ops at its edges, into one island."""

    name = "tf-executor-tpu-v1-island-coarsening"
    decisions = ("cluster_member", "escapes_cluster", "skips_coarsening", "inconsistent_cluster", "cluster_cycle")
    refusals = "coarsening_finding"

    def plan(self, analysis: Analysis) -> Plan:
        if analysis["refused_graph"]:
            raise RewriteRefused.of(_refusals(analysis))
        for user, index, inner in analysis["use_inside_merge"]:
            yield partial(user.set_operand, index, inner)
        for user, indices in indices_by_op(analysis["control_inside_merge"]).items():
            yield partial(drop_operands, user, indices)
        yield partial(_merge_clusters, IslandOrder(analysis), {value for value, _ in analysis["escapes_cluster"]})
        for function in analysis.members("under_partitioned_call"):
            yield partial(function.set_attributes, {"_skip_island_outlining": "true"})
        if analysis["may_erase_identities"]:
            yield lambda: run_phase(_erase_identities, analysis.again())


def _erase_identities(analysis: Analysis) -> Plan:
    return [partial(_bypass, identity) for identity in analysis.members("erasable_identity")]


def _bypass(identity: Operation) -> None:
    identity.results[0].forward_to(identity.operands[0])
    identity.erase()


def _merge_clusters(order: IslandOrder, escaping: Collection[Value]) -> None:
    islands = [(_build_island(merge, escaping), merge) for merge in order.arrange()]
    # Two control inputs from another cluster become the same once it is merged, so these are set last.
    for island, merge in islands:
        island.set_operands(_control_inputs(merge))
        for member in merge.members:
            member.erase()


def _build_island(merge: Merge, escaping: Collection[Value]) -> Operation:
    """An island in front of the leader, which takes over the members' ops and users."""
    body = Block()
    outputs: dict[Value, Value] = {}
    for member in merge.members:
        op, _ = member.body
        op.detach()
        body.append(op)
        outputs.update(pair for pair in zip(op.results, member.results, strict=False) if pair[0] in escaping)
    body.append(build("tf_executor.yield", merge.leader.location, outputs))
    island = build("tf_executor.island", merge.leader.location, (), [*types_of(outputs), EXECUTOR_CONTROL])
    island.add_region([body])
    insert_before(merge.leader, island)
    for old, new in zip(outputs.values(), island.results, strict=False):
        old.forward_to(new)
    for member in merge.members:
        member.results[-1].forward_to(island.results[-1])
    return island


def _control_inputs(merge: Merge) -> list[Value]:
    """The leader's control inputs, repeats included, followed by those that only other members have."""
    own = set(merge.leader.operands)
    others = dict.fromkeys(control for member in merge.members for control in member.operands if control not in own)
    return [*merge.leader.operands, *others]


def _refusals(analysis: Analysis) -> list[Diagnostic]:
    conflicts: dict[Operation, list[Diagnostic]] = {}
    for graph, glue, op, cluster, other, other_cluster in analysis["inconsistent_cluster"]:
        if graph not in conflicts:
            conflicts[graph] = [
                _note(glue, "joins two clusters"),
                _note(op, f"ties it to cluster '{cluster}'"),
                _note(other, f"ties it to cluster '{other_cluster}'"),
            ]
    membership = {op: f"of cluster '{cluster}' " for op, cluster, _ in analysis["cluster_member"]}
    cycles = defaultdict(list)
    for graph, _, op, earlier in analysis["cluster_cycle"]:
        awaited = f"'{earlier.name}' {membership.get(earlier, '')}at {earlier.location}"
        cycles[graph].append(_note(op, f"{membership.get(op, '')}waits for {awaited}"))
    diagnostics = []
    for graph in analysis.members("refused_graph"):
        message, notes = (_INCONSISTENT, conflicts[graph]) if graph in conflicts else (_CYCLE, cycles[graph])
        diagnostics += [Diagnostic(str(graph.location), "error", message), *notes]
    return diagnostics


def _note(op: Operation, text: str) -> Diagnostic:
    return Diagnostic(str(op.location), "note", f"'{op.name}' {text}")
