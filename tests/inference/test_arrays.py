"""The transfer functions for dense tensors, on symbolic operands. `test_against_numpy` has the concrete ones."""

import pytest
from inference.nodes import B, E, N, T, Text, constant, infer, node, results_of, shaped

from tfacts.inference.node import Conflict
from tfacts.inference.sizes import Polynomial, Symbol, add, multiply
from tfacts.inference.tensors import SCALAR, UNKNOWN, Cell, ListContents, Tensor

BT = multiply(B, T)
X = shaped(B, T, 8)
TENTH = 0.10000000149011612  # as a 32-bit float


def splat(element, *sizes):
    return Tensor(sizes, (element,))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("dense<[[1, -2], [3, 4]]> : tensor<2x2xi64>", [[1, -2], [3, 4]]),
        ("dense<[true, false]> : tensor<2xi1>", [1, 0]),
        ("dense<1.000000e-01> : tensor<f32>", TENTH),
        ("dense<1.000000e-01> : tensor<f64>", 0.1),
        ("dense<9.997550e-02> : tensor<f16>", 0.0999755859375),
        ("dense<1.000980e-01> : tensor<bf16>", 0.10009765625),
        ("dense<[0xFF800000, 0x7FC00000, -0.000000e+00, 1.0e-40]> : tensor<4xf32>", [float("-inf"), None, None, None]),
        ('dense<["a, b", "]> : \\22"]> : tensor<2x!tf_type.string>', ["a, b", ']> : "']),
        ("dense<7> : tensor<1000x1000xi32>", splat(7, 1000, 1000)),
        (f"dense<{list(range(65))}> : tensor<65xi32>", shaped(65)),
        (f"dense<{list(range(5000))}> : tensor<5000xi32>", shaped(5000)),
        ("dense<\x000> : tensor<300x2xf32>", shaped(300, 2)),
        ('dense<"0x0100000002000000"> : tensor<2xi32>', shaped(2)),
        ('#tf_type<tensor_proto : "0x00"> : tensor<3x!tf_type.variant>', shaped(3)),
        ("dense<(1.0,2.0)> : tensor<complex<f32>>", SCALAR),
        ("dense<> : tensor<0xi32>", shaped(0)),
    ],
    ids=lambda each: ascii(each)[:40],
)
def test_constants(text, expected):
    assert infer("Const", value=Text(text)) == constant(expected)


