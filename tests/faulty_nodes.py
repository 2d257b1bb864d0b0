"""Puts a few nodes in each of the places that TensorFlow treats differently, and checks the model."""

import re

from graphs import FLOAT, X, call, const, floats, function, meta_graph, node, save, signature

import tfacts

HALF, BOOL = "type: DT_HALF", "type: DT_BOOL"
FLOATS = f"list {{ {FLOAT} }}"
_OUTPUTS = {"Cast": "y", "Neg": "y", "AddV2": "z", "LeakyRelu": "activations"}


def pinned(text, device):
    return text.replace(" op: ", f' device: "{device}" op: ', 1)


def cast(name, source, old, new):
    return node(name, "Cast", source, SrcT=old, DstT=new)


def with_attribute(text, name):
    return text.replace("attr {", f'attr {{ key: "{name}" value {{ b: true }} }} attr {{', 1)


def as_function(name, nodes, result="n"):
    """A function of `x`. The nodes are written as in a graph."""
    ops = dict(re.findall(r'node \{ name: "(\w+)".*? op: "([^"]+)"', nodes))
    spelled = {each: f"{each}:{_OUTPUTS.get(op, 'output')}:0" for each, op in ops.items()}
    body = re.sub(r'input: "(\w+)"', lambda match: f'input: "{spelled.get(match[1], match[1])}"', nodes)
    return function(name, {"x": FLOAT}, {"y": spelled.get(result, result)}, body.replace("node {", "node_def {"))


def branch(name, then, is_lowered):
    functions = {"then_branch": f'func {{ name: "{then}" }}', "else_branch": 'func { name: "same" }'}
    choice = node(name, "If", "flag", "x", Tcond=BOOL, Tin=FLOATS, Tout=FLOATS, **functions)
    choice = with_attribute(choice, "_lower_using_switch_merge") if is_lowered else choice
    return cast("flag", "x", FLOAT, BOOL) + choice + as_function("same", "", "x")


def answer(source, *controls):
    return floats("y", "Identity", source, *controls)


def placed(nodes, place):
    """A graph with the nodes, whose result is `n`, in that place."""
    calls, needs, ignores = call("c", "f", {"x": FLOAT}), as_function("f", nodes), as_function("f", nodes, "x")
    return {
        "reached": nodes + answer("n"),
        "awaited": nodes + answer("x", "^n"),
        "unreached": nodes + answer("x"),
        "needed": needs + calls + answer("c"),
        "unneeded": ignores + calls + answer("c"),
        "uncalled": needs + calls + answer("x"),
        "branch": needs + branch("c", "f", is_lowered=False) + answer("c"),
        "unreached-lowered": needs + branch("c", "f", is_lowered=True) + answer("x"),
        "compiled": needs + with_attribute(calls, "_XlaMustCompile") + answer("c"),
    }[place]


def load(folder, graph, **server):
    model = meta_graph(X + graph, signature("serving_default", {"x": "x:0"}, {"y": "y:0"}))
    return tfacts.load(save(folder, model), **server)


def verdicts(folder, graph, **server):
    """The rule and severity of each finding, but for the one that every compiled call gets."""
    findings = load(folder, graph, **server).check().findings
    return [(each.rule, each.severity) for each in findings if each.rule != "needs-xla"]


NO_KERNEL = cast("a", "x", FLOAT, HALF) + node("b", "Cholesky", "a", T=HALF) + cast("n", "b", HALF, FLOAT)
PADDINGS = const("p", "int_val: 0", "INT32", [1, 2])
