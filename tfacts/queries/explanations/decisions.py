"""What each pass decides, for `rewrite --explain`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from tfacts.datalog.analysis import Analysis
from tfacts.datalog.engine.proofs import Goal
from tfacts.datalog.ruleset import Ruleset
from tfacts.ir.core import Module
from tfacts.queries.explanations.narrator import Narrator
from tfacts.rewriter import run_passes
from tfacts.rewriter.base import Pass
from tfacts.support.escaping import printable

DECISIONS = {
    "clear-devices": "cleared_device",
    "hoist-invariants": "stored_value computed_at_load split_call unhoisted_work",
    "initialize-tables": "missing_initializer stays_uninitialized",
    "inline": "outermost_inlinable",
    "prune-unreachable": "unreachable",
    "symbol-dce": "dead_symbol",
    "tf-canonicalize-compile-and-replicate-attributes": "replicated_in compiled_for",
    "tf-executor-graph-pruning": "prunable",
    "tf-executor-to-functional-conversion": "sequential_graph stays_a_graph",
    "tf-executor-tpu-v1-island-coarsening": (
        "cluster_member escapes_cluster skips_coarsening inconsistent_cluster cluster_cycle"
    ),
    "tf-resource-op-lifting-cleanup": (
        "pass_through dead_local_variable tied_result dead_result dead_argument function_to_unshare "
        "untied_result write_in_condition"
    ),
    "tf-stack-ops-decomposition": "stack_element stack_capacity stack_widened stack_copied stack_refusal",
    "tfe-legalize-tfg": "legalizes_to library_call back_edge not_legalizable waits_on_cycle",
    "tfg-complete-nodes": "stripped_default implied_shared_name statelessness untyped_node implied_control_result",
    "tfg-lift-graph-to-func": "graph_entry unentered_graph unfed_placeholder",
    "tfg-order-reference-reads": "stale_read",
    "tfrt-convert-ref-variables": "convertible_variable variable_use_becomes unconverted_variable blocking_user",
    "tfrt-lower-tf-savedmodel": "exported_name blocks_export",
}


def describe_decisions(module: Module, passes: Iterable[Pass], ruleset: Ruleset) -> Iterator[str]:
    """Lines of text. Each pass sees what the ones before it left; one that refuses raises, after its own lines."""
    module = module.clone()
    for each in passes:
        relations = DECISIONS[each.name].split()
        if each.options().get("hoist-invariant-ops") == "true":
            relations += "hoistable", "stays"
        narrator = Narrator(Analysis(module, each.options(), ruleset))
        lines = [printable(line) for relation in relations for line in _rows(relation, narrator)]
        yield f"{each.name}:{'' if lines else ' nothing to decide'}\n"
        yield from (f"  {line}\n" for line in lines)
        run_passes(module, [each], ruleset)


def _rows(name: str, narrator: Narrator) -> Iterator[str]:
    relation = narrator.analysis.ruleset.built_in(name)
    if rows := sorted(narrator.analysis.numbered(name)):
        columns = ", ".join(column.name for column in narrator.declarations[relation].columns)
        yield f"{name}({columns}): {len(rows):,}"
    for row in rows:
        goal = Goal(relation, row)
        yield f"  {narrator.place(goal)}: {narrator.arguments(goal)}"
