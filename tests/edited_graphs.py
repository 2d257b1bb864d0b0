"""Seeded edits of a MetaGraphDef: those that change nothing but its spelling, and those that may change what it does."""

import re

from tfacts.formats.messages import copy_of
from tfacts.ops.registry import op_def

CALLS = ("PartitionedCall", "StatefulPartitionedCall")
_TWINS = [("AddV2", "Sub", "Mul", "Maximum"), ("Relu", "Tanh", "Sigmoid", "Neg", "Abs", "Sin"), ("Sum", "Max", "Mean")]
_TWINS += [("Less", "Greater"), ("AssignAddVariableOp", "AssignSubVariableOp"), ("AssignAdd", "AssignSub")]


def _bodies(graph):
    return [graph.node, *(each.node_def for each in graph.library.function)]


def _references(node):
    for value in node.attr.values():
        yield from ([value.func] if value.HasField("func") else value.list.func)


def _shuffle(repeated, random):
    items = [copy_of(each) for each in repeated]
    random.shuffle(items)
    del repeated[:]
    repeated.extend(items)


def _renamed(text, names):
    return re.sub(r"[^^:]+", lambda match: names.get(match[0], match[0]), text, count=1)


def disguise(meta_graph, random):
    """Rename and reorder all that can be, and strip what can be."""
    graph = meta_graph.graph_def
    _reorder_arguments(graph, random)
    _rename_functions(graph, random)
    for function in graph.library.function:
        names = _rename_nodes(function.node_def, random, lambda _: True)
        for outputs in (function.ret, function.control_ret):
            for key in list(outputs):
                outputs[key] = _renamed(outputs[key], names)
    # A node keeps its name if more than the graph mentions it, or if the name is that of its resource.
    rest = copy_of(meta_graph)
    rest.ClearField("graph_def")
    mentioned = rest.SerializeToString()
    _rename_nodes(graph.node, random, lambda node: node.name.encode() not in mentioned and not _is_handle(node))
    for nodes in _bodies(graph):
        for node in nodes:
            controls = [each for each in node.input if each.startswith("^")]
            node.input[len(node.input) - len(controls) :] = random.sample(controls, len(controls))
            _strip(node)
        _shuffle(nodes, random)
    _shuffle(graph.library.function, random)


def _is_handle(node):
    return "Variable" in node.op or "HashTable" in node.op or node.op == "VarHandleOp"


def _strip(node):
    definition = op_def(node.op)
    for name in list(node.attr):
        is_false = node.attr[name].WhichOneof("value") == "b" and not node.attr[name].b
        is_default = is_false and definition and definition.defaults.get(name) == "false"
        if is_default or name in ("_output_shapes", "_class", "_gradient_op_type"):
            del node.attr[name]


def _rename_nodes(nodes, random, may_rename):
    names = {node.name: f"n{random.getrandbits(48)}" for node in nodes if may_rename(node)}
    for node in nodes:
        node.name = names.get(node.name, node.name)
        node.input[:] = [_renamed(each, names) for each in node.input]
    return names


def _rename_functions(graph, random):
    names = {each.signature.name: f"__inference_f_{random.getrandbits(32)}" for each in graph.library.function}
    for function in graph.library.function:
        function.signature.name = names[function.signature.name]
    for node in (node for nodes in _bodies(graph) for node in nodes):
        node.op = names.get(node.op, node.op)
        for reference in _references(node):
            reference.name = names.get(reference.name, reference.name)


def _reorder_arguments(graph, random):
    """Reverse the arguments of each function that only plain calls use."""
    users = {}
    for node in (node for nodes in _bodies(graph) for node in nodes):
        for name in (node.op, *(each.name for each in _references(node))):
            users.setdefault(name, []).append(node)
    for function in graph.library.function:
        calls, arguments = users.get(function.signature.name, []), function.signature.input_arg
        if calls and all(each.op in CALLS for each in calls) and random.random() < 0.8:
            arguments.reverse()
            function.ClearField("arg_attr")
            function.ClearField("resource_arg_unique_id")
            function.attr.pop("_input_shapes", None)
            for call in calls:
                call.input[: len(arguments)] = call.input[: len(arguments)][::-1]
                call.attr["Tin"].list.type.reverse()


def mutate(meta_graph, random):
    """Make one small edit, and say which."""
    graph = meta_graph.graph_def
    while True:
        nodes = random.choice([each for each in _bodies(graph) for _ in each])
        node = random.choice(nodes)
        edit = random.choice([_other_op, _swap_operands, _other_operand, _flip, _other_constant, _drop_control])
        if edit(node, nodes, random):
            return f"{edit.__name__} of {node.op} {node.name}"


def _data_inputs(node):
    return [at for at, each in enumerate(node.input) if not each.startswith("^")]


def _other_op(node, _, random):
    twins = [op for group in _TWINS if node.op in group for op in group if op != node.op]
    if twins:
        node.op = random.choice(twins)
    return bool(twins)


def _swap_operands(node, _, random):
    if len(data := _data_inputs(node)) < 2:
        return False
    first, second = random.sample(data, 2)
    node.input[first], node.input[second] = node.input[second], node.input[first]
    return node.input[first] != node.input[second]


def _other_operand(node, nodes, random):
    """Take the operand that an earlier node of the same type has."""
    others = [each for each in nodes[: list(nodes).index(node)] if each.op == node.op]
    if not others or not (data := _data_inputs(node)):
        return False
    other, at = random.choice(others), random.choice(data)
    if at not in _data_inputs(other) or other.input[at] == node.input[at]:
        return False
    node.input[at] = other.input[at]
    return True


def _flip(node, _, random):
    if "then_branch" in node.attr:
        first, second = node.attr["then_branch"].func, node.attr["else_branch"].func
        first.name, second.name = second.name, first.name
        return True
    flags = [name for name in sorted(node.attr) if node.attr[name].WhichOneof("value") == "b" and name[0] != "_"]
    if flags:
        flag = node.attr[random.choice(flags)]
        flag.b = not flag.b
    return bool(flags)


def _other_constant(node, *_):
    if node.op != "Const":
        return False
    tensor = node.attr["value"].tensor
    if tensor.tensor_content:
        tensor.tensor_content = tensor.tensor_content[4:] + tensor.tensor_content[:4]
    for values in (tensor.float_val, tensor.int_val, tensor.int64_val):
        values[:] = [each + 1 for each in values]
    tensor.string_val.reverse()
    return True


def _drop_control(node, _, random):
    controls = [each for each in node.input if each.startswith("^")]
    if controls:
        node.input.remove(random.choice(controls))
    return bool(controls)
