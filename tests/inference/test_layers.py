import pytest
from inference.nodes import B, T, infer, node, results_of, shaped

from tfacts.inference.node import Conflict
from tfacts.inference.tensors import UNKNOWN, shape_text
from tfacts.inference.transfers.einsum import einsum_axes

IMAGE = shaped(B, 9, 8, 6)
VALID, SAME = ({"padding": each, "strides": [1, 2, 2, 1]} for each in ("VALID", "SAME"))
DENSE = {"padding": "VALID", "strides": [1, 1, 1, 1]}
FIRST = {"padding": "SAME", "strides": [1, 1, 2, 2], "data_format": "NCHW"}
PADDED = {**DENSE, "padding": "EXPLICIT", "explicit_paddings": [0, 0, 1, 2, 0, 0, 0, 0]}
CHANNELS = [shaped(6)] * 4

SHAPES = [
    ("MatMul", [shaped(B, 3), shaped(3, 4)], {}, "[x[0], 4]"),
    ("MatMul", [shaped(3, B), shaped(4, 3)], {"transpose_a": True, "transpose_b": True}, "[x[0], 4]"),
    ("MatMul", [UNKNOWN, shaped(3, 4)], {}, "[?, 4]"),
    ("BatchMatMulV2", [shaped(B, 1, T, 3), shaped(2, 5, 3)], {"adj_y": True}, "[x[0], 2, x[1], 5]"),
    ("BatchMatMulV2", [UNKNOWN, shaped(2, 3, 5)], {}, "unknown"),
    ("Einsum", [shaped(B, T, 4), shaped(4, 2, 3)], {"equation": "abc,cde->abde"}, "[x[0], x[1], 2, 3]"),
    ("Einsum", [shaped(B, 1, 4), shaped(5, 4)], {"equation": "...a,...a->a..."}, "[4, x[0], 5]"),
    ("Einsum", [UNKNOWN, shaped(4, 2)], {"equation": "ab,bc->ac"}, "[?, 2]"),
    ("Einsum", [shaped(B, 1), shaped(B, 4)], {"equation": "ab,ab->ab"}, "[x[0], 4]"),
    ("Einsum", [shaped(2)], {"equation": "a-"}, "unknown"),
    ("MatrixSolve", [shaped(B, None, 3), shaped(None, None, 2)], {}, "[x[0], 3, 2]"),
    ("Qr", [shaped(B, 5, 3)], {}, "[x[0], 5, 3] [x[0], 3, 3]"),
    ("Svd", [shaped(5, 3)], {"full_matrices": True}, "[3] [5, 5] [3, 3]"),
    ("BiasAdd", [shaped(B, None), shaped(3)], {}, "[x[0], 3]"),
    ("BiasAdd", [shaped(B, None, 7), shaped(3)], {"data_format": "NCHW"}, "[x[0], 3, 7]"),
    ("Conv2D", [IMAGE, shaped(3, 3, 6, 4)], VALID, "[x[0], 4, 3, 4]"),
    ("Conv2D", [IMAGE, shaped(3, 3, 2, 9)], SAME, "[x[0], 5, 4, 9]"),
    ("Conv2D", [IMAGE, shaped(3, 3, 9, 4)], FIRST, "[x[0], 4, 4, 3]"),
    ("Conv2D", [IMAGE, shaped(3, 3, 6, 4)], PADDED, "[x[0], 10, 6, 4]"),
    (
        "Conv2D",
        [shaped(B, T, 8, 6), shaped(3, 3, 6, 4)],
        {**DENSE, "dilations": [1, 2, 2, 1]},
        "[x[0], x[1] - 4, 4, 4]",
    ),
    ("Conv2D", [shaped(B, T, 8, 6), shaped(3, 3, 6, 4)], SAME, "[x[0], ?, 4, 4]"),
    ("Conv2D", [IMAGE, shaped(3, 3, 6, 4)], {**SAME, "strides": [1, 0, 0, 1]}, "unknown"),
    ("DepthwiseConv2dNative", [IMAGE, shaped(3, 3, 6, 2)], SAME, "[x[0], 5, 4, 12]"),
    ("Conv2DBackpropInput", [[B, 17, 16, 2], shaped(3, 3, 2, 6), IMAGE], SAME, "[x[0], 17, 16, 2]"),
    ("Conv2DBackpropInput", [[2, 3], shaped(3, 3, 2, 6), shaped(B, 1, 1, 6)], VALID, "[x[0], 2, 3, 2]"),
    ("MaxPool", [IMAGE], {**VALID, "ksize": [1, 3, 3, 1]}, "[x[0], 4, 3, 6]"),
    ("MaxPoolV2", [IMAGE, [1, 1, 1, 2], [1, 1, 1, 2]], {"padding": "VALID"}, "[x[0], 9, 8, 3]"),
    ("FractionalMaxPool", [IMAGE], {"pooling_ratio": [1.0, 1.5, 1.5, 1.0]}, "[x[0], 6, 5, 6] [?] [?]"),
    ("ExtractImagePatches", [IMAGE], {**VALID, "ksizes": [1, 2, 2, 1], "rates": [1] * 4}, "[x[0], 4, 4, 24]"),
    ("FusedBatchNormV3", [IMAGE, *CHANNELS], {"is_training": False}, "[x[0], 9, 8, 6] [6] [6] [6] [6] unknown"),
    ("FusedBatchNormV3", [IMAGE, *CHANNELS[:2], shaped(0), shaped(0)], {}, "[x[0], 9, 8, 6] [6]"),
    ("SoftmaxCrossEntropyWithLogits", [shaped(B, 3), shaped(3)], {}, "[x[0]] [x[0], 3]"),
    ("TopKV2", [shaped(B, 5), 2], {}, "[x[0], 2] [x[0], 2]"),
    ("ResizeBilinear", [IMAGE, [4, T]], {}, "[x[0], 4, x[1], 6]"),
    ("ResizeBilinear", [UNKNOWN, [4, -1]], {}, "[?, 4, ?, ?]"),
    ("DecodePng", [shaped()], {"channels": 3}, "[?, ?, 3]"),
    ("DecodeImage", [shaped()], {"channels": 3}, "unknown"),
    ("NonMaxSuppressionV4", [shaped(B, 4), shaped(B), 5], {"pad_to_max_output_size": True}, "[5] []"),
    ("NonMaxSuppressionV4", [shaped(B, 4), shaped(B), 5], {}, "[?] []"),
    ("RandomUniform", [[B, 3]], {}, "[x[0], 3]"),
    ("RandomUniform", [shaped(2)], {}, "[?, ?]"),
    ("RandomGamma", [[B], shaped(2, 3)], {}, "[x[0], 2, 3]"),
    ("UniformCandidateSampler", [shaped(B, 1)], {"num_sampled": 4}, "[4] [x[0], 1] [4]"),
    ("RFFT2D", [shaped(B, T, T), [4, 10]], {}, "[x[0], 4, 6]"),
    ("AudioSpectrogram", [shaped(100, 1)], {"window_size": 20, "stride": 10}, "[1, 9, 17]"),
    ("BlockLSTM", [9, shaped(T, B, 3), shaped(None, 5), UNKNOWN], {}, "[x[1], x[0], 5]"),
    ("CudnnRNN", [shaped(T, B, 3), *[shaped(2, B, 5)] * 2], {"direction": "bidirectional"}, "[x[1], x[0], 10]"),
    ("QuantizeV2", [shaped(B, 3), shaped(3), shaped(3)], {"axis": 1}, "[x[0], 3] [3] [3]"),
]

