import struct

import pytest
from checkpoints import Partitioned, Tensor, checkpoint, data_file, write
from conftest import Written
from graphs import (
    FLOAT,
    INT,
    RESOURCE,
    STRING,
    X,
    call,
    const,
    fetching,
    floats,
    function,
    handle,
    inner,
    meta_graph,
    node,
    node_list,
    packed_list,
    save,
    shape,
    signature,
)
from restored_models import SAVER, flipped, resource, restore, restore_all
from restored_models import reference as restored_reference

import tfacts

FREEZE = "freeze-variables"
PATH = const("path", 'string_val: "model"', "STRING")
W = {"w": Tensor([1, 2])}
PLAIN = restore("w") + resource("w", 2) + restore_all("w/set")
PRODUCT = floats("y", "Mul", "x", "w/read")
TWO = restore("w", "v") + resource("w", 2) + resource("v", 2, source="restore:1") + restore_all("w/set", "v/set")
BOTH = checkpoint(W | {"v": Tensor([3, 4])})
IDS = node("ids", "Cast", "x", SrcT=FLOAT, DstT=INT)
LAYER = function(
    "layer",
    {"x": FLOAT, "h": RESOURCE},
    {"y": "mul:z:0"},
    inner("read", "ReadVariableOp", "h", dtype=FLOAT) + inner("mul", "Mul", "x", "read:value:0", T=FLOAT),
)


@pytest.fixture
def load(tmp_path):
    def run(graph, files=None, rest="", outputs=("y:0",)):
        text = meta_graph(X + PATH + graph, fetching(*outputs) + SAVER + rest)
        return tfacts.load(write(save(tmp_path / "in", text), files or checkpoint(W)))

    return run


@pytest.fixture
def freeze(load, tmp_path):
    def run(*arguments, passes=(FREEZE,), **options):
        rewritten = load(*arguments, **options).rewrite(*passes)
        rewritten.save(tmp_path / "out", force=True)
        return Written(tmp_path / "out", rewritten.diagnostics, rewritten.summary)

    return run


def value_of(result, name="w"):
    tensor = result.nodes[f"{name}/frozen"].attr["value"].tensor
    return [each for (each,) in struct.iter_unpack("<f", tensor.tensor_content)] or list(tensor.string_val)


def frozen(result):
    return sorted(name.removesuffix("/frozen") for name in result.nodes if name.endswith("/frozen"))


def argument_types(function):
    return ["handle" if each.type == 20 else "value" for each in function.signature.input_arg]


@pytest.mark.parametrize("variable", [resource, restored_reference])
def test_a_request_gets_a_constant_and_the_restore_op_the_variable(freeze, variable):
    result = freeze(restore("w") + variable("w", 2) + restore_all("w/set") + PRODUCT)
    assert value_of(result) == [1, 2]
    assert result.kinds("serving_default") == ["Const", "Identity", "Mul"]
    assert "w" in result.upstream("restore_all")
    assert "froze 1 variable of up to 1.00 kB, and left 0" in result.summary
    assert not result.model.check().findings


def test_a_question_takes_the_default_limits(load):
    model = load(PLAIN + PRODUCT)
    assert len(model.query("frozen_variable").rows) == 1 and model.explain("frozen_variable(_, _, _)").holds
    assert not model.query("frozen_variable", passes=[f"{FREEZE}{{max-total-kb=0}}"]).rows


def test_each_kind_of_read_takes_the_value(freeze):
    graph = (
        node("rows", "ResourceGather", "w", "ids", dtype=FLOAT, Tindices=INT, batch_dims="i: 0")
        + node("cells", "ResourceGatherNd", "w", "ids", dtype=FLOAT, Tindices=INT)
        + node("sizes", "VariableShape", "w", out_type=INT)
        + node("known", "VarIsInitializedOp", "w")
    )
    names = ["rows", "cells", "sizes", "known"]
    result = freeze(PLAIN + IDS + graph, outputs=[f"{name}:0" for name in names])
    assert [result.nodes[name].op for name in names] == ["Gather", "GatherNd", "Shape", "Const"]
    assert all("w" not in result.upstream(name) and "w/frozen" in result.upstream(name) for name in names)
    assert not [each for each in result.model.check().findings if each.severity == "error"]


