from graphs import FLOAT, call, function, inner, meta_graph, node, save, shape, shaped, signature

from tools.compare_with_recorded_shapes import main

X = node("x", "Placeholder", dtype=FLOAT, shape=shape(-1, 4))


def compared(folder, capsys, graph):
    entries = signature("serve", {"x": ("x:0", "FLOAT", (-1, 4))}, {"y": "y:0"})
    status = main([str(save(folder, meta_graph(X + graph, entries))), "--values"])
    return status, capsys.readouterr().out.splitlines()


def test_records_are_counted_but_not_used(tmp_path, capsys):
    graph = node("same", "Neg", "x", T=FLOAT, **shaped(-1, 4)) + node("more", "Neg", "same", T=FLOAT, **shaped(-1, -1))
    graph += node("lost", "Custom", "more", **shaped(-1, 4)) + node("y", "Neg", "lost", T=FLOAT, **shaped(-1, 4))
    status, lines = compared(tmp_path, capsys, graph + node("idle", "Neg", "x", T=FLOAT, **shaped(7)))
    assert status == 0
    assert lines[1:] == [
        "  less precise: tf.Custom lost: recorded [?, 4], inferred unknown",
        "total: 0 contradicted, 2 less precise, 1 as precise, 1 more precise; 50.00% at least as precise;"
        " first lost at Custom (1)",
    ]


def test_a_contradiction_in_a_function_fails(tmp_path, capsys):
    callee = function("f", {"a": FLOAT}, {"b": "negated:y:0"}, inner("negated", "Neg", "a", T=FLOAT, **shaped(-1, 5)))
    status, lines = compared(tmp_path, capsys, call("y", "f", {"x": FLOAT}) + callee)
    assert status == 1
    assert lines[1] == "  contradicted: tf.Neg negated: recorded [?, 5], inferred [x[0], 4]"
