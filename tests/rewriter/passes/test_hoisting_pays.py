"""`hoist-invariants` moves only work that saves the requests more than it costs the load."""

import pytest
from graphs import FLOAT, INT, X, call, const, fetching, floats, function, inner, node


def work(op, side, field="node"):
    weight = const("w", "float_val: [1, 2]", shape=[side, side]) + const("axes", "int_val: [1, 0]", "INT32", [2])
    port = ":output:0" if field == "node_def" else ""
    made = floats("work", op, f"w{port}", *([f"axes{port}"] if op == "Transpose" else []))
    made = made.replace("attr {", f'attr {{ key: "Tperm" value {{ {INT} }} }} attr {{') if op == "Transpose" else made
    return (weight + made).replace("node {", f"{field} {{")


def in_graph(op, side):
    return X + work(op, side) + floats("y", "Mul", "x", "work")


def in_function(op, side, more=0):
    body = work(op, side, "node_def") + inner("n0", "Mul", "x", "work:y:0", T=FLOAT)
    body += "".join(inner(f"n{n + 1}", "Mul", "x", f"n{n}:z:0", T=FLOAT) for n in range(more))
    return X + function("f", {"x": FLOAT}, {"y": f"n{more}:z:0"}, body) + call("y", "f", {"x": FLOAT})


@pytest.mark.parametrize(
    ("graph", "pays"),
    [
        pytest.param(in_graph("Sqrt", 100), False, id="few elements"),
        pytest.param(in_graph("Sqrt", 200), True, id="many elements"),
        pytest.param(in_graph("Transpose", 100), True, id="a slow op"),
        pytest.param(in_function("Sqrt", 200), False, id="a call costs more"),
        pytest.param(in_function("Sqrt", 330), True, id="enough for a call"),
        pytest.param(in_function("Sqrt", 330, more=300), False, id="a large function costs more"),
    ],
)
def test_work_moves_only_if_it_pays(rewrite, graph, pays):
    written = rewrite(graph, fetching("y:0"), "hoist-invariants")
    assert ("hoisted 1 value(s)" in written.summary) == pays
    assert ("too cheap" in written.diagnostics) != pays
    assert "hoisted 1 value(s)" in rewrite(graph, fetching("y:0"), "hoist-invariants{cheap-work}").summary


def test_cheap_work_after_heavy_work_moves_with_it(rewrite):
    graph = X + work("Sqrt", 200) + node("sum", "L2Loss", "work", T=FLOAT) + floats("root", "Sqrt", "sum")
    written = rewrite(graph + floats("y", "Mul", "x", "root"), fetching("y:0"), "hoist-invariants")
    assert written.kinds("serving_default") == ["Mul", "ReadVariableOp", "VarHandleOp"]


def test_much_cheap_work_gets_one_note(rewrite):
    graph = X + const("w", "float_val: [1, 2]", shape=[2]) + floats("y0", "Neg", "x")
    for n in range(5):
        graph += floats(f"work{n}", "Sqrt", "w") + floats(f"y{n + 1}", "Mul", f"y{n}", f"work{n}")
    (note,) = rewrite(graph, fetching("y5:0"), "hoist-invariants").diagnostics.splitlines()
    assert "(and 4 more) is not hoisted: it is too cheap" in note