def test_the_constant_and_its_reads_get_the_device_of_the_variable(freeze):
    graph = PLAIN.replace('op: "VarHandleOp"', 'op: "VarHandleOp" device: "/cpu:0"')
    result = freeze(graph.replace('op: "ReadVariableOp"', 'op: "ReadVariableOp" device: "/gpu:0"') + PRODUCT)
    assert (result.nodes["w/frozen"].device, result.nodes["w/read"].device) == ("/cpu:0", "/cpu:0")


HALVES = Partitioned((2, 2), {((0, -1), (n, 1)): Tensor([1 + n, 3 + n], (2, 1)) for n in range(2)})


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize(
    ("stored", "slice", "sizes", "expected"),
    [
        (HALVES, "", (2, 2), [1, 2, 3, 4]),
        (HALVES, "2 2 -:1,1", (2, 1), [2, 4]),
        (HALVES, "2 2 1,1:-", (1, 2), [3, 4]),
        (Tensor(list(range(300))), "300 50,200", (200,), list(range(50, 250))),
    ],
)
def test_slices_are_cut_and_joined(freeze, stored, slice, sizes, expected, order):
    graph = restore("w", slices=[slice]) + resource("w", *sizes) + restore_all("w/set") + PRODUCT
    assert value_of(freeze(graph, checkpoint({"w": stored}, order=order))) == expected


@pytest.mark.parametrize("words", [[b"", b"\xff" * 300], [b"word %d" % n for n in range(200)]])
def test_strings(freeze, words):
    graph = restore("w", types=["STRING"]) + resource("w", len(words)).replace(FLOAT, STRING) + restore_all("w/set")
    assert value_of(freeze(graph, checkpoint({"w": Tensor(words, dtype="STRING")}), outputs=["w/read:0"])) == words


def test_a_damaged_tensor_is_refused(load):
    with pytest.raises(tfacts.InputError, match="the tensor 'w' is damaged"):
        load(PLAIN + PRODUCT, flipped(checkpoint(W), data_file(), 5)).rewrite(FREEZE)


def test_a_shared_function_gets_a_copy_for_the_calls_with_constants(freeze):
    graph = (
        TWO + LAYER + call("a", "layer", {"x": FLOAT, "w": RESOURCE}) + call("y", "layer", {"a": FLOAT, "v": RESOURCE})
    )
    result = freeze(graph, BOTH)
    assert [result.nodes[name].attr["f"].func.name for name in "ay"] == ["layer_frozen"] * 2
    assert (value_of(result, "w"), value_of(result, "v")) == ([1, 2], [3, 4])
    assert argument_types(result.functions["layer"]) == ["value", "handle"]
    assert argument_types(result.functions["layer_frozen"]) == ["value", "value"]
    assert not result.model.check().findings

    update = node("bump", "AssignAddVariableOp", "v", "x", dtype=FLOAT) + floats("z", "Identity", "x", "^bump")
    result = freeze(graph + update, BOTH, signature("bump", {"x": "x:0"}, {"z": "z:0"}))
    assert [result.nodes[name].attr["f"].func.name for name in "ay"] == ["layer_frozen", "layer"]
    assert "'v' stays a variable: a request writes it" in result.diagnostics


def loop(name, start, variable, body="step"):
    functions = {"cond": 'func { name: "test" }', "body": f'func {{ name: "{body}" }}'}
    return node(name, "While", start, variable, T=f"list {{ {FLOAT} {RESOURCE} }}", **functions)


STEP = LAYER.replace('"layer"', '"step"').replace(
    f'output_arg {{ name: "y" {FLOAT} }} }}',
    f'output_arg {{ name: "y" {FLOAT} }} output_arg {{ name: "same" {RESOURCE} }} }} ret {{ key: "same" value: "h" }}',
)
LOOPED = STEP + function("test", {"x": FLOAT, "h": RESOURCE}, {"y": "x"}, "") + floats("y", "Identity", "loop")
SINK = (FREEZE, "prune-unreachable", "narrow-loops")


