"""Adds ops to a model that report each value that it computes, inside functions, branches and loops too."""

from collections import defaultdict
from graphlib import TopologicalSorter
from typing import NamedTuple

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import op_def_registry
from tensorflow.python.ops.script_ops import _py_funcs

OPAQUE = {tf.resource, tf.variant}


class Sighting(NamedTuple):
    """The values of one run of a function or graph, or those of one V1 iteration or branch in it."""

    path: tuple  # Each call from the graph to here, as the name of the node and that of the function.
    values: dict  # The key is the name of a node and the number of its result, or that of an argument and None.


def results_of(node):
    """The name within a function and the type of each result."""
    definition = op_def_registry.get(node.op)
    attributes = {each.name: each.default_value for each in definition.attr} | dict(node.attr)
    for result in definition.output_arg:
        if result.type_list_attr:
            types = attributes[result.type_list_attr].list.type
        else:
            count = attributes[result.number_attr].i if result.number_attr else 1
            types = [attributes[result.type_attr].type if result.type_attr else result.type] * count
        yield from ((f"{node.name}:{result.name}:{number}", type) for number, type in enumerate(types))


def node_name(tensor):
    return tensor.lstrip("^").partition(":")[0]


def needed(nodes, tensors):
    found, waiting = {}, list(map(node_name, tensors))
    while waiting:
        if (name := waiting.pop()) in nodes and name not in found:
            found[name] = nodes[name]
            waiting += map(node_name, nodes[name].input)
    return found


def by_guard(nodes):
    """Groups the results of a graph's nodes by the V1 frames and branches that they are in."""
    forward = {
        name: [each for each in node.input if "NextIteration" not in nodes[node_name(each)].op]
        for name, node in nodes.items()
    }
    guards, groups = {}, defaultdict(list)

    def guard_of(tensor):
        node = nodes[node_name(tensor)]
        if "Switch" in node.op and not tensor.startswith("^"):
            return guards[node.name] | {(node.input[1], int(tensor.partition(":")[2] or 0))}
        return guards[node.name]

    for name in TopologicalSorter({name: map(node_name, each) for name, each in forward.items()}).static_order():
        node, given = nodes[name], [guard_of(each) for each in forward[name]]
        if node.op.endswith("Merge"):
            guards[name] = frozenset.intersection(*given)
        elif node.op.endswith("Exit"):
            while not node.op.endswith("Enter"):
                node = nodes[node_name(forward[node.name][0])]
            guards[name] = guards[node.name] - {node.attr["frame_name"].s}
        else:
            guards[name] = frozenset().union(*given, [node.attr["frame_name"].s] if node.op.endswith("Enter") else [])
        if "NextIteration" not in node.op:
            for number, (_, type) in enumerate(results_of(nodes[name])):
                groups[guard_of(f"{name}:{number}")].append(((name, number), f"{name}:{number}", type))
    return groups.values()


class Probes:
    """Edits a meta graph. Each call gets a copy of its function, so that a sighting tells who called."""

    def __init__(self, meta_graph, signatures):
        self._library = meta_graph.graph_def.library
        self._functions = {each.signature.name: each for each in self._library.function}
        self._listeners = []  # TensorFlow holds them weakly.
        self.sightings = []
        self.targets = {}  # For each signature, the nodes to run with it.
        graph = meta_graph.graph_def
        nodes, used = {each.name: each for each in graph.node}, {}
        for name, signature in signatures.items():
            own = needed(nodes, [each.name for each in signature.outputs.values()])
            self.targets[name] = [self._probe(graph.node, (), each) for each in by_guard(own)]
            used |= own
        for node in used.values():
            self._follow(node, ())

    def _follow(self, node, path):
        for attribute in node.attr.values():
            for callee in [attribute.func] if attribute.HasField("func") else attribute.list.func:
                callee.name = self._copy(callee.name, (*path, (node.name, callee.name)))

    def _copy(self, name, path):
        function = self._library.function.add()
        function.CopyFrom(self._functions[name])
        signature = function.signature
        signature.name = f"{name}_probed_{len(self._library.function)}"
        nodes = {each.name: each for each in function.node_def}
        values = [((each.name, None), each.name, each.type) for each in signature.input_arg]
        for node in needed(nodes, [*function.ret.values(), *function.control_ret.values()]).values():
            values += [((node.name, number), *result) for number, result in enumerate(results_of(node))]
            self._follow(node, path)
        probe = self._probe(function.node_def, path, values)
        function.control_ret[probe] = probe
        signature.control_output.append(probe)
        signature.is_stateful = True
        return signature.name

    def _probe(self, nodes, path, values):
        values = [each for each in values if tf.as_dtype(each[2]).base_dtype not in OPAQUE]

        def listen(*arrays):
            self.sightings.append(
                Sighting(path, {key: np.array(each) for (key, *_), each in zip(values, arrays, strict=True)})
            )

        self._listeners.append(listen)
        node = nodes.add(name=f"probe_{len(self._listeners)}", op="PyFunc", input=[each[1] for each in values])
        node.attr["token"].s = _py_funcs.insert(listen).encode()
        node.attr["Tin"].list.SetInParent()
        node.attr["Tin"].list.type.extend(tf.as_dtype(each[2]).base_dtype.as_datatype_enum for each in values)
        node.attr["Tout"].list.SetInParent()
        return node.name
