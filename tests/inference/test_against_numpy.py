"""On random operands, what is inferred covers what NumPy computes, and is all of it if the operands are known."""

import random

import numpy as np
import pytest
from inference.abstraction import Valuation, disagreement, inferred
from inference.array_cases import random_case

from tfacts.inference.tensors import MOST_ELEMENTS, with_elements


def reduction(function):
    return lambda array, axes, keep_dims: function(array, tuple(axes.flat), keepdims=keep_dims).astype(array.dtype)


def strided_slice(array, begins, ends, strides, **masks):
    single = [stride for at, stride in enumerate(strides) if masks["shrink_axis_mask"] >> at & 1]
    if masks["ellipsis_mask"].bit_count() > 1 or min(single, default=1) < 0:
        raise ValueError("TensorFlow refuses what NumPy would ignore")
    key = []
    for at, (begin, end, stride) in enumerate(zip(begins, ends, strides, strict=True)):
        marks = {name.removesuffix("_mask") for name, mask in masks.items() if mask >> at & 1}
        span = slice(None if "begin" in marks else begin, None if "end" in marks else end, stride)
        key.append(
            ... if "ellipsis" in marks else None if "new_axis" in marks else begin if "shrink_axis" in marks else span
        )
    return array[tuple(key)]


# Each takes the operands and the attributes of its op.
NUMPY = {
    "Abs": np.abs,
    "AddV2": np.add,
    "All": reduction(np.all),
    "Any": reduction(np.any),
    "BitwiseXor": np.bitwise_xor,
    "BroadcastTo": np.broadcast_to,
    "Cast": lambda array, DstT: array.astype(DstT),
    "Ceil": np.ceil,
    "ConcatV2": lambda *operands: np.concatenate(operands[:-1], operands[-1]),
    "ExpandDims": lambda array, axis: np.expand_dims(array, int(axis)),
    "Fill": np.full,
    "FloorDiv": np.floor_divide,
    "FloorMod": np.mod,
    "Gather": lambda array, positions: array[positions],
    "GreaterEqual": np.greater_equal,
    "Less": np.less,
    "LogicalAnd": np.logical_and,
    "LogicalOr": np.logical_or,
    "Max": reduction(np.max),
    "Maximum": np.maximum,
    "Minimum": np.minimum,
    "Mod": np.fmod,
    "Mul": np.multiply,
    "Neg": np.negative,
    "Pack": lambda *operands, axis: np.stack(operands, axis),
    "PadV2": lambda array, amounts, filler: np.pad(array, amounts, constant_values=filler),
    "Prod": reduction(np.prod),
    "RealDiv": np.divide,
    "Reshape": np.reshape,
    "ReverseV2": lambda array, axes: np.flip(array, tuple(axes)),
    "Rint": np.rint,
    "Roll": lambda array, shifts, axes: np.roll(array, tuple(shifts), tuple(axes)),
    "SelectV2": np.where,
    "Squeeze": lambda array, squeeze_dims: np.squeeze(array, tuple(squeeze_dims) or None),
    "StridedSlice": strided_slice,
    "Sub": np.subtract,
    "Sum": reduction(np.sum),
    "Tile": np.tile,
    "Transpose": np.transpose,
    "Where": np.argwhere,
}


def computed(op_type):
    for seed in range(60):
        case = random_case(op_type, seed, damage=0)
        try:
            with np.errstate(all="raise"):
                yield case, np.asarray(NUMPY[op_type](*case.operands, **case.attributes))
        except (ArithmeticError, IndexError, ValueError):
            continue


@pytest.mark.parametrize("op_type", NUMPY)
def test_inference_covers_the_result(op_type):
    rng, cases = random.Random(op_type), list(computed(op_type))
    assert len(cases) > 20
    for case, real in cases:
        for vagueness in (0, 0.2, 0.6):
            assert disagreement(case, [real], rng, vagueness) is None


@pytest.mark.parametrize("op_type", sorted(NUMPY.keys() - {"Ceil", "Prod", "RealDiv", "Rint", "Where"}))
def test_small_integer_operands_give_the_whole_result(op_type):
    compared = 0
    for case, real in computed(op_type):
        if all(
            each.dtype.name in ("int32", "bool") and 0 < each.size <= MOST_ELEMENTS for each in (*case.operands, real)
        ):
            (found,), _ = inferred(case, list(map(Valuation(random.Random(0), 0).tensor, case.operands)), [real])
            assert found == with_elements(real.shape, real.ravel().tolist()), case
            compared += 1
    assert compared