FLOAT, TRUTH = {"types": "f32"}, {"results": ["i1"]}
RESULTS = [
    ("Shape", [X], {}, [B, T, 8]),
    ("Shape", [UNKNOWN], {}, shaped(None)),
    ("Size", [X], {}, multiply(BT, 8)),
    ("Rank", [X], {}, 3),
    ("Fill", [[B, E], 0.5], {}, splat(0.5, B, E)),
    ("ZerosLike", [X], FLOAT, splat(0.0, B, T, 8)),
    ("ZerosLike", [SCALAR], {"types": "!tf_type.variant"}, SCALAR),
    ("Range", [1, add(T, 1), 1], {}, shaped(T)),
    ("Range", [B, add(B, 5), 2], {}, [B, add(B, 2), add(B, 4)]),
    ("Range", [0, T, 2], {}, shaped(None)),
    ("BroadcastArgs", [[B, 1], [T]], {}, [B, T]),
    ("InvertPermutation", [[2, 0, 1]], {}, [1, 2, 0]),
    ("UnravelIndex", [shaped(N), [B, T]], {}, shaped(2, N)),
    # Arithmetic.
    ("Identity", [[B, 2]], {}, [B, 2]),
    ("Mul", [[B, T], 2], {}, [multiply(B, 2), multiply(T, 2)]),
    ("Mul", [X, 0], {}, splat(0, B, T, 8)),
    ("Mul", [X, 0.0], FLOAT, X),
    ("Mul", [2**16, 2**16], {}, SCALAR),
    ("Mul", [2**16, 2**16], {"types": "i64"}, 2**32),
    ("Sub", [1.0, TENTH], FLOAT, 0.8999999761581421),
    ("Sub", [1, 2], {"types": "ui8"}, SCALAR),
    ("FloorDiv", [add(multiply(B, 4), 3), 2], {}, add(multiply(B, 2), 1)),
    ("FloorDiv", [BT, T], {}, B),
    ("FloorDiv", [B, 2], {}, SCALAR),
    ("FloorDiv", [multiply(E, 4), 2], {}, SCALAR),
    ("FloorDiv", [1, 0], {}, SCALAR),
    ("FloorMod", [add(multiply(B, 4), 3), 2], {}, 1),
    ("Maximum", [[B, E, 0], 0], {}, [B, None, 0]),
    ("Less", [[B, B, 0, E, E], [add(B, 1), 0, B, add(E, 1), E]], TRUTH, [1, 0, None, None, 0]),
    ("Equal", [[B, B, B], [B, -1, T]], TRUTH, [1, 0, None]),
    ("Equal", ["train", "infer"], TRUTH, 0),
    ("Equal", [shaped(2), shaped(3)], {"incompatible_shape_error": False, **TRUTH}, 0),
    ("Equal", [shaped(B), shaped(3)], {"incompatible_shape_error": False, **TRUTH}, UNKNOWN),
    ("Equal", [X, SCALAR], {"incompatible_shape_error": False, **TRUTH}, X),
    ("LogicalAnd", [UNKNOWN, False], {"types": "i1"}, Tensor(None, (0,))),
    ("LogicalOr", [X, False], {"types": "i1"}, X),
    ("Cast", [[B, E]], {"types": "i64", "results": ["i32"]}, [B, None]),
    ("Cast", [[B, E]], {"results": ["i64"]}, [B, E]),
    ("Cast", [[B, 1]], {"results": ["f32"]}, [None, 1.0]),
    ("Cast", [[0.5, 0.0]], {**FLOAT, **TRUTH}, [1, 0]),
    ("ToBool", [shaped(add(B, 1), 2)], TRUTH, 1),
    ("ToBool", [""], TRUTH, 0),
    ("Select", [True, splat(1.0, B), shaped(None)], {}, splat(1.0, B)),
    ("Select", [[True, False], [[1, 2], [3, 4]], splat(0, 2, 2)], {}, [[1, 2], [0, 0]]),
    ("AddV2", [shaped(B, 1, N), shaped(T, 4)], {}, shaped(B, T, 4)),
    ("AddV2", [shaped(B), shaped(N)], {}, shaped(None)),
    ("AddV2", [shaped(multiply(B, 2)), shaped(N)], {}, shaped(multiply(B, 2))),
    ("Bitcast", [X], {"results": ["ui8"]}, shaped(B, T, 8, 4)),
    # Reductions.
    ("Prod", [[B, T, 2], [0]], {}, multiply(BT, 2)),
    ("Sum", [splat(1, B, T), 1], {}, splat(T, B)),
    ("All", [splat(1, B), 0], {"types": "i1"}, 1),
    ("All", [splat(0, B), 0], {"types": "i1"}, SCALAR),
    ("Mean", [X, [-1, 0]], {"keep_dims": True}, shaped(1, T, 1)),
    ("Mean", [X, SCALAR], {}, shaped(None, None)),
    ("ArgMax", [X, 1], {}, shaped(B, 8)),
    ("Cumsum", [[B, T, 1], 0], {"exclusive": True}, [0, B, add(B, T)]),
    # Rearrangements.
    ("Reshape", [X, [-1, 4]], {}, shaped(multiply(BT, 2), 4)),
    ("Reshape", [shaped(BT, 8), [B, -1, 8]], {}, X),
    ("Reshape", [X, [B, E]], {}, shaped(B, multiply(T, 8))),
    ("Reshape", [X, [E, E]], {}, shaped(None, None)),
    ("Reshape", [shaped(N, 2, 4), [N, -1]], {}, shaped(N, 8)),
    ("Reshape", [shaped(N, 8), [N, E]], {}, shaped(N, None)),
    ("Reshape", [shaped(multiply(N, T), 8), [N, -1]], {}, shaped(N, None)),
    ("Reshape", [shaped(B, add(T, -2), 3), [B, -1]], {}, shaped(B, add(multiply(T, 3), -6))),
    ("Reshape", [shaped(N, 6), [N, -1, 4]], {}, shaped(N, None, 4)),
    ("Reshape", [UNKNOWN, [B, -1, 3]], {}, shaped(B, None, 3)),
    ("Squeeze", [shaped(B, 1)], {}, UNKNOWN),
    ("Transpose", [X, [2, 0, 1]], {}, shaped(8, B, T)),
    ("Pack", [B, SCALAR, 3], {}, [B, None, 3]),
    ("ConcatV2", [X, shaped(None, 1, 8), 1], {}, shaped(B, add(T, 1), 8)),
    ("Concat", [0, [B], shaped(0), [T, 2]], {}, [B, T, 2]),
    ("Slice", [X, [0, 1, 2], [B, -1, E]], {}, shaped(B, add(T, -1), None)),
    ("StridedSlice", [[B, T, 8], [-2], [0], [1]], {"shrink_axis_mask": 1}, T),
    (
        "StridedSlice",
        [X, [0, 0, 0], [0, 0, 4], [1, 1, 2]],
        {"ellipsis_mask": 1, "new_axis_mask": 2},
        shaped(B, T, 1, 2),
    ),
    ("StridedSlice", [shaped(T), [1], [0], [1]], {"end_mask": 1}, shaped(None)),
    ("StridedSlice", [shaped(add(T, 1)), [0], [-1], [1]], {}, shaped(T)),
    ("StridedSlice", [shaped(T), [0], [0], [-1]], {"begin_mask": 1, "end_mask": 1}, shaped(T)),
    ("Tile", [shaped(1, T), [B, 2]], {}, shaped(B, multiply(T, 2))),
    ("BroadcastTo", [shaped(1, 4), [B, E]], {}, shaped(B, 4)),
    ("Pad", [shaped(B, T), [[0, 0], [1, add(multiply(T, -1), 7)]]], {}, shaped(B, 8)),
    ("MirrorPad", [shaped(T), [[1, 2]]], {"mode": "REFLECT"}, shaped(add(T, 3))),
    ("GatherV2", [X, shaped(B, N), 1], {"batch_dims": 1}, shaped(B, N, 8)),
    ("GatherV2", [[B, T, 8], [2, 0], 0], {}, [8, B]),
    ("GatherNd", [X, shaped(N, 2)], {}, shaped(N, 8)),
    ("ScatterNd", [shaped(N, 2), shaped(N, 8), [B, T, 8]], {}, X),
    ("Where", [X], {}, shaped(None, 3)),
    ("Where", [[[False, True], [True, False]]], {}, [[0, 1], [1, 0]]),
    ("OneHot", [shaped(B), T, 1.0, 0.0], {"axis": 0}, shaped(T, B)),
    ("DynamicStitch", [[0, 1, 2], [1], [B, T, 8], [1]], {}, [B, 1, 8]),
    ("MatrixDiagV3", [shaped(B, T), 0, -1, -1, 0], {}, shaped(B, T, T)),
    ("MatrixDiagPartV3", [shaped(B, 4, 3), [-1, 1], 0], {}, shaped(B, 3, 3)),
    ("DepthToSpace", [shaped(B, T, 3, 8)], {"block_size": 2}, shaped(B, multiply(T, 2), 6, 2)),
    ("SpaceToBatchND", [shaped(B, 5, 3), [2], [[0, 1]]], {}, shaped(multiply(B, 2), 3, 3)),
    ("BatchToSpaceND", [shaped(multiply(B, 2), 3, 3), [2], [[0, 1]]], {}, shaped(B, 5, 3)),
]


