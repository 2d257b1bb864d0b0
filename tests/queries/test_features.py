"""The features that a signature parses. reference_tests holds each op that parses against TensorFlow."""

import pytest
from graphs import FLOAT, STRING, const, meta_graph, node, save, shape, signature
from support import model

import tfacts
from tfacts import Feature

INPUTS = node("text", "Placeholder", dtype=STRING) + node("other", "Placeholder", dtype=STRING)
DEFAULTS = const("none", "", shape=[0]) + const("one", shape=[1]) + node("given", "Placeholder", dtype=FLOAT)
FEEDS = {"examples": "text:0", "other": "other:0", "given": "given:0"}


def strings(name, *texts):
    return const(name, " ".join(f'string_val: "{text}"' for text in texts), "STRING", [len(texts)])


def parser(name, dense, sparse=(), source="text", keys=None):
    """`dense` has the default and the size of each feature."""
    operands = (source, f"{name}/no", f"{name}/sparse", keys or f"{name}/dense", f"{name}/no")
    attributes = {
        "Tdense": f"list {{ {' '.join([FLOAT] * len(dense))} }}",
        "dense_shapes": f"list {{ {' '.join(shape(size) for _, size in dense.values())} }}",
        "num_sparse": f"i: {len(sparse)}",
        "sparse_types": f"list {{ {' '.join([STRING] * len(sparse))} }}",
        "ragged_value_types": "list {}",
        "ragged_split_types": "list {}",
    }
    lists = strings(f"{name}/no") + strings(f"{name}/sparse", *sparse) + strings(f"{name}/dense", *dense)
    return lists + node(name, "ParseExampleV2", *operands, *(default for default, _ in dense.values()), **attributes)


def parsing(folder, graph, *outputs):
    declared = signature("s", FEEDS, {name: f"{name}:0" for name in outputs})
    return tfacts.load(save(folder, meta_graph(INPUTS + DEFAULTS + graph, declared))).signatures["s"]


def test_only_a_feature_of_fixed_length_without_a_default_is_required(tmp_path):
    found = parsing(tmp_path, parser("p", {"a": ("none", 1), "b": ("one", 1), "c": ("none", -1)}, ["d"]), "p")
    assert not found.has_unknown_features
    assert found.features == (
        Feature("a", "examples", "dense", "float32", (1,), True),
        Feature("b", "examples", "dense", "float32", (1,), False),
        Feature("c", "examples", "dense", "float32", (None,), False),
        Feature("d", "examples", "sparse", "string", (None,), False),
    )


def test_more_names_than_inference_keeps_are_read(tmp_path):
    names = [f"f{number:03}" for number in range(100)]
    found = parsing(tmp_path, parser("p", dict.fromkeys(names, ("none", 1))), "p")
    assert [each.name for each in found.features] == names


def test_a_feature_is_required_if_any_op_that_runs_requires_it(tmp_path):
    graph = parser("p", {"a": ("none", 1)}) + parser("q", {"a": ("one", 1)})
    assert [each.is_required for each in parsing(tmp_path / "both", graph, "p", "q").features] == [True]
    assert [each.is_required for each in parsing(tmp_path / "one", graph, "q").features] == [False]


def test_each_feature_is_tied_to_its_input(tmp_path):
    graph = node("decoded", "DecodeBase64", "other") + parser("p", {"a": ("none", 1)})
    found = parsing(tmp_path, graph + parser("q", {"b": ("none", 1)}, source="decoded"), "p", "q")
    assert {each.name: each.input for each in found.features} == {"a": "examples", "b": "other"}


def test_a_constant_example_asks_nothing_of_a_request(tmp_path):
    assert not parsing(tmp_path, strings("own", "") + parser("p", {"a": ("none", 1)}, source="own"), "p").features


@pytest.mark.parametrize(("default", "keys", "expected"), [("given", None, [None]), ("none", "other", [])])
def test_what_the_request_decides_is_unknown(tmp_path, default, keys, expected):
    found = parsing(tmp_path, parser("p", {"a": (default, 1)}, keys=keys), "p")
    assert found.has_unknown_features and [each.is_required for each in found.features] == expected


def test_each_of_many_signatures_has_its_own_features(tmp_path):
    graph = "".join(parser(f"p{n}", {f"f{n}": ("none", 1)}) for n in range(20))
    declared = "".join(signature(f"f{n}", FEEDS, {"y": f"p{n}:0"}) for n in range(20))
    found = tfacts.load(save(tmp_path, meta_graph(INPUTS + DEFAULTS + graph, declared))).signatures
    assert len(found) == 20 and all([each.name for each in found[name].features] == [name] for name in found)


def test_two_inputs_that_pass_through_one_function_are_not_confused():
    def parse(name):
        return f"""%{name}1 = func.call @same(%{name}) : (!s) -> !s
            %{name}2 = "tf.Const"() {{value = dense<"{name}"> : !k}} : () -> !k
            %{name}3 = "tf.ParseExampleV2"(%{name}1, %no, %no, %{name}2, %no, %none) {{num_sparse = 0 : i64,
                dense_shapes = [#tf_type.shape<>], resultSegmentSizes = array<i32: 0, 0, 0, 1, 0, 0>}}
                : (!s, !e, !e, !k, !e, tensor<0xf32>) -> tensor<?xf32>"""

    found = model(f"""
        !s = tensor<?x!tf_type.string>
        !k = tensor<1x!tf_type.string>
        !e = tensor<0x!tf_type.string>
        func.func private @same(%x: !s) -> !s {{ return %x : !s }}
        func.func @f(%a: !s, %b: !s) {{
            %no = "tf.Const"() {{value = dense<> : !e}} : () -> !e
            %none = "tf.Const"() {{value = dense<> : tensor<0xf32>}} : () -> tensor<0xf32>
            {parse("a")}
            {parse("b")}
            return
        }}""").signatures["f"]
    assert found.features == tuple(
        Feature(*each, "dense", "float32", (), True) for each in (("a", "arg0"), ("b", "arg1"))
    )
