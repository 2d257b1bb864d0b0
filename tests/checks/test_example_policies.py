import re
from pathlib import Path

import pytest
from graphs import FLOAT, meta_graph, node, save, signature
from served import SERVE, X

import tfacts

POLICIES = Path("examples/policies")


def findings(policy, model):
    """Of MLIR text or a folder."""
    rules = tfacts.load_rules([policy if isinstance(policy, Path) else POLICIES / f"{policy}.dl"])
    loaded = tfacts.parse(model, rules=rules) if isinstance(model, str) else tfacts.load(model, rules=rules)
    return [each.message for each in loaded.check(["serving"]).findings if each.cause == "reported"]


def main(inputs, *steps, rest=""):
    """Each step is an op and its result's type. It takes the result before it; a constant takes nothing."""
    value, type, lines = "%x0", inputs[0] if inputs else "", []
    for number, (op, result) in enumerate(steps):
        given = (
            f"() {{value = dense<1.0> : tensor<{result}>}} : ()" if op == "Const" else f"({value}) : (tensor<{type}>)"
        )
        lines.append(f'%{number} = "tf.{op}"{given} -> tensor<{result}>')
        value, type = f"%{number}", result
    arguments = ", ".join(f"%x{number}: tensor<{each}>" for number, each in enumerate(inputs))
    body = "\n".join([*lines, f"return {value} : tensor<{type}>"])
    return f"func.func @main({arguments}) -> tensor<{type}> {{\n{body}\n}}\n{rest}"


@pytest.mark.parametrize(
    ("size", "expected"), [(999_000, []), (1_000_000, ["the model takes 2 MB, and the budget is 1 MB"])]
)
def test_the_size_budget_counts_all_files(tmp_path, size, expected):
    policy = tmp_path / "budget.dl"
    policy.write_text(re.sub(r"megabytes\(\d+\)", "megabytes(1)", (POLICIES / "size_budget.dl").read_text()))
    folder = save(tmp_path / "model", meta_graph(X + node("y", "Identity", "x", T=FLOAT), SERVE))
    for part, share in (("assets", 500_000), ("assets.extra", size - 500_000)):
        (folder / part).mkdir()
        (folder / part / "data").write_bytes(bytes(share))
    assert findings(policy, folder) == expected
    assert findings("size_budget", folder) == []


UNUSED = main(["f32"], ("Cast", "f64")).replace("@main", "private @train")


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (main(["f32"], ("Neg", "f32"), rest=UNUSED), []),
        (main(["f64"], ("Neg", "f64"), ("Const", "f64")), ["the input 'arg0' of 'main' is float64"]),
        (main(["f32"], ("Cast", "f64"), ("Neg", "f64"), ("Cast", "f32")), ["this casts to float64"]),
        (
            main(["f32"], ("Const", "f64"), ("Const", "f64"), ("Neg", "f64")),
            ["this is the first op that gives a float64"],
        ),
    ],
)
def test_float64_is_reported_where_it_comes_in(model, expected):
    assert findings("no_float64", model) == expected


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (main(["?x3xf32"], ("Neg", "?x3xf32")), []),
        (main(["*xf32"], ("Neg", "*xf32")), []),
        (main(["?xf32", "?x2xi64", "2xi64"], ("Neg", "?xf32")), []),
        (main([], ("Const", "f32")), []),
        (main(["1x3xf32"], ("Neg", "1x3xf32")), ["the input 'arg0' of 'main' has a first dimension fixed at 1"]),
        (main(["?xf32", "2xi64"], ("Neg", "?xf32")), ["the input 'arg1' of 'main' has a first dimension fixed at 2"]),
        (main(["?x3xf32"], ("L2Loss", "*xf32")), ["the output 'result0' of 'main' is a scalar"]),
    ],
)
def test_a_fixed_batch_is_reported_at_its_cause(model, expected):
    assert findings("dynamic_batch", model) == expected


def test_a_graph_without_signatures_is_judged_by_its_placeholders(tmp_path):
    graph = node("x", "Placeholder", dtype="type: DT_DOUBLE", shape="shape { dim { size: 8 } }")
    (tmp_path / "graph.pbtxt").write_text(graph + node("y", "Neg", "x", T="type: DT_DOUBLE"))
    assert findings("dynamic_batch", tmp_path / "graph.pbtxt") == [
        "the input 'x:0' of 'main' has a first dimension fixed at 8"
    ]
    assert len(findings("no_float64", tmp_path / "graph.pbtxt")) == 1


@pytest.mark.parametrize("policy", ["no_float64", "dynamic_batch"])
def test_signatures_that_share_an_input_are_told_apart(tmp_path, policy):
    graph = node("x", "Placeholder", dtype="type: DT_DOUBLE", shape="shape { dim { size: 8 } }")
    graph += node("y", "Neg", "x", T="type: DT_DOUBLE")
    declared = "".join(signature(name, {"x": ("x:0", "DOUBLE", [8])}, {"y": "y:0"}) for name in "ab")
    assert len(set(findings(policy, save(tmp_path, meta_graph(graph, declared))))) == 2
