"""The checksum of a computation: what must change it, and what must not."""

from random import Random

import pytest
from edited_graphs import disguise
from graphs import FLOAT, INT, RESOURCE, STRING, binary, call, const, floats, function, handle, inner, node, save
from releases import computing
from served import BOOL
from support import assign, constant, model, read, variable

import tfacts
from tfacts.facts import Numbering, computations
from tfacts.formats.messages import parse_as


def checksums(loaded):
    return [each.checksum for _, each in computations.computations(Numbering(loaded._module))]


@pytest.fixture
def checksum(tmp_path_factory):
    def of(graph):
        (only,) = checksums(tfacts.load(save(tmp_path_factory.mktemp("model"), computing(graph))))
        return only

    return of


def func(name):
    return f'func {{ name: "{name}" }}'


def unary(name, op):
    return function(name, {"a": FLOAT}, {"r": "r:y:0"}, inner("r", op, "a", T=FLOAT))


ONE = f"list {{ {FLOAT} }}"
LAYER = function(
    "layer",
    {"a": FLOAT, "h": RESOURCE},
    {"r": "act:activations:0"},
    inner("w", "ReadVariableOp", "h", dtype=FLOAT)
    + inner("product", "MatMul", "a", "w:value:0", T=FLOAT, transpose_b="b: false")
    + inner("act", "Relu", "product:product:0", T=FLOAT),
)
MODEL = (
    handle("w", 3, 3)
    + LAYER
    + call("hidden", "layer", {"x": FLOAT, "w": RESOURCE})
    + const("axis", "int_val: 1", "INT32")
    + floats("total", "Sum", "hidden", "axis", Tidx=INT)
    + const("half", "float_val: 0.5")
    + floats("shifted", "Sub", "total", "half")
    + floats("small", "Less", "total", "half")
    + const("message", 'string_val: "x (dense_3/Relu:0) = "', "STRING")
    + node("check", "Assert", "small", "message", T=f"list {{ {STRING} }}")
    + floats("finite", "CheckNumerics", "total", message='s: "m"')
    + unary("yes", "Sin")
    + unary("no", "Cos")
    + node(
        "chosen",
        "If",
        "small",
        "shifted",
        Tcond=BOOL,
        Tin=ONE,
        Tout=ONE,
        then_branch=func("yes"),
        else_branch=func("no"),
    )
    + unary("test", "Floor")
    + unary("step", "Sqrt")
    + node("looped", "While", "chosen", T=ONE, cond=func("test"), body=func("step"))
    + const("frozen", "float_val: 1 float_val: 2", shape=[2])
    + floats("scaled", "Mul", "looped", "frozen")
    + const("size", "int_val: 2", "INT32", [1])
    + node("noise", "RandomUniform", "size", dtype=FLOAT, T=INT, seed="i: 7", seed2="i: 11")
    + floats("y", "AddV2", "scaled", "noise", "^check", "^finite")
)
V1_LOOP = (
    floats("enter", "Enter", "x", frame_name='s: "while/context"')
    + floats("merge", "Merge", "enter", "next", N="i: 2")
    + floats("go", "IsFinite", "merge")
    + node("cond", "LoopCond", "go")
    + floats("switch", "Switch", "merge", "cond")
    + floats("pivot", "Identity", "switch:1")
    + node("two", "Const", "^pivot", dtype=FLOAT, value="tensor { dtype: DT_FLOAT float_val: 2 }")
    + floats("body", "Mul", "pivot", "two")
    + floats("next", "NextIteration", "body")
    + floats("y", "Exit", "switch")
)
COUNTER = (
    handle("a")
    + handle("b")
    + node("add_a", "AssignAddVariableOp", "a", "x", dtype=FLOAT)
    + node("add_b", "AssignAddVariableOp", "b", "x", dtype=FLOAT)
    + node("seen", "ReadVariableOp", "a", "^add_a", dtype=FLOAT)
    + floats("y", "Neg", "seen", "^add_a", "^add_b")
)
RECURSIVE = call("y", "again", {"x": FLOAT}) + function(
    "again",
    {"a": FLOAT},
    {"r": "r:output:0"},
    inner("less", "Sin", "a", T=FLOAT) + inner("r", "PartitionedCall", "less:y:0", Tin=ONE, Tout=ONE, f=func("again")),
)
LOADED = (
    handle("v") + node("y", "ReadVariableOp", "v", dtype=FLOAT) + const("first", "float_val: 3") + handle("other")
) + (node("set", "AssignVariableOp", "v", "first", dtype=FLOAT) + const("second", "float_val: 4"))


