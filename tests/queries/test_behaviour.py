"""Whether a signature is stateless, deterministic and safe to batch, and why not."""

import pytest
from graphs import (
    FLOAT,
    INT,
    RESOURCE,
    call,
    const,
    fetching,
    floats,
    function,
    handle,
    inner,
    meta_graph,
    node,
    save,
    shape,
    signature,
)
from served import NOISE

import tfacts

X = node("x", "Placeholder", dtype=FLOAT, shape=shape(-1))
PATH = const("path", 'string_val: "file"', "STRING")
DRAIN = {"output_types": f"list {{ {FLOAT} }}", "output_shapes": "list { shape {} }"}


def after(name):
    return floats("y", "Identity", "x", f"^{name}")


def iterator(kind):
    return node("it", kind, shared_name='s: ""', container='s: ""', **DRAIN) + node(
        "y", "IteratorGetNext", "it", **DRAIN
    )


def write(value):
    return handle("calls") + node("add", "AssignAddVariableOp", "calls", value, dtype=FLOAT) + after("add")


STACK = const("size", "int_val: 1", "INT32") + node("stack", "StackV2", "size", elem_type=FLOAT)
STACK += floats("push", "StackPushV2", "stack", "x") + node("y", "StackPopV2", "stack", "^push", elem_type=FLOAT)
CLOCK = node("now", "Timestamp") + node("y", "Cast", "now", SrcT="type: DT_DOUBLE", DstT=FLOAT)
PYTHON = node("y", "PyFunc", "x", Tin=f"list {{ {FLOAT} }}", Tout=f"list {{ {FLOAT} }}", token='s: "f"')
SEEDED = const("shape", "int_val: 1", "INT32", [1]) + const("seed", "int_val: 1", "INT32", [2])
SEEDED += node("y", "StatelessRandomUniform", "shape", "seed", dtype=FLOAT, T=INT, Tseed=INT)


@pytest.mark.parametrize(
    ("graph", "stateless", "deterministic", "reason"),
    [
        (floats("y", "Neg", "x"), True, True, None),
        (STACK, True, True, None),
        (SEEDED, True, True, None),
        (NOISE + after("noise"), True, True, None),
        (write("x"), False, True, "writes 'calls' at AssignAddVariableOp"),
        (PATH + node("w", "WriteFile", "path", "path") + after("w"), False, True, "changes files at WriteFile"),
        (iterator("IteratorV2"), False, True, "changes an iterator at IteratorGetNext"),
        (NOISE + floats("y", "AddV2", "x", "noise"), True, False, "draws random numbers at RandomUniform"),
        (CLOCK, True, False, "reads the clock at Timestamp"),
        (NOISE + write("noise"), False, None, "draws random numbers at RandomUniform, which may reach an output"),
        (PATH + node("y", "ReadFile", "path"), True, None, "reads a file at ReadFile"),
        (PYTHON, None, None, "calls Python at PyFunc"),
        (node("y", "Mine", "x"), None, None, "runs Mine, which is not understood"),
    ],
    ids=lambda each: "" if isinstance(each, str) and "node" in each else None,
)
def test_state_and_chance(tmp_path, graph, stateless, deterministic, reason):
    (found,) = tfacts.load(save(tmp_path, meta_graph(X + graph, fetching("y:0")))).signatures.values()
    assert (found.is_stateless, found.is_deterministic) == (stateless, deterministic)
    assert found.reasons.get("deterministic", found.reasons.get("stateless")) == reason


@pytest.mark.parametrize("op", ["PyFuncStateless", "EagerPyFunc"])
def test_python_is_neither_random_nor_deterministic(tmp_path, op):
    graph = X + PYTHON.replace("PyFunc", op)
    (found,) = tfacts.load(save(tmp_path, meta_graph(graph, fetching("y:0")))).signatures.values()
    assert (found.is_deterministic, found.reasons["deterministic"]) == (None, f"calls Python at {op}")


