"""Holds the transfer functions for dense tensors against the CPU kernels: `array_kernels.py SEEDS [OP...]`.

It prints each disagreement, and exits with 1 if there is any. Ops run eagerly, so no shape function is asked.
"""

import inspect
import random
import sys
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import op_def_registry

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from inference.abstraction import Case, disagreement
from inference.array_cases import MAKERS, random_case

_VAGUENESSES = (0, 0.1, 0.2, 0.4, 0.7)


def kernel_results(case: Case) -> list[np.ndarray] | None:
    inputs = op_def_registry.get(case.type).input_arg
    lists = sum(bool(each.number_attr) for each in inputs)
    length = (len(case.operands) - len(inputs) + lists) // max(lists, 1)
    operands = (tf.constant(each, tf.as_dtype(each.dtype)) for each in case.operands)
    arguments = [[next(operands) for _ in range(length)] if each.number_attr else next(operands) for each in inputs]
    function = getattr(tf.raw_ops, case.type)
    try:
        results = function(
            **dict(zip(inspect.signature(function).parameters, arguments, strict=False)), **_keywords(case)
        )
    except (tf.errors.OpError, ValueError):
        return None
    return [_as_array(each) for each in tf.nest.flatten(results)]


def _keywords(case: Case) -> dict:
    """Python spells one attribute in another way."""
    return {name.replace("squeeze_dims", "axis"): value for name, value in case.attributes.items()}


def _as_array(tensor: tf.Tensor) -> np.ndarray:
    if tensor.dtype != tf.string:
        return np.asarray(tensor.numpy())
    return np.array([each.decode() for each in tf.reshape(tensor, [-1]).numpy()], object).reshape(tensor.shape)


def main(seeds: str, *op_types: str) -> int:
    faults = 0
    for op_type in op_types or MAKERS:
        worked = 0
        for seed in range(int(seeds)):
            case, rng = random_case(op_type, seed), random.Random(seed)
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