CONFLICTS = [
    ("MatMul", [shaped(B, 3), shaped(4, 5)], {}, "`a` has the shape [x[0], 3] and `b` has the shape [4, 5], whose dim"),
    ("MatMul", [shaped(B, 2, 3), shaped(3, 5)], {}, "must have rank 2"),
    ("BatchMatMulV2", [shaped(2, 1, 3), shaped(3, 3, 5)], {}, "whose batch dimensions do not broadcast"),
    ("BatchMatMul", [shaped(1, 1, 3), shaped(3, 3, 5)], {}, "whose batch dimensions differ"),
    ("Einsum", [shaped(B, 3), shaped(4, 2)], {"equation": "ab,bc->ac"}, "ab,bc->ac does not fit [x[0], 3] and [4, 2]"),
    ("Einsum", [shaped(B, 3, 2)], {"equation": "ab->a"}, "does not fit [x[0], 3, 2]"),
    ("Cholesky", [shaped(B, 2, 3)], {}, "`input` has the shape [x[0], 2, 3], and must have the form [..., n, n]"),
    ("BiasAdd", [shaped(B, 3), shaped(4)], {}, "whose dimensions 1 and 0 must be equal"),
    ("Softmax", [shaped()], {}, "must have the form [..., classes]"),
    ("Conv2D", [IMAGE, shaped(3, 3, 4, 4)], SAME, "which takes 4 channels, not 6"),
    ("Conv2D", [IMAGE, shaped(3, 3, 2, 4)], SAME, "whose 4 outputs cannot be split into 3 groups"),
    ("Conv2D", [IMAGE, shaped(11, 3, 6, 4)], DENSE, "a window of [11, 3] does not fit in the shape [x[0], 9, 8, 6]"),
    ("Conv2DBackpropInput", [[B, 19, 16, 2], shaped(3, 3, 2, 6), IMAGE], SAME, "needs an input of [x[0], 10, 8, 6]"),
    ("Conv2DBackpropInput", [[17, 14], shaped(3, 3, 2, 6), IMAGE], SAME, "needs an input of [x[0], 9, 7, 6]"),
    (
        "Conv3DBackpropInputV2",
        [[1, 4, 4, 4, 2], shaped(1, 1, 1, 2, 6), shaped(2, 4, 4, 4, 6)],
        {"strides": [1] * 5, "padding": "SAME"},
        "needs an input of [1, 4, 4, 4, 6], not [2, 4, 4, 4, 6]",
    ),
    ("FusedBatchNormV3", [shaped(B, 9, 8, 5), *CHANNELS], {}, "`scale` has the shape [6]"),
    ("TopKV2", [shaped(B, 5), 6], {}, "whose rows have no 6 largest elements"),
    ("InTopKV2", [shaped(2, 5), shaped(3), 1], {}, "`targets` has the shape [3], where two dimensions are 2 and 3"),
]


