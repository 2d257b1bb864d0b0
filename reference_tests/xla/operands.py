"""Finds which operands XLA really needs at compile time. Its registry lists more than its kernels insist on."""

from collections.abc import Iterator

import numpy as np
import tensorflow as tf

from tfacts.datalog.engine import Database
from tfacts.datalog.ruleset import built_in_program
from tfacts.ops.kernels import constant_operands
from tfacts.ops.registry import op_def

ROW, SQUARE, IMAGE, VOLUME = (np.ones([4] * rank, np.float32) for rank in (1, 2, 4, 5))
BITS, SEED, KEY, COUNTER = SQUARE > 0, [1, 2], np.ones(1, np.uint64), np.ones(2, np.uint64)
SPECTRUM = np.ones([3, 3, 3], np.complex64)
PADS = [[1, 1], [1, 1]]
WINDOW = {"strides": [1] * 4, "padding": "SAME"}
WINDOW_3D = {"strides": [1] * 5, "padding": "SAME"}
FLOAT = {"element_dtype": tf.float32}

# The operands of each op in order, and then perhaps its attributes.
_EXAMPLES = {
    "All Any": [BITS, [0]],
    "EuclideanNorm Max Mean Min Prod ReverseV2 Sum": [SQUARE, [0]],
    "ArgMax ArgMin Cumprod Cumsum CumulativeLogsumexp ExpandDims": [SQUARE, 0],
    "AvgPoolGrad": [[4] * 4, IMAGE, {"ksize": [1] * 4, **WINDOW}],
    "AvgPool3DGrad": [[4] * 5, VOLUME, {"ksize": [1] * 5, **WINDOW_3D}],
    "BatchToSpace SpaceToBatch": [IMAGE, PADS, {"block_size": 2}],
    "BatchToSpaceND SpaceToBatchND": [IMAGE, [2, 2], PADS],
    "Bincount DenseBincount": [[0, 1, 1, 2], 3, ROW],
    "BroadcastArgs BroadcastGradientArgs": [[4, 1], [1, 4]],
    "BroadcastTo": [ROW, [4, 4]],
    "Concat": [0, (ROW, ROW)],
    "ConcatV2": [(ROW, ROW), 0],
    "ConcatOffset": [0, ([1, 2], [1, 2])],
    "ConjugateTranspose Transpose": [SQUARE, [1, 0]],
    "Conv2DBackpropFilter": [IMAGE, [4] * 4, IMAGE, WINDOW],
    "Conv2DBackpropInput": [[4] * 4, IMAGE, IMAGE, WINDOW],
    "Conv3DBackpropFilterV2": [VOLUME, [4] * 5, VOLUME, WINDOW_3D],
    "Conv3DBackpropInputV2": [[4] * 5, VOLUME, VOLUME, WINDOW_3D],
    "DepthwiseConv2dNativeBackpropFilter": [IMAGE, [4, 4, 4, 1], IMAGE, WINDOW],
    "DepthwiseConv2dNativeBackpropInput": [[4] * 4, IMAGE[..., :1], IMAGE, WINDOW],
    "DynamicStitch ParallelDynamicStitch": [([0, 1, 2, 3], [4, 5, 6, 7]), (ROW, ROW)],
    "Empty RandomStandardNormal RandomUniform TruncatedNormal": [[4], {"dtype": tf.float32}],
    "EmptyTensorList TensorListReserve": [[4], 2, FLOAT],
    "Fill": [[4], 1.0],
    "GatherV2": [SQUARE, [0], 0],
    "RFFT": [IMAGE, [4]],
    "RFFT2D": [IMAGE, [4] * 2],
    "RFFT3D": [IMAGE, [4] * 3],
    "IRFFT": [SPECTRUM, [4]],
    "IRFFT2D": [SPECTRUM, [3, 4]],
    "IRFFT3D": [SPECTRUM, [3, 3, 4]],
    "InTopKV2": [SQUARE, [0, 1, 2, 3], 2],
    "LinSpace": [0.0, 1.0, 4],
    "ListDiff": [[1, 2, 3], [2]],
    "MatrixDiagPartV2 MatrixDiagPartV3": [SQUARE, 0, 0.0],
    "MatrixDiagV2 MatrixDiagV3": [ROW, 0, 4, 4, 0.0],
    "MatrixSetDiagV2 MatrixSetDiagV3": [SQUARE, ROW, 0],
    "MaxPoolV2": [IMAGE, [1] * 4, [1] * 4, {"padding": "SAME"}],
    "MaxPoolGradV2 MaxPoolGradGradV2": [IMAGE, IMAGE, IMAGE, [1] * 4, [1] * 4, {"padding": "SAME"}],
    "MirrorPad MirrorPadGrad": [SQUARE, PADS, {"mode": "SYMMETRIC"}],
    "Multinomial TopKV2": [SQUARE, 2],
    "NonMaxSuppressionV3": [SQUARE, ROW, 2, 0.5, 0.0],
    "NonMaxSuppressionV4": [SQUARE, ROW, 2, 0.5, 0.0, {"pad_to_max_output_size": True}],
    "OneHot": [[0, 1], 3, 1.0, 0.0],
    "Pad": [SQUARE, PADS],
    "PadV2": [SQUARE, PADS, 1.0],
    "ParameterizedTruncatedNormal": [[4], 0.0, 1.0, -1.0, 1.0],
    "RandomUniformInt": [[4], 0, 3],
    "Range": [0, 4, 1],
    "Reshape": [SQUARE, [16]],
    "ResizeBilinear ResizeNearestNeighbor": [IMAGE, [8, 8]],
    "Reverse": [SQUARE, [True, False]],
    "Roll": [SQUARE, 1, 0],
    "ScatterNd": [[[0]], [1.0], [4]],
    "SegmentMaxV2 SegmentMinV2 SegmentProdV2 SegmentSumV2": [ROW, [0, 0, 1, 1], 2],
    "UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd UnsortedSegmentSum": [ROW, [0, 0, 1, 1], 2],
    "Slice": [ROW, [1], [2]],
    "SparseToDense": [[[0]], [4], [1.0], 0.0],
    "Split": [0, ROW, {"num_split": 2}],
    "SplitV": [ROW, [1, 3], 0, {"num_split": 2}],
    "StackV2": [4, {"elem_type": tf.float32}],
    "StatelessMultinomial": [SQUARE, 2, SEED],
    "StatelessParameterizedTruncatedNormal": [[4], SEED, 0.0, 1.0, -1.0, 1.0],
    "StatelessRandomNormal StatelessRandomUniform StatelessTruncatedNormal": [[4], SEED],
    "StatelessRandomUniformFullInt": [[4], SEED, {"dtype": tf.int32}],
    "StatelessRandomUniformInt": [[4], SEED, 0, 3],
    "StatelessRandomNormalV2 StatelessRandomUniformV2 StatelessRandomUniformFullIntV2 StatelessTruncatedNormalV2": [
        [4], KEY, COUNTER, 1
    ],
    "StatelessRandomUniformIntV2": [[4], KEY, COUNTER, 1, 0, 3],
    "StridedSlice": [ROW, [1], [3], [1]],
    "StridedSliceGrad": [[8], [0], [4], [1], ROW],
    "TensorArrayV3": [4, {"dtype": tf.float32}],
    "TensorListFromTensor": [SQUARE, [4]],
    "TensorListSplit": [ROW, [2], np.array([2, 2])],
    "TensorStridedSliceUpdate": [ROW, [0], [4], [1], ROW],
    "Tile": [ROW, [2]],
    "UniqueV2": [ROW, [0]],
    "UnravelIndex": [[3], [2, 2]],
}  # fmt: skip
EXAMPLES = {op_type: example for op_types, example in _EXAMPLES.items() for op_type in op_types.split()}


