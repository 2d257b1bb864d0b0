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
        (PYTHON, None, False, "calls Python at PyFunc"),
        (node("y", "Mine", "x"), None, None, "runs Mine, which is not understood"),
    ],
    ids=lambda each: "" if isinstance(each, str) and "node" in each else None,
)
def test_state_and_chance(tmp_path, graph, stateless, deterministic, reason):
    (found,) = tfacts.load(save(tmp_path, meta_graph(X + graph, fetching("y:0")))).signatures.values()
    assert (found.is_stateless, found.is_deterministic) == (stateless, deterministic)
    assert found.reasons.get("deterministic", found.reasons.get("stateless")) == reason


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
