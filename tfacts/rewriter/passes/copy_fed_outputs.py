"""The pass `copy-fed-outputs`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from tfacts.datalog.analysis import Analysis
from tfacts.ir.core import Operation, Value
from tfacts.ir.entry_points import EntryPoint, describe_as, split_tensor_name
from tfacts.ir.graph_nodes import NodeNamer, build_node, name_of
from tfacts.ir.types import element_type, without_reference
from tfacts.rewriter.base import Pass, Plan


@dataclass(frozen=True)
class CopyFedOutputs(Pass):
    """Put an Identity before each output of a signature that is also one of its inputs."""

    name = "copy-fed-outputs"
    decisions = ("copied_output",)
    has_graph_form = True

    def plan(self, analysis: Analysis) -> Plan:
        graphs = {entry: graph for entry, graph, _, _ in analysis["graph_entry"]}
        missing = [split_tensor_name(name)[0] for _, name, _ in analysis["missing_name"]]
        copied = analysis.grouped("copied_output")
        namers = {graph: NodeNamer(graph.body, missing) for graph in {graphs[entry] for entry in copied}}
        return [partial(_copy, entry, rows, graphs[entry], namers[graphs[entry]]) for entry, rows in copied.items()]

    def summarize(self, analysis: Analysis) -> str:
        return f"copied {len(analysis.numbered('copied_output')):,} output(s)"


def _copy(entry: Operation, outputs: Sequence[tuple[str, Value]], graph: Operation, namer: NodeNamer) -> None:
    described = EntryPoint.of(entry)
    fetches = dict(described.fetches)
    for key, value in outputs:
        assert isinstance(value.owner, Operation)
        name, type = namer.new_name(f"{name_of(value.owner)}/Identity"), without_reference(value.type)
        graph.body.append(build_node("Identity", name, graph.location, [value], [type], {"T": element_type(type)}))
        fetches[key] = f"{name}:0"
    describe_as(entry, described._replace(fetches=fetches))