@pytest.mark.parametrize(("op_type", "operands", "options", "expected"), RESULTS, ids=[each[0] for each in RESULTS])
def test_result(op_type, operands, options, expected):
    assert repr(infer(op_type, *operands, **options)) == repr(constant(expected))


@pytest.mark.parametrize(
    ("op_type", "operands", "expected"),
    [
        ("Unpack", [[B, T]], [B, T]),
        ("ShapeN", [X, SCALAR], [[B, T, 8], []]),
        ("Split", [-1, X], [shaped(B, T, 4)] * 2),
        ("SplitV", [[B, T, 8], [-1, 1], 0], [[B, T], [8]]),
        ("SplitV", [X, [1, E], 1], [shaped(B, 1, 8), shaped(B, add(T, -1), 8)]),
        ("ListDiff", [[0, 1, 2], [1]], [[0, 2], [0, 2]]),
        ("ConcatOffset", [1, [B, T], [B, 2]], [[0, 0], [0, T]]),
        ("BroadcastGradientArgs", [[2, 3], [3]], [[], [0]]),
        ("DynamicPartition", [X, shaped(B, T)], [shaped(None, 8)] * 2),
    ],
)
def test_two_results(op_type, operands, expected):
    assert infer(op_type, *operands, results=2) == list(map(constant, expected))


