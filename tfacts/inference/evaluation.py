"""Runs an op on whole tensors with NumPy, as its CPU kernel would. This module imports NumPy, so import it on use.

The op's transfer function checks the operands and gives the shapes, so only the elements are computed here.
An op is declined wherever the kernel may fail, or its result depends on the processor by more than rounding.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, reduce
from math import prod
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tfacts.formats.arrays import NUMPY_TYPES
from tfacts.inference.node import Conflict, Node, NotInferred, known
from tfacts.inference.state import State
from tfacts.inference.strided import axis_slices
from tfacts.inference.tensors import MOST_ELEMENTS, Tensor, with_elements
from tfacts.inference.transfers import transfer_functions
from tfacts.ir.core import Operation
from tfacts.ir.node_types import argument_types
from tfacts.ir.structure import data_operands, data_results, short_kind
from tfacts.ir.types import element_type
from tfacts.ops.kernels import kernel_types
from tfacts.ops.registry import op_def

Array: TypeAlias = NDArray[Any]

_MOST_AXES = 5  # Many kernels take no more.
_kernel_types = cache(kernel_types)


class Call(NamedTuple):
    node: Node
    inferred: Sequence[Tensor]  # one for each result
    dtype: np.dtype[Any]  # of the first result

    @property
    def shape(self) -> tuple[int, ...]:
        return _fixed(self.inferred[0])


class Evaluator(NamedTuple):
    compute: Callable[..., Any]  # It takes the `Call` and the operands.
    is_arithmetic: bool = False  # It reads all of its operands, and takes a subnormal number for zero.
    is_rounded: bool = False  # The kernel may round floats in another way.


def evaluate(op: Operation, operands: Sequence[Array], most_bytes: int) -> list[Array] | None:
    """None if the op is declined, or its results would take more than so many bytes."""
    try:
        call, evaluator = _checked(op, operands), EVALUATORS[short_kind(op.name)]
        shapes = list(map(_fixed, call.inferred))
        _require(sum(map(prod, shapes)) * call.dtype.itemsize <= most_bytes)
        _require(all(len(shape) <= _MOST_AXES for shape in (*shapes, *(each.shape for each in operands))))
        with np.errstate(all="ignore"):
            found = (
                _arithmetic(evaluator, call, operands)
                if evaluator.is_arithmetic
                else evaluator.compute(call, *operands)
            )
        results = [np.asarray(each, call.dtype) for each in (found if isinstance(found, list) else [found])]
    except (Conflict, NotInferred):
        return None
    return results if [each.shape for each in results] == shapes else None


def _require(condition: object) -> None:
    if not condition:
        raise NotInferred


def _checked(op: Operation, operands: Sequence[Array]) -> Call:
    type, results = short_kind(op.name), data_results(op)
    definition = known(op_def(type))
    attributes = {**definition.defaults, **op.attributes}
    wanted = [element_type(each) for group in known(argument_types(definition.inputs, attributes)) for each in group]
    _require(results and wanted == [element_type(each.type) for each in data_operands(op)])
    _require(all(attributes.get(name) in types for name, types in _kernel_types(type).items()))
    for name, declared in definition.attributes.items():
        _require(name in attributes and (not declared.allowed or attributes[name] in declared.allowed))
    node = Node(op, type, list(map(_abstract, operands)), results, State())
    found = transfer_functions()[type](node)
    inferred = [found] if isinstance(found, Tensor) else found
    _require(len(inferred) == len(results))
    return Call(node, inferred, known(NUMPY_TYPES.get(node.result_type())))


def _abstract(array: Array) -> Tensor:
    is_listed = array.dtype.kind == "i" and array.size <= MOST_ELEMENTS
    return with_elements(array.shape, array.ravel().tolist() if is_listed else None)


def _fixed(tensor: Tensor) -> tuple[int, ...]:
    sizes = tuple(size for size in known(tensor.shape) if isinstance(size, int) and 0 <= size < 2**31)
    _require(len(sizes) == tensor.rank and prod(filter(None, sizes)) < 2**31)
    return sizes


def _arithmetic(evaluator: Evaluator, call: Call, operands: Sequence[Array]) -> Array:
    _require(call.dtype.kind != "c" and all(each.dtype.kind != "c" for each in operands))
    result = _flushed(np.asarray(evaluator.compute(call, *map(_flushed, operands)), call.dtype))
    if evaluator.is_rounded and call.dtype.kind == "f":
        _require(call.dtype.itemsize > 2 and all(np.isfinite(each).all() for each in (result, *operands)))
    return result


def _flushed(array: Array) -> Array:
    """TensorFlow has the processor flush subnormal numbers to zero. That does not touch half precision."""
    if array.dtype.kind != "f" or array.dtype.itemsize == 2:
        return array
    is_normal = abs(array) >= np.finfo(array.dtype).tiny
    return array if is_normal.all() else np.asarray(array * is_normal)


def _ranked(array: Array, rank: int) -> Any:
    """The elements of an operand that must have this rank, such as an axis."""
    _require(array.ndim == rank)
    return array.tolist()


# Arithmetic


def _plain(function: Callable[..., Any], kinds: str = "biuf") -> Callable[..., Any]:
    """For operands of these kinds of dtype."""

    def compute(call: Call, *operands: Array) -> Any:
        _require(all(each.dtype.kind in kinds for each in operands))
        return function(*operands)

    return compute


def _without_nan(function: Callable[..., Any]) -> Callable[..., Any]:
    def compute(call: Call, *operands: Array) -> Any:
        _require(not any(np.isnan(each).any() for each in operands))
        return function(call, *operands)

    return compute


def _dividing(on_integers: Callable[..., Any], on_floats: Callable[..., Any] | None = None) -> Callable[..., Any]:
    def compute(call: Call, left: Array, right: Array) -> Any:
        if call.dtype.kind == "f":
            return known(on_floats)(left, right)
        overflows = call.dtype.kind == "i" and (right == -1).any() and (left == np.iinfo(call.dtype).min).any()
        _require(right.all() and not overflows)
        return on_integers(left, right)

    return compute


def _truncated(left: Array, right: Array) -> Any:
    return (left - np.fmod(left, right)) // right


def _equality(function: Callable[..., Any]) -> Callable[..., Any]:
    def compute(call: Call, left: Array, right: Array) -> Any:
        _require(call.node.flag("incompatible_shape_error"))
        return function(left, right)

    return compute


def _cast(call: Call, operand: Array) -> Any:
    """A float that does not fit in an integer gives anything. Half precision is reached through single."""
    _require(not call.node.flag("Truncate"))
    if operand.dtype == call.dtype:
        _require(operand.dtype.kind != "f")  # This only copies, so it would keep a subnormal number.
    elif operand.dtype.kind == "f" and call.dtype.kind in "iu":
        limits, wide = np.iinfo(call.dtype), operand.astype(np.float64)
        _require(((limits.min <= wide) & (wide < limits.max)).all())
    return (operand.astype(np.float32) if call.dtype == np.float16 else operand).astype(call.dtype)


def _reducing(function: Callable[..., Any], kinds: str) -> Callable[..., Any]:
    def compute(call: Call, operand: Array, given: Array) -> Any:
        _require(operand.dtype.kind in kinds and operand.size and given.ndim <= 1)
        axes = tuple({call.node.axis(axis, operand.ndim) for axis in given.ravel().tolist()})
        _require(len(axes) == given.size)
        wide = operand.astype(np.float64) if operand.dtype.kind == "f" else operand
        return np.asarray(function(wide, axis=axes, keepdims=call.node.flag("keep_dims"))).astype(call.dtype)

    return compute


def _power(call: Call, base: Array, exponent: Array) -> Any:
    """The kernel does not take a subnormal operand for zero."""
    _require(call.dtype.kind == "f" and base.all() and exponent.all())
    return np.power(base, exponent)


def _matrix_product(call: Call, left: Array, right: Array) -> Any:
    _require(call.dtype.kind == "f" and left.ndim == right.ndim == 2)
    return (left.T if call.node.flag("transpose_a") else left) @ (right.T if call.node.flag("transpose_b") else right)


# Ops that only move elements, or set their signs


def _inferred(call: Call, *operands: Array) -> Any:
    """The transfer function lists the elements."""
    return np.array(known(call.inferred[0].integers), call.dtype).reshape(call.shape)


def _reshape(call: Call, operand: Array, shape: Array) -> Any:
    _require(shape.ndim == 1 and operand.size == prod(call.shape) and (operand.size or -1 not in shape))
    return operand.reshape(call.shape)


def _expand(call: Call, operand: Array, axis: Array) -> Any:
    _ranked(axis, 0)
    return operand.reshape(call.shape)


def _transpose(call: Call, operand: Array, order: Array) -> Any:
    _require((order >= 0).all())
    return operand.transpose(_ranked(order, 1))


def _broadcast(call: Call, operand: Array, shape: Array) -> Any:
    _require(shape.ndim == 1 and operand.ndim <= shape.size)
    _require(all(size in (1, wanted) for size, wanted in zip(operand.shape[::-1], call.shape[::-1], strict=False)))
    return np.broadcast_to(operand, call.shape)


def _fill(call: Call, shape: Array, element: Array) -> Any:
    _ranked(element, 0)
    return _broadcast(call, element, shape)


def _range(call: Call, *operands: Array) -> Any:
    """Releases differ in how they step through floats, and overflow near the end of a type."""
    start, limit, step = (_ranked(each, 0) for each in operands)
    _require(call.dtype.kind == "i" and max(map(abs, (start, limit, step))) < 2**30)
    return np.arange(start, limit, step)


def _concatenate(call: Call, *operands: Array) -> Any:
    *parts, axis = operands
    _require(len(parts) > 1 and all(0 < each.ndim == len(call.shape) for each in parts))
    return np.concatenate(parts, _ranked(axis, 0))


def _split(call: Call, operand: Array, given: Array) -> Any:
    axis = _ranked(given, 0)
    return np.split(operand, np.cumsum([_fixed(each)[axis] for each in call.inferred[:-1]], dtype=int), axis)


def _split_unevenly(call: Call, operand: Array, sizes: Array, axis: Array) -> Any:
    _require(_ranked(sizes, 1).count(-1) <= min(sizes.size - 1, 1) and (sizes >= -1).all())
    return _split(call, operand, axis)


def _slice(call: Call, operand: Array, begins: Array, sizes: Array) -> Any:
    _ranked(sizes, 1)
    _require(operand.size)
    return operand[tuple(slice(at, at + size) for at, size in zip(_ranked(begins, 1), call.shape, strict=True))]


def _strided_slice(call: Call, operand: Array, *bounds: Array) -> Any:
    _require(operand.ndim and all(each.ndim == 1 and each.size for each in bounds))
    slices = [each for each in axis_slices(call.node, operand.ndim) if each.axis is not None]
    taken = [known(each.positions(size)) for each, size in zip(slices, operand.shape, strict=True)]
    _require(all(taken))
    return operand[tuple(slice(at.start, None if at.stop < 0 else at.stop, at.step) for at in taken)].reshape(
        call.shape
    )


def _gather(call: Call, operand: Array, indices: Array, given: Array) -> Any:
    axis = _ranked(given, 0)
    _require(call.node.integer("batch_dims") == 0 and operand.size)
    _require(((indices >= 0) & (indices < operand.shape[axis])).all())
    return np.take(operand, indices, axis)


def _pad(call: Call, operand: Array, paddings: Array) -> Any:
    _require(operand.size and operand.ndim and paddings.shape == (operand.ndim, 2))
    return np.pad(operand, paddings)


def _tile(call: Call, operand: Array, multiples: Array) -> Any:
    _require(call.dtype != np.uint16)  # The kernel is registered for it, and then refuses it.
    _require(len(_ranked(multiples, 1)) == operand.ndim and (multiples >= 0).all())
    return np.tile(operand, multiples.tolist())


def _select_rows(call: Call, condition: Array, if_true: Array, if_false: Array) -> Any:
    return np.where(condition.reshape(condition.shape + (1,) * (if_true.ndim - condition.ndim)), if_true, if_false)


_EXACT: dict[str, Callable[..., Any]] = {
    "Add": _plain(np.add),
    "AddV2": _plain(np.add),
    "All": _reducing(np.all, "b"),
    "Any": _reducing(np.any, "b"),
    "Cast": _cast,
    "Ceil": _plain(np.ceil, "f"),
    "Div": _dividing(_truncated, np.divide),
    "Equal": _equality(np.equal),
    "Floor": _plain(np.floor, "f"),
    "FloorDiv": _dividing(np.floor_divide),
    "FloorMod": _dividing(np.mod),
    "Greater": _plain(np.greater),
    "GreaterEqual": _plain(np.greater_equal),
    "Less": _plain(np.less),
    "LessEqual": _plain(np.less_equal),
    "LogicalAnd": _plain(np.logical_and),
    "LogicalNot": _plain(np.logical_not),
    "LogicalOr": _plain(np.logical_or),
    "Max": _reducing(np.max, "iu"),
    "Maximum": _without_nan(_plain(np.maximum)),
    "Min": _reducing(np.min, "iu"),
    "Minimum": _without_nan(_plain(np.minimum)),
    "Mod": _dividing(np.fmod),
    "Mul": _plain(np.multiply),
    "NotEqual": _equality(np.not_equal),
    "RealDiv": _plain(np.divide, "f"),
    "Round": _plain(np.rint, "f"),
    "Square": _plain(np.square),
    "Sub": _plain(np.subtract),
    "TruncateDiv": _dividing(_truncated),
    "TruncateMod": _dividing(np.fmod),
}
_ROUNDED: dict[str, Callable[..., Any]] = {
    "AddN": _plain(lambda *operands: reduce(np.add, operands)),
    "Exp": _plain(np.exp, "f"),
    "Log": _plain(np.log, "f"),
    "MatMul": _matrix_product,
    "Mean": _reducing(np.mean, "f"),
    "Pow": _power,
    "Prod": _reducing(np.prod, "i"),
    "Reciprocal": _plain(np.reciprocal, "f"),
    "Rsqrt": _plain(lambda operand: 1 / np.sqrt(operand), "f"),
    "Sqrt": _plain(np.sqrt, "f"),
    "Sum": _reducing(np.sum, "if"),
    "Tanh": _plain(np.tanh, "f"),
}
_MOVES: dict[str, Callable[..., Any]] = {
    "Abs": _plain(np.abs, "if"),
    "BroadcastTo": _broadcast,
    "ConcatV2": _concatenate,
    "ExpandDims": _expand,
    "Fill": _fill,
    "GatherV2": _gather,
    "Neg": _plain(np.negative, "if"),
    "OnesLike": lambda call, operand: np.ones(call.shape, call.dtype),
    "Pack": lambda call, *operands: np.stack(operands, call.node.integer("axis")),
    "Pad": _pad,
    "Range": _range,
    "Rank": _inferred,
    "Reshape": _reshape,
    "Select": _select_rows,
    "SelectV2": lambda call, *operands: np.where(*operands),
    "Shape": _inferred,
    "Size": _inferred,
    "Slice": _slice,
    "Split": lambda call, axis, operand: _split(call, operand, axis),
    "SplitV": _split_unevenly,
    "Squeeze": lambda call, operand: operand.reshape(call.shape),
    "StridedSlice": _strided_slice,
    "Tile": _tile,
    "Transpose": _transpose,
    "Unpack": lambda call, operand: list(np.moveaxis(operand, call.node.integer("axis"), 0)),
    "ZerosLike": lambda call, operand: np.zeros(call.shape, call.dtype),
}
EVALUATORS = {
    **{name: Evaluator(compute) for name, compute in _MOVES.items()},
    **{name: Evaluator(compute, is_arithmetic=True) for name, compute in _EXACT.items()},
    **{name: Evaluator(compute, is_arithmetic=True, is_rounded=True) for name, compute in _ROUNDED.items()},
}
