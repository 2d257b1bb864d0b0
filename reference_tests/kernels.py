"""Holds the transfer functions against the CPU kernels: `kernels.py SEEDS [OP...]`.

It prints each disagreement, and exits with 1 if there is any. Ops run eagerly, so no shape function is asked.
Set TF_ENABLE_ONEDNN_OPTS=0: with oneDNN, a convolution whose result is empty gives its input instead.
"""

import inspect
import random
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import op_def_registry

sys.path.append(str(Path(__file__).parents[1] / "tests"))

import inference.feature_cases
import inference.layer_cases  # noqa: F401 (These two add to MAKERS.)
from inference.abstraction import Case, disagreement
from inference.array_cases import MAKERS, random_case

from tfacts.inference.tensors import Tensor

_VAGUENESSES = (0, 0.1, 0.2, 0.4, 0.7)
# Some malformed operands make these kernels end the process.
_FRAGILE = re.compile(
    "I?RFFT.*|.*BackpropInput|AvgPoolGrad|CropAndResizeGradImage|LSTMBlockCell|ParseExample|RaggedGather"
)


def kernel_results(case: Case) -> list[np.ndarray] | None:
    function = getattr(tf.raw_ops, case.type)
    names = list(inspect.signature(function).parameters)
    # Python spells one attribute in another way, and derives those that count or type the operands.
    attributes = {name.replace("squeeze_dims", "axis"): value for name, value in case.attributes.items()}
    keywords = {name: _as_attribute(value) for name, value in attributes.items() if name in names}
    try:
        results = function(**dict(zip(names, _arguments(case), strict=False)), **keywords)
    except (tf.errors.OpError, ValueError):
        return None
    return [_as_array(each) for each in tf.nest.flatten(results)]


def _arguments(case: Case) -> Iterator:
    """Lists of operands are equally long, unless the attributes give their lengths."""
    inputs = op_def_registry.get(case.type).input_arg
    lists = sum(bool(each.number_attr) for each in inputs)
    length = (len(case.operands) - len(inputs) + lists) // max(lists, 1)
    operands = (tf.constant(each, tf.as_dtype(each.dtype)) for each in case.operands)
    for each in inputs:
        if each.type_list_attr:
            yield [next(operands) for _ in case.attributes[each.type_list_attr]]
        elif each.number_attr:
            yield [next(operands) for _ in range(case.attributes.get(each.number_attr, length))]
        else:
            yield next(operands)


def _as_attribute(value):
    if isinstance(value, list):
        return list(map(_as_attribute, value))
    return value.shape if isinstance(value, Tensor) else tf.as_dtype(value) if isinstance(value, np.dtype) else value


def _as_array(tensor: tf.Tensor) -> np.ndarray:
    if tensor.dtype == tf.variant:
        return np.empty(tensor.shape, object)
    if tensor.dtype != tf.string:
        return np.asarray(tensor.numpy())
    return np.array([each.decode("latin-1") for each in tf.reshape(tensor, [-1]).numpy()], object).reshape(tensor.shape)


def main(seeds: str, *op_types: str) -> int:
    faults = 0
    for op_type in op_types or MAKERS:
        worked = 0
        for seed in range(int(seeds)):
            case, rng = random_case(op_type, seed, 0 if _FRAGILE.fullmatch(op_type) else 0.3), random.Random(seed)
            real = kernel_results(case)
            worked += real is not None
            if fault := next(filter(None, (disagreement(case, real, rng, each) for each in _VAGUENESSES)), None):
                faults += 1
                print(f"seed {seed}:", *fault.split(), flush=True)
        print(f"{op_type}: the kernel took {worked} of {seeds}", flush=True)
        faults += not worked
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
