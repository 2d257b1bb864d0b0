"""Reads the dependencies between the nodes of a graph, in either dialect. A node is known by its location."""

from tfacts.ir.core import Block
from tfacts.ir.functions import symbol_name
from tfacts.ir.text import parse_module
from tfacts.ir.types import CONTROLS, EXECUTOR_TOKEN
from tfacts.support.diagnostics import Source

ISLAND = "tf_executor.island"
ENDS = ("tfg.return", "tf_executor.fetch")


def graphs(model):
    """The block of each graph in the printed model, by the name of its function."""
    root = parse_module(Source("graph", model.to_mlir(locations=True))).root
    found = {}
    for op in root.walk():
        if op.name in ("tfg.graph", "tfg.func"):
            found[symbol_name(op) or "main"] = op.body
        elif op.name == "tf_executor.graph":
            found[symbol_name(op.parent)] = op.body
    return found


def name(op):
    return "end" if op.name in ENDS else op.location.annotation


def members(node):
    """The ops that a node of the graph stands for."""
    return list(node.body)[:-1] if node.name == ISLAND else [node]


def is_data(value):
    return value.type not in (*CONTROLS, EXECUTOR_TOKEN)


def source(value, is_transparent):
    owner = value.owner
    if isinstance(owner, Block):
        return "argument", list(filter(is_data, owner.arguments)).index(value)
    if owner.name == ISLAND:
        return source(owner.body.last.operands[value.index], is_transparent)
    return source(owner.operands[0], is_transparent) if is_transparent(owner) else (name(owner), value.index)


def data_edges(graph, is_transparent=lambda op: False):
    """(user, position, producer, result) for each operand. A transparent op stands for its operand."""
    return {
        (name(op), position, *source(value, is_transparent))
        for node in graph
        for member in members(node)
        for op in member.walk()
        if not is_transparent(op)
        for position, value in enumerate(filter(is_data, op.operands))
    }


def control_edges(graph):
    """(user, producer) for each control operand. An argument is always ready, so its control orders nothing."""
    return {
        (name(user), name(producer))
        for node in graph
        for value in node.operands
        if value.type in CONTROLS and not isinstance(value.owner, Block)
        for user in members(node)
        for producer in members(value.owner)
    }


def order(graph):
    """(later, earlier) for each pair of ops that cannot overlap. An island runs its ops in order."""
    finished, pairs = {}, set()
    for node in graph:
        owners = (value.owner for op in node.walk() for value in op.operands)
        finished[node] = set().union(*(finished[owner] for owner in owners if owner in finished))
        for op in members(node):
            pairs |= {(name(op), earlier) for earlier in finished[node]}
            finished[node].add(name(op))
    return pairs
