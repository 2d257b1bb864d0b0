import numpy as np
import pytest
from array_graphs import array, held, inputs_of
from graphs import FLOAT, fetching, floats, handle, node, node_list, shape, signature

FOLD = ("fold-batch-norm", "fold-constants")
_RANDOM = np.random.default_rng(0)
W, SCALE, SHIFT = (_RANDOM.normal(size=size).astype("f4") for size in ((1, 1, 2, 4), 4, 4))
MEAN, VARIANCE = np.float32([1, 2, 3, 4]), np.float32([4, 1, 0, 9])
VECTORS = array("scale", SCALE) + array("shift", SHIFT) + array("mean", MEAN) + array("variance", VARIANCE)
WINDOW = {"strides": "list { i: [1, 1, 1, 1] }", "padding": 's: "SAME"'}
FIRST = {"data_format": 's: "NCHW"'}
CHAIN = floats("scaled", "Mul", "scale", "layer") + floats("y", "AddV2", "scaled", "shift")


def image(*sizes):
    return node("x", "Placeholder", dtype=FLOAT, shape=shape(*sizes or (-1, 4, 4, 2)))


def convolution(weights=W, op="Conv2D", **attributes):
    return array("w", weights) + floats("layer", op, "x", "w", **WINDOW, **attributes)


def norm(name="y", given="layer", **attributes):
    attributes = {"U": FLOAT, "is_training": "b: false", "epsilon": "f: 0.25", **attributes}
    return floats(name, "FusedBatchNormV3", given, "scale", "shift", "mean", "variance", **attributes)


def assert_folded(written, weights, bias, name="y"):
    layer, found = inputs_of(written, name)
    assert (written.nodes[name].op, layer.name) == ("BiasAdd", "layer")
    np.testing.assert_allclose(held(inputs_of(written, "layer")[1]), weights, rtol=1e-6)
    np.testing.assert_allclose(held(found), bias, rtol=1e-5)
    assert not written.model.query("absorbed_step").rows


@pytest.mark.parametrize("layout", [{}, FIRST])
def test_a_bias_and_a_batch_norm_go_into_the_convolution(rewrite, layout):
    graph = (
        image(-1, 2, 2, 2) + VECTORS + convolution(**layout) + floats("biased", "BiasAdd", "layer", "scale", **layout)
    )
    written = rewrite(graph + norm(given="biased", **layout), fetching("y:0"), *FOLD)
    factor = SCALE / np.sqrt(VARIANCE + 0.25)
    assert_folded(written, W * factor, (SCALE - MEAN) * factor + SHIFT)
    assert written.nodes["y"].attr["data_format"].s == (b"NCHW" if layout else b"NHWC")
    assert "moved 2 ops into the weights and bias of 1 layer" in written.summary


def test_the_channels_of_a_depthwise_convolution_span_two_axes(rewrite):
    weights = W.reshape(2, 1, 2, 2)
    written = rewrite(image() + VECTORS + convolution(weights, "DepthwiseConv2dNative") + CHAIN, fetching("y:0"), *FOLD)
    assert_folded(written, weights * SCALE.reshape(2, 2), SHIFT)


def test_transposed_weights_are_scaled_by_rows(rewrite):
    graph = image(-1, 2) + VECTORS + array("w", W[0, 0].T) + floats("layer", "MatMul", "x", "w", transpose_b="b: true")
    graph += floats("centred", "Sub", "layer", "mean") + array("two", np.float32(2))
    written = rewrite(graph + floats("y", "RealDiv", "centred", "two"), fetching("y:0"), *FOLD)
    assert_folded(written, W[0, 0].T / 2, -MEAN / 2)


def test_the_bias_of_a_one_dimensional_convolution_goes_before_its_squeeze(rewrite):
    graph = image(-1, 1, 4, 2) + convolution() + floats("flat", "Squeeze", "layer", squeeze_dims="list { i: -3 }")
    graph += array("shift", SHIFT) + array("sizes", np.int32([1, 1, 4])) + floats("bias", "Reshape", "shift", "sizes")
    written = rewrite(graph + floats("y", "AddV2", "flat", "bias"), fetching("y:0"), *FOLD)
    assert written.nodes["y"].op == "Squeeze"
    assert_folded(written, W, SHIFT, written.nodes["y"].input[0])


def test_a_chain_ends_at_a_value_that_is_seen(rewrite):
    graph = image() + VECTORS + convolution() + norm("seen") + floats("y", "Mul", "seen", "scale")
    written = rewrite(graph, fetching("y:0", "seen:0"), *FOLD)
    factor = SCALE / np.sqrt(VARIANCE + 0.25)
    assert_folded(written, W * factor, SHIFT - MEAN * factor, "seen")
    assert written.nodes["y"].op == "Mul"


def scaled_by(values):
    return array("factor", np.asarray(values, "f4")) + floats("y", "Mul", "layer", "factor")


