"""What a summary says of a model's signatures, MetaGraphs, functions and ops."""

import pytest
from graphs import FLOAT, MODEL, X, binary, const, fetching, floats, meta_graph, node, reference, save, shape, signature
from support import model

import tfacts
from tfacts import Function, OpCount, Tensor

NEGATE = node("x", "Placeholder", dtype=FLOAT, shape=shape(-1, 3)) + floats("y", "Neg", "x")


def describe(folder, text):
    return tfacts.load(save(folder, text)).describe()


def test_a_signature_has_its_method_tensors_and_defaults(tmp_path):
    rest = 'method_name: "predict" defaults { key: "a" value { dtype: DT_FLOAT } }'
    declared = signature("s", {"a": ("x:0", "FLOAT", [-1, 2**40])}, {"b": ("y:0", "FLOAT")}, rest)
    loaded = tfacts.load(save(tmp_path, meta_graph(NEGATE, declared)))
    assert loaded.signatures == loaded.describe().signatures
    found = loaded.signatures["s"]
    assert found.method == "predict" and not found.is_guess
    assert found.inputs == {"a": Tensor("float32", (None, 2**40), "x:0", has_default=True)}
    assert found.outputs == {"b": Tensor("float32", None, "y:0")}


def test_a_sparse_output_lists_its_components_in_order(tmp_path):
    parts = 'values_tensor_name: "y:0" indices_tensor_name: "i:0" dense_shape_tensor_name: "gone:0"'
    declared = signature("s", {"x": "x:0"}, {}, f'outputs {{ key: "o" value {{ coo_sparse {{ {parts} }} }} }}')
    summary = describe(tmp_path, meta_graph(NEGATE + const("i", "", "INT64", [1, 2]), declared))
    output = summary.signatures["s"].outputs["o"]
    assert output.encoding == "sparse"
    assert [(each.tensor, each.dtype) for each in output.components] == [
        ("i:0", "int64"),
        ("y:0", "float32"),
        ("gone:0", ""),
    ]


def test_of_several_meta_graphs_that_no_server_takes_the_likeliest_is_described(tmp_path):
    summary = describe(tmp_path, meta_graph(X, tag="train") + meta_graph(NEGATE, fetching("y:0"), tag="gpu"))
    assert (summary.tags, summary.tag_sets) == (("gpu",), (("train",), ("gpu",)))
    assert list(summary.signatures) == ["serving_default"]


def test_a_model_without_signatures_is_described(tmp_path):
    summary = describe(
        tmp_path, meta_graph(NEGATE).replace('tags: "serve"', 'tags: "serve" tensorflow_version: "2.15.1"')
    )
    assert (summary.signatures, summary.written_by, summary.init_op) == ({}, "2.15.1", None)


def test_nothing_is_claimed_of_a_signature_that_names_a_missing_tensor(tmp_path):
    (found,) = describe(tmp_path, meta_graph(NEGATE, fetching("gone:0"))).signatures.values()
    assert (found.is_stateless, found.is_deterministic, found.batching) == (None, None, "unsafe")
    assert found.reasons["stateless"] == "names a tensor that the graph lacks"


@pytest.fixture
def graph(tmp_path):
    training = reference("v") + const("one") + floats("set", "Assign", "v", "one") + floats("read", "Identity", "v")
    training += floats("gradients/y_grad/Neg", "Neg", "x")
    (tmp_path / "graph.pb").write_bytes(binary(NEGATE + training + floats("step", "AssignSub", "v", "x"), "GraphDef"))
    return tmp_path / "graph.pb"


def test_a_bare_graph_has_likely_inputs_and_outputs(graph):
    (found,) = tfacts.load(graph).signatures.values()
    assert found.is_guess and found.is_stateless is None
    assert found.inputs == {"x:0": Tensor("float32", (None, 3), "x:0")}
    assert found.outputs == {"y:0": Tensor("float32", (None, 3), "y:0")}


def test_the_tensors_that_the_user_names_have_inferred_types(graph):
    found = tfacts.load(graph, inputs=["x"], outputs=["y"]).signatures["main"]
    assert found.is_stateless and not found.is_guess
    assert found.outputs == {"y": Tensor("float32", (None, 3), "y")}


def test_a_public_function_is_a_signature():
    summary = model('func.func @f(%x: !f) -> !f { %y = "tf.Neg"(%x) : (!f) -> !f\n return %y : !f }').describe()
    assert summary.signatures["f"].inputs == {"arg0": Tensor("float32", (), "arg0")}
    assert summary.ops == (OpCount("Neg", 1, 1),) and summary.oldest_release is None


def test_ops_are_counted_in_all_and_as_served(tmp_path):
    summary = describe(tmp_path, MODEL)
    counts = {each.op: each[1:] for each in summary.ops}
    assert (counts["AddV2"], counts["RestoreV2"], counts["AssignAddVariableOp"]) == ((1, 1), (1, 0), (1, 0))
    assert sum(each.nodes for each in summary.ops) == 13 and summary.init_op == "NoOp"


def test_the_functions_of_the_object_graph_have_their_arguments(tmp_path):
    names = " ".join(f'values {{ string_value: "{name}" }}' for name in ("self", "x", "training"))
    spec = f'fullargspec {{ named_tuple_value {{ values {{ key: "args" value {{ list_value {{ {names} }} }} }} }} }}'
    given = f"values {{ tensor_spec_value {{ dtype: DT_FLOAT {shape(-1, 3)} }} }} values {{ bool_value: false }}"
    keywords = 'dict_value { fields { key: "mask" value { none_value {} } } }'
    arguments = f"tuple_value {{ values {{ tuple_value {{ {given} }} }} values {{ {keywords} }} }}"
    objects = f"""object_graph_def {{
        nodes {{ children {{ node_id: 1 local_name: "__call__" }} children {{ node_id: 9 local_name: "lost" }} }}
        nodes {{ function {{ concrete_functions: ["f", "lost"] function_spec {{ {spec} is_method: true }} }} }}
        concrete_functions {{ key: "f" value {{ canonicalized_input_signature {{ {arguments} }} }} }} }}"""
    expected = Function("__call__", ("x=float32[?, 3], training=False, mask=None",))
    assert describe(tmp_path, meta_graph(X, objects)).functions == (expected,)