@pytest.mark.parametrize(("type", "operands", "attributes", "expected"), SHAPES)
def test_shapes(type, operands, attributes, expected):
    count = len(expected.replace(", ", "").replace(" - ", "").split())
    found = results_of(node(type, *operands, results=count, **attributes))
    assert " ".join(shape_text(each.shape) for each in found) == expected


@pytest.mark.parametrize(("type", "operands", "attributes", "clause"), CONFLICTS)
def test_conflicts(type, operands, attributes, clause):
    with pytest.raises(Conflict) as raised:
        infer(type, *operands, **attributes)
    assert clause in str(raised.value)


def test_a_transposed_convolution_demands_the_batch_size_of_its_output_shape():
    transposed = node("Conv2DBackpropInput", [1, 17, 16, 2], shaped(3, 3, 2, 6), IMAGE, **SAME)
    results_of(transposed)
    assert [(str(symbol), sizes) for symbol, sizes in transposed.demands] == [("x[0]", (1,))]


def test_a_product_with_a_fixed_matrix_demands_one_size_of_an_input():
    product = node("MatMul", shaped(B, T), shaped(3, 4))
    results_of(product)
    assert [(str(symbol), sizes) for symbol, sizes in product.demands] == [("x[1]", (3,))]


@pytest.mark.parametrize(
    ("equation", "ranks", "expected"),
    [
        ("ab,bc->ca", (2, None), ((("a", "b"), ("b", "c")), ("c", "a"))),
        ("a...,...->...a", (3, 1), ((("a", -2, -1), (-1,)), (-2, -1, "a"))),
        ("...a->a", (2,), None),
        ("...a->...", (None,), None),
        ("a->b", (1,), None),
        ("a,b->ab", (1,), None),
    ],
)
def test_einsum_axes(equation, ranks, expected):
    assert einsum_axes(equation, ranks) == expected