def test_a_loop_takes_the_constant_and_then_holds_it(freeze):
    graph = PLAIN + LOOPED + loop("first", "x", "w") + loop("loop", "first", "w")
    result = freeze(graph)
    assert [argument_types(result.functions[name]) for name in ("step_frozen", "test_frozen")] == [["value"] * 2] * 2
    assert not result.model.check().findings

    result = freeze(graph, passes=SINK)
    assert (list(result.nodes["loop"].input), frozen(result)) == (["first"], [])
    assert [each.op for each in result.functions["step_frozen"].node_def] == ["Const", "Identity", "Mul"]
    assert [argument_types(each) for each in result.functions.values()] == [["value"]] * 2
    assert not result.model.check().findings


def test_loops_that_give_one_body_different_constants_carry_them(freeze):
    result = freeze(TWO + LOOPED + loop("first", "x", "w") + loop("loop", "first", "v"), BOTH, passes=SINK)
    assert frozen(result) == ["v", "w"] and "moved 0 constants" in result.summary


@pytest.mark.parametrize("user", [floats("z", "Neg", "c"), floats("z", "Neg", "loop:1"), floats("z", "Neg", "x", "^c")])
def test_a_constant_that_is_needed_outside_is_not_sunk(freeze, user):
    graph = LOOPED.replace('"ReadVariableOp"', '"Identity"').replace('"dtype"', '"T"').replace(":value:", ":output:")
    graph = PLAIN + (graph + loop("loop", "x", "c")).replace(RESOURCE, FLOAT) + const("c")
    assert "moved 1 constant" in freeze(graph, passes=["narrow-loops"]).summary
    assert "moved 0 constants" in freeze(graph + user, outputs=["y:0", "z:0"], passes=["narrow-loops"]).summary


def test_v1_control_flow_carries_the_value(freeze):
    graph = restore("w") + restored_reference("w", 2) + restore_all("w/set") + const("on", "bool_val: true", "BOOL")
    result = freeze(graph + floats("gate", "RefSwitch", "w", "on") + floats("y", "Mul", "x", "gate:1"))
    assert (result.nodes["gate"].op, result.nodes["gate"].input[0]) == ("Switch", "w/frozen")


SNAPSHOT = packed_list("variables", "VariableDef", 'variable_name: "w:0" snapshot_name: "w/read:0" is_resource: true')


def test_a_listed_snapshot_stays_a_read(freeze):
    result = freeze(PLAIN + PRODUCT, rest=SNAPSHOT)
    assert (result.nodes["w/read"].op, result.nodes["y"].input[1]) == ("ReadVariableOp", "w/frozen")