CONFLICTS = [
    ("AddV2", [X, shaped(3)], {}, "the shapes [x[0], x[1], 8] and [3] do not broadcast"),
    ("AddV2", [shaped(multiply(B, 2)), shaped(3)], {}, "the shapes [2*x[0]] and [3] do not broadcast"),
    ("AddN", [shaped(B), shaped(add(B, 1))], {}, "the shapes [x[0]] and [x[0] + 1] must be equal"),
    ("Reshape", [shaped(B, 4), [6]], {}, "the shape [x[0], 4] cannot be reshaped to [6]"),
    ("Reshape", [shaped(B, 4), [B, 3]], {}, "the shape [x[0], 4] cannot be reshaped to [x[0], 3]"),
    ("Reshape", [shaped(B, 6), [B, -1, 4]], {}, "the shape [x[0], 6] cannot be reshaped to [x[0], -1, 4]"),
    ("Reshape", [X, [-1, -1]], {}, "only one size may be negative"),
    ("Squeeze", [X], {"squeeze_dims": [-1]}, "axis 2 of the shape [x[0], x[1], 8] is not 1"),
    ("Transpose", [X, [1, 0]], {}, "[1, 0] is not a permutation of the axes of [x[0], x[1], 8]"),
    (
        "ConcatV2",
        [X, shaped(B, T, 4), 1],
        {},
        "[x[0], x[1], 8] and [x[0], x[1], 4] cannot be concatenated along axis 1",
    ),
    ("ConcatV2", [shaped(2), SCALAR, 0], {}, "[2] and [] cannot be concatenated"),
    ("Split", [2, X], {"results": 3}, "cannot be split into 3 equal parts"),
    ("Sum", [X, 3], {}, "a tensor of rank 3 has no axis 3"),
    ("Fill", [[2, -1], 0], {}, "the shape [2, -1] has a negative size"),
    ("Slice", [X, [0, 0, 6], [-1, -1, 3]], {}, "does not fit in the shape [x[0], x[1], 8]"),
    ("StridedSlice", [[B, T], [2], [3], [1]], {"shrink_axis_mask": 1}, "axis 0 of the shape [2] has no index 2"),
    (
        "StridedSlice",
        [[B, T], [1], [0], [-1]],
        {"shrink_axis_mask": 1},
        "the slice takes a single index with a negative stride",
    ),
    ("StridedSlice", [[B, T], [0], [1], [1]], {"ellipsis_mask": 3}, "the slice has more than one ellipsis"),
    ("StridedSlice", [X, [0, 0], [0, 0], [1, 1]], {"ellipsis_mask": -1}, "more than one ellipsis"),
    ("GatherV2", [X, 8, 2], {}, "axis 2 of the shape [x[0], x[1], 8] has no index 8"),
    ("BroadcastTo", [X, [B, T, 4]], {}, "cannot be broadcast to [x[0], x[1], 4]"),
    ("TensorScatterAdd", [X, shaped(B, 2), shaped(B, 7)], {}, "do not fit the shape [x[0], x[1], 8]"),
    ("SpaceToDepth", [shaped(B, 5, 4, 3)], {"block_size": 2}, "the height is 5, and must be a multiple of 2"),
]


