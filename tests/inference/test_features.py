import pytest
from inference.nodes import B, E, T, Text, infer, node, results_of, shaped
from inference.programs import inferred, main, op, private

from tfacts.inference.node import Conflict
from tfacts.inference.tensors import SCALAR, UNKNOWN, shape_text

N, PAIRS = shaped(7), shaped(7, 2)
SPARSE = [PAIRS, N, [B, 6]]
TYPES = Text("[f32]")
EXAMPLE = {"num_sparse": 1, "sparse_types": TYPES, "Tdense": TYPES, "dense_shapes": [shaped(None, 2)]}
EXAMPLE |= {"ragged_value_types": TYPES, "ragged_split_types": TYPES}
SEGMENTS = {"resultSegmentSizes": Text("array<i32: 0, 0, 0, 2>"), "dense_shapes": [shaped(3), shaped()]}
SEQUENCE = {"Nfeature_list_dense": 1, "feature_list_dense_types": TYPES, "feature_list_dense_shapes": [shaped(3)]}
ROWS = {"row_partition_types": ["ROW_SPLITS"]}

# A result whose elements are known is written as `<elements>`.
SHAPES = [
    ("ParseExampleV2", [shaped(B)], EXAMPLE, "[?, 2]; [?]; <x[0], ?>; [x[0], ?, 2]; [?]; [x[0] + 1]"),
    ("ParseExampleV2", [SCALAR], EXAMPLE, "[?, 1]; [?]; [1]; [?, 2]; [?]; [?]"),
    ("ParseExampleV2", [shaped(B)], EXAMPLE, "unknown; unknown"),
    ("ParseExample", [UNKNOWN], SEGMENTS, "[?, 3]; [?]"),
    ("ParseSequenceExampleV2", [shaped(B)], SEQUENCE, "[x[0], ?, 3]; [x[0]]"),
    ("DecodeCSV", [shaped(B)], {}, "[x[0]]; [x[0]]"),
    ("DecodePaddedRaw", [shaped(B), 12], {}, "[x[0], 3]"),
    ("StringSplitV2", [shaped(B), " "], {}, "[?, 2]; [?]; <x[0], ?>"),
    ("StringJoin", [SCALAR, UNKNOWN, shaped(B)], {}, "[x[0]]"),
    ("StringJoin", [SCALAR, UNKNOWN], {}, "unknown"),
    ("ReduceJoin", [shaped(B, T), -1], {}, "[x[0]]"),
    ("UnicodeDecode", [shaped(B, 2)], {}, "[2*x[0] + 1]; [?]"),
    ("SparseToDense", [PAIRS, [B, 6]], {}, "[x[0], 6]"),
    ("SparseReshape", [PAIRS, [B, 6], [-1, 1, 3]], {}, "[7, 3]; <2*x[0], 1, 3>"),
    ("SparseReshape", [PAIRS, [B, 6], [E, 3]], {}, "[7, 2]; <?, 3>"),
    ("SparseFillEmptyRows", SPARSE, {}, "[?, 2]; [?]; [x[0]]; [7]"),
    ("SparseConcat", [PAIRS, PAIRS, N, N, [B, 6], [B, T]], {"concat_dim": -1}, "[14, 2]; [14]; <x[0], x[1] + 6>"),
    ("SparseReduceSum", [*SPARSE, [1]], {"keep_dims": True}, "[x[0], 1]"),
    ("SparseTensorDenseMatMul", [*SPARSE, shaped(6, 2)], {}, "[x[0], 2]"),
    ("SparseCross", [shaped(B, 1), shaped(B, 2)], {"N": 0}, "[?, 2]; [?]; <x[0], ?>"),
    ("SparseSegmentMean", [shaped(9, 4), N, N], {}, "[?, 4]"),
    ("UnsortedSegmentSum", [shaped(B, T, 4), shaped(B, T), 3], {}, "[3, 4]"),
    ("UniqueV2", [shaped(B, 4), [0]], {}, "[?, 4]; [x[0]]"),
    ("DenseBincount", [shaped(B, 4), 9], {}, "[x[0], 9]"),
    ("RaggedBincount", [N, UNKNOWN, 9], {}, "[6, 9]"),
    ("RaggedRange", [0, shaped(B), 1], {}, "[x[0] + 1]; [?]"),
    ("RaggedGather", [N, shaped(9, 4), shaped(B, 2)], {}, "[x[0] + 1]; [2*x[0] + 1]; [?, 4]"),
    ("RaggedTensorToSparse", [N, shaped(9, 2)], {}, "[18, 3]; [18]; <6, ?, 2>"),
    ("RaggedTensorToTensor", [-1, shaped(9, 4), 0, N], ROWS, "[6, ?, 4]"),
    ("RaggedTensorToTensor", [[-1, 5], shaped(9), 0, N], ROWS, "[6, 5]"),
    ("RaggedTensorToTensor", [[E, 5], shaped(9), 0, N], ROWS, "[?, 5]"),
    ("IteratorGetNext", [UNKNOWN], {"output_shapes": [shaped(None, 3), UNKNOWN]}, "[?, 3]; unknown"),
]