SET_AGAIN = const("zero") + node("again", "AssignVariableOp", "w", "zero", dtype=FLOAT)
VARIABLE = restore("w") + resource("w", 2)
IMAGE = node(
    "sizes", "Const", dtype=INT, value="tensor { dtype: DT_INT32 tensor_shape { dim { size: 4 } } int_val: 2 }"
)
IMAGE += floats("image", "Reshape", "x", "sizes")
STAYING = {
    "init": ("the init op writes it", PLAIN + PRODUCT + SET_AGAIN, node_list("legacy_init_op", "again")),
    "twice": ("does not simply give", VARIABLE + SET_AGAIN + restore_all("w/set", "again") + PRODUCT, ""),
    "computed": ("does not simply give", PLAIN.replace('"Identity"', '"Neg"') + PRODUCT, ""),
    "not restored": ("does not simply give", VARIABLE + restore_all() + PRODUCT, ""),
    "other file": (
        "does not simply give",
        PLAIN.replace('input: "path"', 'input: "file"') + PATH.replace('"path"', '"file"') + PRODUCT,
        "",
    ),
    "shape": ("does not declare", PLAIN.replace(shape(2) + " }", shape(3) + " }") + PRODUCT, ""),
    "dtype": (
        "read as another dtype",
        PLAIN + node("y", "ReadVariableOp", "w", dtype="type: DT_DOUBLE"),
        "",
    ),
    "second handle": (
        "another handle",
        PLAIN + handle("w", 2).replace('name: "w"', 'name: "twin"') + node("r", "ReadVariableOp", "twin", dtype=FLOAT)
        + floats("y", "Mul", "r", "w/read"),
        "",
    ),
    "fed": ("feeds or fetches", PLAIN + PRODUCT, signature("own", {"w": ("w:0", "RESOURCE")}, {"y": "w/read:0"})),
    "snapshot": ("lists as its snapshot", PLAIN + PRODUCT, SNAPSHOT + signature("w", {}, {"w": "w/read:0"})),
    "read while restoring": ("the restore op shares", VARIABLE + restore_all("w/set", "w/read") + PRODUCT, ""),
    "batched gather": (
        "has no form",
        PLAIN + IDS + node("y", "ResourceGather", "w", "ids", dtype=FLOAT, Tindices=INT, batch_dims="i: 1"),
        "",
    ),
    "shared handle": (
        "an op that no request runs",
        PLAIN + node("copy", "Identity", "w", T=RESOURCE) + node("y", "ReadVariableOp", "copy", dtype=FLOAT)
        + node("train", "AssignAddVariableOp", "copy", "x", dtype=FLOAT),
        "",
    ),
    "python": ("may change", PLAIN + PRODUCT.replace('"x"', '"f"') + node("f", "PyFunc", Tout=f"list {{ {FLOAT} }}"), ""),
    "loop and graph": ("several functions", PLAIN + LOOPED + loop("loop", "w/read", "w"), ""),
    "random": ("optimize it wrongly", PLAIN + floats("y", "FractionalMaxPool", "w/read"), ""),
    "path": ("optimize it wrongly", PLAIN + floats("name", "AsString", "w/read") + node("y", "ReadFile", "name"), ""),
    "sizes": (
        "refuse the model",
        PLAIN + node("sizes", "Cast", "w/read", SrcT=FLOAT, DstT=INT) + floats("y", "Reshape", "x", "sizes"),
        "",
    ),
    "divided convolution": (
        "optimize it wrongly",
        PLAIN + IMAGE + const("filter", shape=[1, 1, 2, 2]) + floats("conv", "Conv2D", "image", "filter")
        + floats("part", "RealDiv", "conv", "w/read") + const("two") + floats("y", "Mul", "part", "two"),
        "",
    ),
}  # fmt: skip


@pytest.mark.parametrize("case", STAYING)
def test_a_variable_stays(freeze, case):
    reason, graph, rest = STAYING[case]
    result = freeze(graph, rest=rest)
    assert not frozen(result) and reason in result.diagnostics


@pytest.mark.parametrize(
    ("values", "work", "expected"),
    [
        ([0, 0], "Identity", []),
        ([0, 1], "Identity", ["w"]),
        ([0, 0], "Tanh", []),
        ([0, 0], "Exp", ["w"]),
        ([1, 1], "Log", []),
        ([1, 2], "Log", ["w"]),
        ([-1, -2], "Relu", []),
        ([1e-30, 0], "Square", []),
    ],
)
@pytest.mark.parametrize("variable", [resource, restored_reference])
def test_a_factor_of_zeros_stays_hidden(freeze, variable, values, work, expected):
    graph = restore("w") + variable("w", 2) + restore_all("w/set") + floats("factor", work, "w/read")
    result = freeze(graph + floats("y", "Mul", "x", "factor"), checkpoint({"w": Tensor(values)}))
    assert frozen(result) == expected and ("all zeros" in result.diagnostics) != bool(expected)


def test_zeros_stay_only_as_a_factor_of_what_may_not_be_finite(freeze):
    files = checkpoint({"w": Tensor([0, 0]), "v": Tensor([3, 4])})
    shift = floats("shift", "Mul", "w/read", "v/read") + floats("y", "AddV2", "x", "shift")
    assert frozen(freeze(TWO + shift, files)) == ["v", "w"]
    update = signature("set", {"x": ("x:0", "FLOAT")}, {"y": "done:0"})
    setter = node("put", "AssignVariableOp", "v", "x", dtype=FLOAT) + floats("done", "Identity", "x", "^put")
    assert frozen(freeze(TWO + shift + setter, files, rest=update)) == []