def replaced(text, old, new):
    assert old in text
    return text.replace(old, new)


@pytest.mark.parametrize(
    ("graph", "old", "new"),
    [
        (MODEL, '"Relu"', '"Elu"'),
        (MODEL, "b: false", "b: true"),
        (MODEL, "int_val: 1", "int_val: 0"),
        (MODEL, "int_val: 2", "int_val: 1"),
        (MODEL, "float_val: 0.5", "float_val: 0.25"),
        (MODEL, 'op: "Sub" input: "total" input: "half"', 'op: "Sub" input: "half" input: "total"'),
        (MODEL, '"Cos"', '"Tan"'),
        (MODEL, 'key: "then_branch" value { func { name: "yes"', 'key: "then_branch" value { func { name: "no"'),
        (MODEL, '"Sqrt"', '"Rsqrt"'),
        (MODEL, '"Floor"', '"Ceil"'),
        (MODEL, 'input: "^check"', ""),
        (MODEL, 'input: "^finite"', ""),
        (MODEL, 'op: "Assert" input: "small"', 'op: "Assert" input: "x"'),
        (V1_LOOP, "float_val: 2", "float_val: 3"),
        (V1_LOOP, 'op: "Exit" input: "switch"', 'op: "Exit" input: "switch:1"'),
        (V1_LOOP, 'input: "^pivot"', 'input: "^switch"'),
        (V1_LOOP, 'op: "NextIteration" input: "body"', 'op: "NextIteration" input: "pivot"'),
        (COUNTER, 'input: "a" input: "^add_a"', 'input: "a"'),
        (COUNTER, 'input: "^add_b"', ""),
        (RECURSIVE, '"Sin"', '"Cos"'),
        (floats("y", "Custom", "x", token='s: "[CLS]"'), "CLS", "SEP"),
        (floats("y", "Custom", "x", container='s: "mp4"'), "mp4", "webm"),
        (floats("y", "Custom", "x", device='s: "left"'), "left", "right"),
    ],
    ids=lambda text: text[-24:],
)
def test_a_real_change_shows(checksum, graph, old, new):
    assert checksum(graph) != checksum(replaced(graph, old, new))


@pytest.mark.parametrize(
    ("graph", "old", "new"),
    [
        (MODEL, "dense_3", "dense_12"),
        (MODEL, "i: 11", "i: 12"),
        (MODEL, "float_val: 1 float_val: 2", "float_val: 0"),
        (MODEL, 's: "w"', 's: "dense_3/w"'),
        (V1_LOOP, "while/", "while_1/"),
        (node("y", "PyFunc", "x", Tin=ONE, Tout=ONE, token='s: "pyfunc_0"'), "pyfunc_0", "pyfunc_7"),
        (unary("dense_1", "Sin") + floats("y", "Custom", "x", f=func("dense_1")), "dense_1", "dense_2"),
    ],
    ids=lambda text: text[-24:],
)
def test_what_an_export_makes_up_and_other_weights_do_not_show(checksum, graph, old, new):
    assert checksum(graph) == checksum(replaced(graph, old, new))


@pytest.mark.parametrize("graph", [MODEL, V1_LOOP, COUNTER, RECURSIVE], ids=["model", "loop", "counter", "recursive"])
def test_names_and_order_do_not_show(tmp_path, checksum, graph):
    for seed in range(4):
        message = parse_as("SavedModel", binary(computing(graph)))
        disguise(message.meta_graphs[0], Random(seed))
        (tmp_path / "saved_model.pb").write_bytes(message.SerializeToString())
        assert checksums(tfacts.load(tmp_path)) == [checksum(graph)]


