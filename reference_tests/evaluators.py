"""Holds the NumPy evaluators against the CPU kernels: `evaluators.py SEEDS [OP...]`.

An evaluator may decline. If it answers, the kernel must work and give the same bits, or for a rounded op nearly the
same numbers. It prints each disagreement, and exits with 1 if there is any.
"""

import sys

import numpy as np
from kernels import MAKERS, Case, kernel_results, random_case

# isort: split

from inference.abstraction import element_type
from inference.array_cases import Draw
from inference.nodes import Text, attribute_text

from tfacts.inference.evaluation import EVALUATORS, evaluate
from tfacts.ir.core import Location, build
from tfacts.ir.node_types import result_types
from tfacts.ops.registry import op_def
from tfacts.support.diagnostics import Source

_LOCATION = Location(Source("test", ""), 0)
_LIKE = dict.fromkeys(("Exp", "Log", "Reciprocal", "Rsqrt", "Sqrt", "Tanh"), "Ceil")  # These take the same operands.
_DTYPES = list(map(np.dtype, "?bhilBHILefffdF"))
_DATA_OPERAND = {"Split": 1, "Fill": 1, "Select": 1, "SelectV2": 1}
# Of two zeros, these kernels take either, as the processor and the place in the tensor have it.
_EITHER_ZERO = ("Maximum", "Minimum")


def _extremes(dtype: np.dtype) -> list:
    if dtype.kind in "iu":
        return [np.iinfo(dtype).min, np.iinfo(dtype).max, np.iinfo(dtype).max // 3, -1 if dtype.kind == "i" else 1]
    if dtype.kind != "f":
        return [1]
    limits = np.finfo(dtype)
    plain = [1 + 2**-11 + 2**-30, 1e-40, 2**31, -(2**31), 255.5, 1 / 3, 1.5]
    return [limits.max, limits.tiny, limits.tiny / 4, -limits.tiny / 4, np.sqrt(limits.tiny) / 2, -np.inf, *plain]


def _varied(op_type: str, seed: int) -> Case:
    """A case of the transfer functions, often with another dtype for its data, and with numbers at the ends of that."""
    case, draw = random_case(_LIKE.get(op_type, op_type), seed)._replace(type=op_type), Draw(seed)
    inputs = op_def(op_type).inputs
    if op_type == "Range" or draw.random() < 0.3:
        return case
    dtype, typed_by = draw.choice(_DTYPES), inputs[_DATA_OPERAND.get(op_type, 0)].type
    operands = list(case.operands)
    for index, argument in enumerate(_arguments(case)):
        if argument.type == typed_by and typed_by.startswith("$") and operands[index].dtype != object:
            operands[index] = array = operands[index].astype(dtype)
            for at in range(array.size) if draw.flag() else ():
                array.flat[at] = draw.choice([array.flat[at], draw.choice(_extremes(dtype))])
    return case._replace(
        operands=operands,
        attributes=case.attributes | {"DstT": draw.choice(_DTYPES)} if op_type == "Cast" else case.attributes,
    )


def _arguments(case: Case) -> list:
    inputs = op_def(case.type).inputs
    return [each for each in inputs for _ in range(len(case.operands) - len(inputs) + 1 if each.repeats else 1)]


def _evaluated(case: Case) -> list[np.ndarray] | None:
    definition, types = (
        op_def(case.type),
        [element_type(each.dtype).replace("complex64", "complex<f32>") for each in case.operands],
    )
    attributes = {
        name: attribute_text(Text(element_type(value)) if isinstance(value, np.dtype) else value)
        for name, value in case.attributes.items()
    }
    for argument, type in zip(arguments := _arguments(case), types, strict=True):
        if argument.type.startswith("$"):
            attributes[argument.type[1:]] = type
        if argument.repeats:
            attributes[argument.repeats] = attribute_text(arguments.count(argument))
    sources = build("test.sources", _LOCATION, (), [f"tensor<*x{each}>" for each in types])
    results = [each for group in result_types(case.type, definition, attributes) for each in group]
    return evaluate(build(f"tfg.{case.type}", _LOCATION, sources.results, results, attributes), case.operands, 1 << 20)


def _agrees(case: Case, ours: np.ndarray, real: np.ndarray) -> bool:
    if (ours.dtype, ours.shape) != (real.dtype, real.shape):
        return False
    if ours.dtype.kind != "f":
        return np.array_equal(ours, real, equal_nan=ours.dtype.kind == "c")
    if EVALUATORS[case.type].is_rounded:
        limits, sums = np.finfo(ours.dtype), case.type in ("AddN", "MatMul", "Mean", "Sum")
        largest = max(abs(each).max(initial=0) for each in case.operands) if sums else 0
        return np.allclose(ours, real, 8 * limits.eps, 8 * limits.eps * largest + 2 * limits.tiny)
    has_signs = case.type in _EITHER_ZERO or ((np.signbit(ours) == np.signbit(real)) | np.isnan(real)).all()
    return has_signs and np.array_equal(ours, real, equal_nan=True)


def main(seeds: str, *op_types: str) -> int:
    faults = 0
    for op_type in op_types or EVALUATORS:
        assert _LIKE.get(op_type, op_type) in MAKERS, op_type
        answered = 0
        for seed in range(int(seeds)):
            with np.errstate(all="ignore"):
                case = _varied(op_type, seed)
            if (ours := _evaluated(case)) is not None:
                answered += 1
                real = kernel_results(case)
                if real is None or not all(_agrees(case, *each) for each in zip(ours, real, strict=True)):
                    faults += 1
                    print(f"seed {seed}:", *f"{case} gives {real}, and not {ours}".split(), flush=True)
        print(f"{op_type}: answered {answered} of {seeds}", flush=True)
        faults += not answered
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