@pytest.mark.parametrize(
    ("graph", "state", "chance"),
    [
        (floats("y", "Neg", "x"), None, None),
        (write("x"), "AssignAddVariableOp", None),
        (PATH + node("w", "WriteFile", "path", "path"), "WriteFile", None),
        (iterator("IteratorV2"), "IteratorGetNext", None),
        (NOISE, None, "RandomUniform"),
        (CLOCK, None, "Timestamp"),
        (PATH + node("y", "ReadFile", "path"), None, "ReadFile"),
        (PYTHON, "PyFunc", "PyFunc"),
        (node("y", "Mine", "x"), "Mine", "Mine"),
        (
            function("f", {"x": FLOAT}, {"y": "y:y:0"}, inner("y", "Mine", "x")) + call("y", "f", {"x": FLOAT}),
            "Mine",
            "Mine",
        ),
    ],
    ids=lambda each: "" if isinstance(each, str) and "node" in each else None,
)
def test_a_graph_without_signatures_is_judged_by_all_its_nodes(tmp_path, graph, state, chance):
    (tmp_path / "graph.pbtxt").write_text(X + graph)
    model = tfacts.load(tmp_path / "graph.pbtxt")
    (found,) = model.signatures.values()
    assert (found.is_stateless, found.is_deterministic) == (None if state else True, None if chance else True)
    for verdict, op in (("stateful", state), ("random", chance)):
        assert not op or f"may be {verdict}: a client may run any node, such as {op}" in str(found)


def test_a_refuted_verdict_is_not_told_as_an_open_one(tmp_path):
    model = tfacts.load(save(tmp_path, meta_graph(X + CLOCK, fetching("y:0"))))
    (name,) = model.signatures
    told = str(model.explain(f'deterministic_signature("{name}")'))
    assert "varies by chance" in told and "not known" not in told


def test_a_custom_op_that_the_user_vouches_for_is_understood(tmp_path):
    (tmp_path / "mine.dl").write_text('#include "tfacts.dl"\ncustom_effect_free("tf.Mine").')
    folder = save(tmp_path / "model", meta_graph(X + node("y", "Mine", "x"), fetching("y:0")))
    (found,) = tfacts.load(folder, rules=[tmp_path / "mine.dl"]).signatures.values()
    assert found.is_stateless and found.is_deterministic


@pytest.mark.parametrize(
    ("graph", "verdict", "reason"),
    [
        (floats("y", "Neg", "x"), "safe", None),
        (floats("y", "Softmax", "x"), "unsafe", "mixes the rows of a batch at Softmax"),
        (const("one") + write("one"), "unproven", "runs AssignAddVariableOp once for a whole batch"),
    ],
    ids=["safe", "unsafe", "unproven"],
)
def test_batching(tmp_path, graph, verdict, reason):
    declared = signature("s", {"x": ("x:0", "FLOAT", [-1])}, {"y": "y:0"})
    found = tfacts.load(save(tmp_path, meta_graph(X + graph, declared))).signatures["s"]
    assert (found.batching, found.reasons.get("batching")) == (verdict, reason)


def test_each_of_many_signatures_is_judged_by_what_it_runs(tmp_path):
    body = inner("add", "AssignAddVariableOp", "h", "x", dtype=FLOAT) + inner("y", "Identity", "x", "^add", T=FLOAT)
    graph = X + NOISE + function("bump", {"x": FLOAT, "h": RESOURCE}, {"y": "y:output:0"}, body)
    graph += "".join(handle(f"v{n}") + call(f"y{n}", "bump", {"x": FLOAT, f"v{n}": RESOURCE}) for n in (0, 1))
    graph += floats("y2", "AddV2", "x", "noise") + "".join(floats(f"y{n}", "Neg", "x") for n in range(3, 20))
    declared = "".join(signature(f"s{n}", {"x": "x:0"}, {"y": f"y{n}:0"}) for n in range(20))
    found = tfacts.load(save(tmp_path, meta_graph(graph, declared))).signatures.values()
    assert {each.name: each.reasons["stateless"] for each in found if not each.is_stateless} == {
        f"s{n}": f"writes 'v{n}' at AssignAddVariableOp" for n in (0, 1)
    }
    assert [each.name for each in found if not each.is_deterministic] == ["s2"]
