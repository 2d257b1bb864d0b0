"""Edits of `tfg` nodes that the passes on graphs share."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Set

from tfacts.datalog.analysis import Analysis
from tfacts.ir.attributes import as_array, as_string, format_array
from tfacts.ir.core import Block, Operation, Value
from tfacts.ir.entry_points import EntryPoint
from tfacts.ir.functions import argument_attributes
from tfacts.ir.graph_nodes import NodeNamer, build_node, colocation_with, control_of
from tfacts.ir.structure import control_operands, data_operands
from tfacts.rewriter.edits import drop_results, insert_after
from tfacts.support.diagnostics import RewriteRefused


def require_clear_entries(analysis: Analysis, pass_name: str) -> None:
    for op, reason in analysis["unclear_entry"]:
        raise RewriteRefused(op.location, f"'{pass_name}' cannot tell what this model runs: {reason}")


def entered_graph(analysis: Analysis, pass_name: str) -> Operation:
    require_clear_entries(analysis, pass_name)
    for _, graph, _, _ in analysis["graph_entry"]:
        assert isinstance(graph, Operation)
        return graph
    message = f"'{pass_name}' works on a SavedModel, or on a GraphDef whose requests --input and --output describe"
    raise RewriteRefused(analysis.module.root.location, message)


def namer_for(block: Block) -> NodeNamer:
    """In a function, a node cannot have the name of an argument."""
    described = argument_attributes(block.owner) if block.owner and block.owner.name == "tfg.func" else []
    return NodeNamer(block, (as_string(each.get("tfg.name")) or "" for each in described))


def refuse_train_op(analysis: Analysis) -> None:
    for op in analysis.members("train_op"):
        raise RewriteRefused(op.location, "this MetaGraph has a train op, which would go on with stale values")


def wait_for(op: Operation, earlier: Iterable[Operation]) -> None:
    controls = dict.fromkeys([*control_operands(op), *map(control_of, earlier)])
    op.set_operands([*data_operands(op), *controls])


def make_no_op(op: Operation, earlier: Iterable[Operation]) -> None:
    """Turn a node whose data results are unused into a NoOp of the same name, which waits for `earlier`."""
    drop_results(op, range(len(op.results) - 1))
    op.name, op.attributes = "tfg.NoOp", {"_mlir_name": op.attributes["_mlir_name"]}
    op.set_operands(map(control_of, earlier))


def drop_controls(op: Operation, controls: Set[Value]) -> None:
    if not controls.isdisjoint(op.operands):
        if op.name == "tfg.return":
            named = zip(as_array(op.attributes["control_ret_attrs"]), control_operands(op), strict=True)
            op.set_attributes({"control_ret_attrs": format_array(n for n, v in named if v not in controls)})
        op.set_operands([value for value in op.operands if value not in controls])


def erase_nodes_anywhere(erased: Iterable[Operation]) -> None:
    """As `erase_nodes`, for those of the graph and of any functions."""
    by_block: dict[Block, list[Operation]] = {}
    for op in erased:
        assert op.block is not None
        by_block.setdefault(op.block, []).append(op)
    for block, ops in by_block.items():
        erase_nodes(block, ops)


def erase_nodes(block: Block, erased: Collection[Operation]) -> None:
    """Erase nodes whose data results are unused, with the control edges and colocations that name them."""
    if not erased:
        return
    controls, places = set(map(control_of, erased)), set(map(colocation_with, erased))
    for op in erased:
        op.erase()
    for op in block:
        drop_controls(op, controls)
        if not places.isdisjoint(colocated := as_array(op.attributes.get("_class"))):
            kept = [each for each in colocated if each not in places]
            op.set_attributes({"_class": format_array(kept) if kept else None})


class InitOp:
    """The NoOp that a graph's loader runs as its `init` or `restore` op. Construct this while planning."""

    def __init__(self, analysis: Analysis, graph: Operation, role: str = "init") -> None:
        self.is_restore = role == "restore"
        self._graph = graph
        self._entries = [entry for entry, _, _, its_role in analysis["graph_entry"] if its_role == role]
        self._extensible: list[Operation] = [
            op for entry, op in analysis["extensible_target"] if entry in self._entries
        ]
        targets = [op for entry, op in analysis["target"] if entry in self._entries]
        self._earlier = [*targets, *analysis.members("inherited_initializer")]

    def node(self, namer: NodeNamer) -> Operation:
        """Return the existing NoOp if it can be extended, or else add a new init op."""
        if self._extensible:
            return self._extensible[0]
        name, location = namer.new_name("init_op"), self._graph.location
        node = build_node("NoOp", name, location, map(control_of, self._earlier))
        self._graph.body.append(node)
        described = EntryPoint(name, "init", {}, {}, [name]).to_op(location)
        insert_after(self._entries[0] if self._entries else self._graph, described)
        for entry in self._entries:
            entry.erase()
        return node
