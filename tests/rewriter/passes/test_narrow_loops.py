"""The counters of `narrow-loops`. Its constants are tested with freezing, which makes them."""

import pytest
from conftest import Written
from graphs import INT, X, const, fetching, inner, meta_graph, node, save

import tfacts


def integer(name, number):
    tensor = f"tensor {{ dtype: DT_INT32 tensor_shape {{}} int_val: {number} }}"
    return inner(name, "Const", dtype=INT, value=tensor)


def loop_function(name, outputs, body):
    arguments = [f'input_arg {{ name: "{each}" {INT} }}' for each in "ij"]
    arguments += [f'output_arg {{ name: "{key}" {type} }}' for key, (type, _) in outputs.items()]
    returns = " ".join(f'ret {{ key: "{key}" value: "{value}" }}' for key, (_, value) in outputs.items())
    return f'library {{ function {{ signature {{ name: "{name}" {" ".join(arguments)} }} {body} {returns} }} }}\n'


def loop(name, start):
    functions = {"cond": 'func { name: "test" }', "body": 'func { name: "step" }'}
    return node(name, "While", "zero", start, T=f"list {{ {INT} {INT} }}", **functions)


def narrowed(folder, start="zero", step=1, waits=(), more=""):
    test = integer("limit", 5) + inner("less", "Less", "j", "limit:output:0", T=INT)
    body = integer("one", 1) + integer("other", step) + inner("a", "AddV2", "i", "one:output:0", T=INT)
    body += inner("b", "AddV2", "j", "other:output:0", *waits, T=INT)
    graph = X + const("zero", "int_val: 0", "INT32") + const("two", "int_val: 2", "INT32") + loop("loop", start) + more
    graph += node("y", "Identity", "loop:1", T=INT) + loop_function("test", {"go": ("type: DT_BOOL", "less:z:0")}, test)
    graph += loop_function("step", {"next_i": (INT, "a:z:0"), "next_j": (INT, "b:z:0")}, body)
    model = tfacts.load(save(folder / "in", meta_graph(graph, fetching("y:0")))).rewrite("narrow-loops")
    model.save(folder / "out")
    return Written(folder / "out", model.diagnostics, model.summary)


def test_the_first_of_two_equal_counters_stands_for_both(tmp_path):
    result = narrowed(tmp_path)
    assert (list(result.nodes["loop"].input), list(result.nodes["y"].input)) == (["zero"], ["loop"])
    assert result.functions["test"].node_def[1].input[0] == "i"
    assert dict(result.functions["step"].ret) == {"next_i": "a:z:0"}


@pytest.mark.parametrize(
    "change", [{"start": "two"}, {"step": 2}, {"waits": ["^a"]}, {"more": loop("second", "two")}], ids=str
)
def test_counters_that_may_differ_stay(tmp_path, change):
    assert "merged 0 counters" in narrowed(tmp_path, **change).summary