CONFLICTS = [
    ("ParseExampleV2", [shaped(B, 1)], EXAMPLE, "must have rank 1"),
    ("StringSplitV2", [shaped(B, 1), " "], {}, "`input` has the shape [x[0], 1], and must have the form [batch]"),
    ("StringJoin", [shaped(B, 2), shaped(B, 1)], {}, "[x[0], 2] and [x[0], 1] must be equal"),
    ("SparseTensorDenseMatMul", [*SPARSE, shaped(5, 2)], {}, "`a` has the dense shape [x[0], 6] and `b` has the shape"),
    ("UnsortedSegmentSum", [shaped(3, 4), shaped(4), 3], {}, "with which it must start"),
]


def spelled(tensor):
    return f"<{shape_text(tensor.sizes)[1:-1]}>" if tensor.elements else shape_text(tensor.shape)


@pytest.mark.parametrize(("type", "operands", "attributes", "expected"), SHAPES)
def test_shapes(type, operands, attributes, expected):
    found = results_of(node(type, *operands, results=expected.count(";") + 1, **attributes))
    assert "; ".join(map(spelled, found)) == expected


@pytest.mark.parametrize(("type", "operands", "attributes", "clause"), CONFLICTS)
def test_conflicts(type, operands, attributes, clause):
    with pytest.raises(Conflict) as raised:
        infer(type, *operands, **attributes)
    assert clause in str(raised.value)


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        (infer("HashTableV2"), (B, 2)),
        (infer("HashTable"), (B, 2)),
        (infer("MutableHashTableOfTensorsV2", value_shape=shaped(5)), (B, 2, 5)),
        (infer("MutableDenseHashTableV2", shaped(2), shaped(2)), (B,)),
        (infer("MutableDenseHashTableV2", UNKNOWN, UNKNOWN), None),
        (SCALAR, None),
    ],
)
def test_a_lookup_has_a_value_for_each_key(table, expected):
    assert infer("LookupTableFindV2", table, shaped(B, 2), SCALAR).shape == expected


def test_a_queue_gives_the_shapes_that_it_declares():
    queue = infer("FIFOQueueV2", shapes=[shaped(3)])
    assert infer("QueueDequeueManyV2", queue, 4).shape == (4, 3)
    assert infer("QueueDequeueUpToV2", queue, 4).shape == (None, 3)
    assert infer("QueueDequeueV2", infer("FIFOQueueV2")) == UNKNOWN


def test_the_parts_of_a_sparse_tensor_share_their_number_of_values():
    parts = "tensor<*xi64>, tensor<*x!tf_type.string>, tensor<*xi64>"
    split = f'"tf.StringSplitV2"(%text, %by) : (tensor<?x!tf_type.string>, tensor<!tf_type.string>) -> ({parts})'
    text = f"""func.func @main(%text: tensor<?x!tf_type.string>, %by: tensor<!tf_type.string>) -> (tensor<*xi64>, {parts}) {{
      %other:3 = {split}
      %0:3 = {split}
      return %other#0, %0#0, %0#1, %0#2 : tensor<*xi64>, {parts}
    }}"""
    other, indices, values, _ = next(iter(inferred(text).roots.values())).returned
    assert other.shape[0] != indices.shape[0] == values.shape[0]


def test_a_function_on_a_dataset_gets_its_elements_and_what_it_captures():
    def mapped(result, source, captured):
        attributes = "f = @add, Targuments = [f32], output_shapes = [#tf_type.shape<*>], output_types = [f32]"
        return op(result, "MapDataset", f"{source}, {captured}", "lt:l", attributes)

    body = op("%rows", "TensorSliceDataset", "%a", "t:l", "output_shapes = [#tf_type.shape<*>]")
    body += mapped("%wide", "%rows", "%b") + mapped("%last", "%wide", "%c")
    add = private("add", "tt:t", op("%sum", "AddV2", "%a, %b", "tt:t"), "%sum")
    contexts = inferred(main(["?x1", "2x3", "5x1x1"], body, "%a") + add).contexts
    assert [shape_text(each.returned[0].shape) for each in contexts] == ["[arg0[0], 1]", "[2, 3]", "[5, 2, 3]"]