@pytest.mark.parametrize(("op_type", "operands", "options", "text"), CONFLICTS, ids=[each[0] for each in CONFLICTS])
def test_conflict(op_type, operands, options, text):
    with pytest.raises(Conflict) as conflict:
        infer(op_type, *operands, **options)
    assert text in str(conflict.value)


@pytest.mark.parametrize(
    ("op_type", "operands", "options", "demands"),
    [
        ("Reshape", [shaped(B, 4), [1, 4]], {}, {"x[0]": (1,)}),
        ("Reshape", [X, [B, 24]], {}, {"x[1]": (3,)}),
        ("Reshape", [shaped(B, 4), [-1, 8]], {}, {}),
        ("Reshape", [shaped(N, 4), [N, 3]], {}, {}),
        ("Squeeze", [X], {"squeeze_dims": [0]}, {"x[0]": (1,)}),
        ("Unpack", [X], {"results": 2}, {"x[0]": (2,)}),
        ("AddV2", [shaped(B), shaped(32)], {}, {"x[0]": (1, 32)}),
        ("AddV2", [shaped(multiply(B, 2)), shaped(32)], {}, {"x[0]": (16,)}),
        ("AddV2", [shaped(B), shaped(T)], {}, {}),
        ("BroadcastTo", [shaped(4), [B]], {}, {"x[0]": (4,)}),
        ("ConcatV2", [shaped(B, 2), shaped(1, 3), 1], {}, {"x[0]": (1,)}),
    ],
)
def test_demands(op_type, operands, options, demands):
    results_of(given := node(op_type, *operands, **options))
    assert {symbol.name: sizes for symbol, sizes in given.demands} == demands


def test_a_number_that_is_clamped_from_both_sides_is_known():
    given = node("Maximum", 3, E)
    given.unknown_size = lambda name: Polynomial.of(Symbol(9))
    (clamped,) = results_of(given)
    assert [infer("Minimum", bound, clamped) for bound in (2, 3, 4)] == [constant(2), constant(3), SCALAR]


def test_a_number_that_is_clamped_to_a_dimension_is_known():
    rows, columns = (constant(Polynomial.of(Symbol(0, name))) for name in ("x[0]", "x[1]"))
    given = node("Maximum", rows, E)
    given.unknown_size = lambda name: Polynomial.of(Symbol(9))
    (clamped,) = results_of(given)
    assert [infer("Minimum", bound, clamped) for bound in (rows, columns)] == [rows, SCALAR]


def test_a_gather_reads_the_shape_of_its_variable():
    table = Tensor((), cells=frozenset([Cell("embeddings", (100, 8))]))
    assert infer("ResourceGather", table, shaped(B, T)) == X
    assert infer("ResourceGatherNd", table, shaped(B, 2)) == shaped(B)


def test_a_cast_keeps_what_a_handle_or_a_list_holds():
    handle, items = Tensor((), cells=frozenset([Cell("v", (2,))])), Tensor((), contents=ListContents(3))
    assert infer("Cast", handle, types="!tf_type.resource") == handle
    assert infer("Cast", items, types="!tf_type.variant") == items
    assert infer("Cast", handle, types="!tf_type.f32ref", results=["f32"]) == SCALAR