def test_a_wrapper_and_a_copy_do_not_show(checksum):
    wrapper = inner("r", "PartitionedCall", "a", Tin=ONE, Tout=ONE, f=func("work"))
    wrapped = unary("work", "Sin") + function("wrapper", {"a": FLOAT}, {"r": "r:output:0"}, wrapper)
    wrapped += call("z", "wrapper", {"x": FLOAT}) + floats("y", "Identity", "z")
    assert checksum(wrapped) == checksum(floats("y", "Sin", "x"))


def test_one_random_draw_is_not_two(checksum):
    draws = const("size", "int_val: 2", "INT32", [1])
    draws += "".join(node(name, "RandomUniform", "size", dtype=FLOAT, T=INT) for name in "ab")
    assert checksum(draws + floats("y", "Sub", "a", "a")) != checksum(draws + floats("y", "Sub", "a", "b"))


def test_a_result_that_nothing_uses_counts_since_it_may_fail(checksum):
    body = inner("used", "Sin", "a", T=FLOAT) + inner("unused", "Cholesky", "a", T=FLOAT)
    graph = function("both", {"a": FLOAT}, {"r": "used:y:0", "s": "unused:output:0"}, body) + node("y", "both", "x")
    assert checksum(graph) != checksum(replaced(graph, '"Cholesky"', '"MatrixInverse"'))


def test_loading_counts_only_for_the_state_that_the_signature_uses(tmp_path):
    graph = (
        LOADED + node("also", "AssignVariableOp", "other", "second", dtype=FLOAT) + node("all", "NoOp", "^set", "^also")
    )
    init = 'collection_def { key: "saved_model_main_op" value { node_list { value: "all" } } }'
    original, used, unused = (
        checksums(
            tfacts.load(
                save(
                    tmp_path / name,
                    computing(replaced(graph, old, "float_val: 5"), rest=init) if old else computing(graph, rest=init),
                )
            )
        )
        for name, old in (("original", ""), ("used", "float_val: 3"), ("unused", "float_val: 4"))
    )
    assert original == unused != used


def chain(depth, calls, last):
    """Each function calls the next one so many times."""
    text = f'func.func private @f{depth}(%v0: !f) -> !f {{ %r = "tf.{last}"(%v0) : (!f) -> !f\n return %r : !f }}\n'
    for at in range(depth):
        body = "".join(f"%v{n + 1} = func.call @f{at + 1}(%v{n}) : (!f) -> !f\n" for n in range(calls))
        text += f"func.func {'private' if at else ''} @f{at}(%v0: !f) -> !f {{ {body} return %v{calls} : !f }}\n"
    return model(text)


@pytest.mark.parametrize(("depth", "calls"), [(1200, 1), (60, 2)])
def test_deep_calls_and_calls_that_double_get_a_checksum(monkeypatch, depth, calls):
    monkeypatch.setattr("tfacts.facts.computations.library._LEAST_INLINED", 100)
    (first,), (second,) = (checksums(chain(depth, calls, op)) for op in ("Sin", "Cos"))
    assert first != second


def test_the_order_of_effects_counts_in_mlir():
    def of(*lines):
        return checksums(
            model(f"func.func @f(%x: !f) -> !f {{ {variable('%h', 'v')}\n" + "\n".join(lines) + "\n return %r : !f }")
        )

    writing, reading = assign("%h", "%x"), read("%r", "%h")
    assert of(writing, reading) != of(reading, writing)
    assert of(writing, reading) == of(constant("%unused"), writing, reading)


def test_what_a_region_does_counts():
    text = """func.func @f(%c: !b, %x: !f) -> !f {
      %r = "tf.IfRegion"(%c) ({ %a = "tf.Sin"(%x) : (!f) -> !f  "tf.Yield"(%a) : (!f) -> () },
                              { "tf.Yield"(%x) : (!f) -> () }) {is_stateless = true} : (!b) -> !f
      return %r : !f }"""
    assert checksums(model(text)) != checksums(model(replaced(text, "Sin", "Cos")))
    assert checksums(model(text)) != checksums(model(replaced(text, '"tf.Yield"(%a)', '"tf.Yield"(%x)')))