@pytest.mark.parametrize(
    ("rest", "fetched"),
    [
        (CHAIN, "layer:0"),
        (CHAIN + floats("other", "Neg", "layer"), "other:0"),
        (CHAIN + floats("other", "Neg", "x", "^layer"), "other:0"),
        (floats("y", "Mul", "layer", "scale", "^x"), "y:0"),
        (floats("y", "Sub", "shift", "layer"), "y:0"),
        (floats("y", "RealDiv", "scale", "layer"), "y:0"),
        (floats("y", "RealDiv", "layer", "variance"), "y:0"),
        (scaled_by(SCALE.reshape(4, 1)), "y:0"),
        (scaled_by(SCALE.reshape(1, 1, 1, 1, 4)), "y:0"),
        (scaled_by(np.ones((4, 4))), "y:0"),
        (scaled_by([1, 2, 3]), "y:0"),
        (scaled_by([1, 2, 3, np.inf]), "y:0"),
        (scaled_by([1, 2, 3, np.nan]), "y:0"),
        (scaled_by([1, 2, 3, 1e30]), "y:0"),
        (norm(is_training="b: true"), "y:0"),
        (norm(epsilon="f: 0"), "y:0"),
        (norm(**FIRST), "y:0"),
        (norm(), "y:1"),
        (norm("n") + array("rows", SHIFT.reshape(1, 4, 1, 1)) + floats("y", "AddV2", "n", "rows"), "y:0"),
    ],
)
def test_what_is_no_hidden_scale_or_shift_of_the_channels_stays(rewrite, rest, fetched):
    graph, entries = image() + VECTORS + convolution() + rest, fetching("y:0", fetched)
    assert rewrite(graph, entries, FOLD[0]).nodes == rewrite(graph, entries).nodes


@pytest.mark.parametrize(
    "layer",
    [image(-1, 4, 4, 4) + convolution(), image(-1, 4, 4, -1) + convolution(), image() + convolution(W[..., :1])],
)
def test_a_convolution_that_may_be_in_groups_or_is_broadcast_stays(rewrite, layer):
    assert rewrite(layer + VECTORS + CHAIN, fetching("y:0"), *FOLD).nodes["y"].op == "AddV2"


def test_a_depthwise_convolution_with_explicit_padding_stays(rewrite):
    layer = convolution(W.reshape(2, 1, 2, 2), "DepthwiseConv2dNative", explicit_paddings=f"list {{ i: {[0] * 8} }}")
    written = rewrite(image() + VECTORS + layer.replace("SAME", "EXPLICIT") + CHAIN, fetching("y:0"), *FOLD)
    assert written.nodes["y"].op == "AddV2"
    assert "explicit padding" in str(written.model.explain('absorbed_step("layer", _, _)'))


def test_half_precision_stays(rewrite):
    graph = image() + floats("layer", "Conv2D", "x", "w", **WINDOW) + CHAIN
    constants = (array(name, each.astype("f2")) for name, each in (("w", W), ("scale", SCALE), ("shift", SHIFT)))
    assert (
        rewrite(graph.replace("DT_FLOAT", "DT_HALF") + "".join(constants), fetching("y:0"), *FOLD).nodes["y"].op
        == "AddV2"
    )


def test_a_scale_that_some_signature_feeds_stays(rewrite):
    entries = fetching("y:0") + signature("other", {"x": "x:0", "scale": ("scale:0", "FLOAT")}, {"y": "y:0"})
    assert "scaled" in rewrite(image() + VECTORS + convolution() + CHAIN, entries, *FOLD).nodes


@pytest.mark.parametrize(("second", "left"), [("scale", 0), ("mean", 2)])
def test_large_weights_are_not_doubled(rewrite, second, left):
    weights = _RANDOM.normal(size=(2000, 4)).astype("f4")
    graph = image(-1, 2000) + VECTORS + array("w", weights) + floats("layer", "MatMul", "x", "w") + CHAIN
    graph += floats("minus", "Neg", "x") + floats("again", "MatMul", "minus", "w") + floats("z", "Mul", "again", second)
    written = rewrite(graph, fetching("y:0", "z:0"), *FOLD)
    assert written.meta_graph.ByteSize() < 1.1 * weights.nbytes
    assert [each.op for each in written.nodes.values()].count("Mul") == left


def test_weights_in_a_variable_get_their_bias_and_keep_their_scale(rewrite):
    graph = image(-1, 2) + VECTORS + handle("v", 2, 4) + array("w", W[0, 0])
    graph += node("init", "AssignVariableOp", "v", "w", dtype=FLOAT) + node("read", "ReadVariableOp", "v", dtype=FLOAT)
    graph += floats("layer", "MatMul", "x", "read") + floats("biased", "AddV2", "layer", "shift")
    entries = fetching("y:0") + node_list("legacy_init_op", "init")
    written = rewrite(graph + floats("y", "Mul", "biased", "scale"), entries, *FOLD)
    assert [written.nodes[name].op for name in ("biased", "y")] == ["BiasAdd", "Mul"]
    assert [reason for _, reason in written.model.query("unscaled_layer").rows] == ["its weights are no constant"]
