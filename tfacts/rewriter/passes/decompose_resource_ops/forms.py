"""What each form of op becomes. A function gives the value that stands for the op's result, if it has one."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from tfacts.ir.attributes import as_integer
from tfacts.ir.core import Value
from tfacts.ir.types import element_type, without_reference
from tfacts.rewriter.passes.decompose_resource_ops.builder import Builder
from tfacts.rewriter.passes.decompose_resource_ops.formulas import apply_formula

_MASKS = ("begin_mask", "ellipsis_mask", "end_mask", "new_axis_mask", "shrink_axis_mask")
_SHAPE, _WORD = "tensor<?xi32>", "tensor<1xi64>"
_COUNTS_PER_NUMBER = 256  # TensorFlow moves the counter of Philox so far for each number that is skipped.


def _gather(builder: Builder) -> Value:
    handle, indices = builder.op.operands
    axis = builder.constant(str(as_integer(builder.op.attributes.get("batch_dims")) or 0), "tensor<i32>")
    type = builder.op.results[0].type
    return builder.emit("GatherV2", type, builder.read(handle), indices, axis, **builder.kept("batch_dims"))


def _gather_nd(builder: Builder) -> Value:
    handle, indices = builder.op.operands
    type = builder.op.results[0].type
    return builder.emit("GatherNd", type, builder.read(handle), indices, **builder.kept("bad_indices_policy"))


def _shape(builder: Builder) -> Value:
    return builder.emit("Shape", builder.op.results[0].type, builder.read(builder.op.operands[0]))


def _true(builder: Builder) -> Value:
    true, type = builder.constant("true", "tensor<i1>"), builder.op.results[0].type
    return true if type == true.type else builder.emit("Identity", type, true)


def _scatter_nd(builder: Builder) -> None:
    handle, indices, updates = builder.op.operands
    name, old = builder.op.name.replace("tf.ResourceScatterNd", "TensorScatter"), builder.read(handle)
    builder.assign(handle, builder.emit(name, old.type, old, indices, updates, **builder.kept("bad_indices_policy")))


def _assign_slice(builder: Builder) -> None:
    """MLIR cannot lower `tf.TensorStridedSliceUpdate`. So this slices the positions of the elements, and scatters."""
    handle, *bounds, value = builder.op.operands
    emit, flat, old = builder.emit, f"tensor<?x{builder.element}>", builder.read(handle)
    zero, one = (builder.constant(each, "tensor<i32>") for each in "01")
    shape, every = emit("Shape", _SHAPE, old), emit("Range", _SHAPE, zero, emit("Size", "tensor<i32>", old), one)
    positions = emit("Reshape", "tensor<*xi32>", every, shape)
    chosen = emit("StridedSlice", "tensor<*xi32>", positions, *bounds, **builder.kept(*_MASKS))
    extent = emit("BroadcastArgs", _SHAPE, emit("Shape", _SHAPE, chosen), emit("Shape", _SHAPE, value))
    updates = emit("BroadcastTo", f"tensor<*x{builder.element}>", value, extent)
    elements, updates = (emit("Reshape", flat, each, builder.vector(-1)) for each in (old, updates))
    column = emit("Reshape", "tensor<?x1xi32>", chosen, builder.vector(-1, 1))
    builder.assign(
        handle, emit("Reshape", old.type, emit("TensorScatterUpdate", flat, elements, column, updates), shape)
    )


def _scatter(builder: Builder) -> None:
    """The indices may have any rank, and the updates may be one scalar for all."""
    handle, indices, updates = builder.op.operands
    kind = builder.op.name.removeprefix("tf.ResourceScatter")
    emit, unranked, old = builder.emit, f"tensor<*x{builder.element}>", builder.read(handle)
    shape, zero = emit("Shape", _SHAPE, old), builder.constant("0", "tensor<i32>")
    row = emit("Slice", _SHAPE, shape, builder.vector(1), builder.vector(-1))
    rows = emit("BroadcastTo", unranked, updates, emit("ConcatV2", _SHAPE, emit("Shape", _SHAPE, indices), row, zero))
    if kind in ("Mul", "Div"):  # No scatter of tensors multiplies. A row that no index names gets the product 1.
        length = emit("GatherV2", "tensor<i32>", shape, zero, zero)
        factors = emit("UnsortedSegmentProd", old.type, rows, indices, length)
        new = emit("Mul" if kind == "Mul" else "RealDiv", old.type, old, factors)
    else:
        count = emit("Reshape", "tensor<1xi32>", emit("Size", "tensor<i32>", indices), builder.vector(1))
        index_type = element_type(without_reference(indices.type))
        column = emit("Reshape", f"tensor<?x1x{index_type}>", indices, builder.vector(-1, 1))
        rows = emit("Reshape", unranked, rows, emit("ConcatV2", _SHAPE, count, row, zero))
        new = emit(f"TensorScatter{kind}", old.type, old, column, rows)
    builder.assign(handle, new)


def _skip(builder: Builder) -> Value:
    """The state of Philox is a counter of 128 bits, with the low word first, and then a key."""
    handle, _, delta = builder.op.operands
    emit, old = builder.emit, builder.read(handle)
    low, high = (emit("Slice", _WORD, old, builder.vector(at), builder.vector(1)) for at in (0, 1))
    step = emit("Mul", _WORD, emit("Cast", "tensor<i64>", delta), builder.constant(str(_COUNTS_PER_NUMBER), _WORD))
    moved = emit("AddV2", _WORD, low, step)
    wrapped = emit("Less", "tensor<1xi1>", *(emit("Cast", "tensor<1xui64>", each) for each in (moved, low)))
    carried = emit("AddV2", _WORD, high, emit("Cast", _WORD, wrapped))
    rest = emit("Slice", "tensor<?xi64>", old, builder.vector(2), builder.vector(-1))
    builder.assign(handle, emit("ConcatV2", old.type, moved, carried, rest, builder.constant("0", "tensor<i32>")))
    results = builder.op.results
    return emit("Slice", results[0].type, old, builder.vector(0), builder.vector(3)) if results else old


FORMS: Mapping[str, Callable[[Builder], Value | None]] = {
    "formula": apply_formula,
    "gather": _gather,
    "gather-nd": _gather_nd,
    "nothing": lambda builder: None,
    "scatter": _scatter,
    "scatter-nd": _scatter_nd,
    "shape": _shape,
    "skip": _skip,
    "slice": _assign_slice,
    "true": _true,
}