def test_a_variable_that_is_written_is_not_called_zeros(freeze):
    _, graph, rest = STAYING["init"]
    assert "all zeros" not in freeze(graph, rest=rest).diagnostics


def test_damaged_slices_have_no_magnitude(load, tmp_path):
    graph = restore("w") + resource("w", 2, 2) + restore_all("w/set") + PRODUCT
    load(graph, flipped(checkpoint({"w": HALVES}), data_file(0, 1), 0)).write_facts(tmp_path / "facts")
    assert not (tmp_path / "facts" / "stored_magnitude.facts").read_text()


def test_a_shared_function_keeps_only_the_zeros(freeze):
    graph = (
        TWO + LAYER + call("a", "layer", {"x": FLOAT, "w": RESOURCE}) + call("y", "layer", {"a": FLOAT, "v": RESOURCE})
    )
    assert frozen(freeze(graph, checkpoint({"w": Tensor([0, 0]), "v": Tensor([3, 4])}))) == ["v"]


@pytest.mark.parametrize(("sizes", "expected"), [((1, 2, 1, 1), []), ((1,), []), ((1, 1, 1, 2), ["w"]), ((2,), ["w"])])
def test_a_term_after_a_bias_needs_all_channels(freeze, sizes, expected):
    graph = restore("w") + resource("w", *sizes) + restore_all("w/set") + IMAGE
    graph += floats("biased", "BiasAdd", "image", "x") + floats("y", "AddV2", "biased", "w/read")
    assert frozen(freeze(graph, checkpoint({"w": Tensor([1] * max(sizes), sizes)}))) == expected


@pytest.mark.parametrize(
    ("options", "expected"),
    [("", ["v", "w"]), ("max-variable-kb=79", ["w"]), ("max-total-kb=80", ["w"]), ("max-total-kb=0", [])],
)
def test_the_smallest_come_first(freeze, options, expected):
    graph = TWO.replace(resource("v", 2, source="restore:1"), resource("v", 20_000, source="restore:1"))
    files = checkpoint(W | {"v": Tensor([1] * 20_000)})
    result = freeze(graph, files, outputs=["w/read:0", "v/read:0"], passes=[f"{FREEZE}{{{options}}}"])
    assert frozen(result) == expected and options.partition("=")[0] in result.diagnostics


def test_a_large_table_of_embeddings_stays(freeze):
    graph = restore("w") + resource("w", 20_000) + restore_all("w/set") + IDS
    graph += node("y", "ResourceGather", "w", "ids", dtype=FLOAT, Tindices=INT)
    assert "look up rows" in freeze(graph, checkpoint({"w": Tensor([1] * 20_000)})).diagnostics


def test_a_limit_must_be_a_number(load):
    with pytest.raises(tfacts.InputError, match="must be a number"):
        load(PLAIN + PRODUCT).rewrite(f"{FREEZE}{{max-total-kb=1M}}")


def test_a_train_op_is_refused(load):
    train = signature("__saved_model_train_op", {}, {"__saved_model_train_op": "again"})
    with pytest.raises(tfacts.RewriteRefused, match="train op"):
        load(PLAIN + PRODUCT + SET_AGAIN, rest=train).rewrite(FREEZE)


def test_a_frozen_reference_with_a_listed_snapshot_does_not_become_a_resource(freeze):
    graph = restore("w") + restored_reference("w", 2) + restore_all("w/set") + PRODUCT
    listed = packed_list("variables", "VariableDef", 'variable_name: "w:0" snapshot_name: "w/read:0"')
    result = freeze(graph, rest=listed, passes=(FREEZE, "tfrt-convert-ref-variables"))
    assert (result.nodes["w"].op, result.nodes["w/read"].input[0]) == ("VariableV2", "w/frozen")