def _tensor(value, is_random):
    """A random tensor still has the given value, but XLA cannot know that."""
    if isinstance(value, tuple):
        return [_tensor(each, is_random) for each in value]
    value = tf.constant(value)
    return tf.where(tf.random.uniform(value.shape) < 2, value, tf.zeros_like(value)) if is_random else value


def _refusal(op_type, random_operand):
    example = EXAMPLES[op_type]
    operands, attributes = (example[:-1], example[-1]) if isinstance(example[-1], dict) else (example, {})
    names = [each.name for each in op_def(op_type).inputs]
    function = getattr(tf.raw_ops, op_type)

    @tf.function(jit_compile=True, autograph=False)
    def run():
        given = [_tensor(each, name == random_operand) for name, each in zip(names, operands, strict=True)]
        results = tf.nest.flatten(function.__wrapped__(*given, **attributes))
        lengths = [tf.raw_ops.TensorListLength(input_handle=each) for each in results if each.dtype == tf.variant]
        return [*lengths, *(each for each in results if each.dtype not in (tf.variant, tf.resource))]

    try:
        run()
    except tf.errors.OpError as error:
        return error.message
    return ""


def wrong_operands() -> Iterator[str]:
    """Each listed operand of each example is made random in turn."""
    spared = Database(built_in_program(), lambda _: ())["xla_takes_unknown"]
    for op_type in EXAMPLES:
        for name in constant_operands(op_type):
            if not (refusal := _refusal(op_type, name)) and (op_type, name) not in spared:
                yield f"XLA does not need the {name} of {op_type}"
            elif refusal and ((op_type, name) in spared or "compile-time constant" not in refusal):
                yield f"XLA refuses a random {name} of {op_type}: {refusal}"
