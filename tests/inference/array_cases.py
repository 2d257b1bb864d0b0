"""Random concrete operands for the ops on dense tensors. Most fit together, and the rest are slightly off."""

from __future__ import annotations

import random
from math import prod

import numpy as np
from inference.abstraction import Case

MAKERS = {}
INTEGERS = ("int32", "int32", "int64", "int8", "uint8")
FLOATS = ("float32", "float32", "float64", "float16")
_FLOAT_ELEMENTS = (0.0, 0.0, 1.0, 1.0, -1.0, 0.5, -0.5, 0.1, 0.9, 2.5, -3.5, 7.0, 6e4, 1e-3, np.inf, np.nan, -0.0)


def ints(value) -> np.ndarray:
    return np.array(value, np.int32)


class Draw(random.Random):
    def size(self) -> int:
        return self.choice((0, *(1, 1, 2, 2, 3, 3, 4) * 3))

    def shape(self, least: int = 0, most: int = 3) -> list[int]:
        return [self.size() for _ in range(self.randint(least, most))]

    def flag(self) -> bool:
        return self.random() < 0.5

    def axis(self, rank: int) -> int:
        return self.randrange(-rank, rank) if rank else 0

    def shrunk(self, shape: list[int]) -> list[int]:
        """A shape that can be broadcast to this one."""
        return [self.choice((1, size, size)) for size in shape[self.choice((0, self.randint(0, len(shape)))) :]]

    def positions(self, shape: list[int], size: int) -> np.ndarray:
        return ints([self.randrange(max(size, 1)) for _ in range(prod(shape))]).reshape(shape)

    def array(self, shape: list[int], dtype: str = "int32") -> np.ndarray:
        choices = {"bool": (False, True), "uint8": (0, 1, 2, 7, 200), "object": ("", "a", "b")}.get(dtype)
        choices = choices or (_FLOAT_ELEMENTS if "float" in dtype else (*range(-3, 7), 0, 1, 100))
        choices = self.choice((choices, choices, [self.choice(choices)]))
        return np.array(self.choices(choices, k=prod(shape)), dtype).reshape(shape)

    def damaged(self, array: np.ndarray) -> np.ndarray:
        if array.dtype == np.int32 and array.size and self.flag():
            array = array.copy()
            array.flat[self.randrange(array.size)] += self.choice((-3, -2, -1, 1, 2, 3))
            return array
        shape = list(array.shape)
        at = self.randint(0, len(shape))
        shape[at : at + self.flag()] = self.choice(([], [1], [self.size()]))
        return np.resize(array, shape) if array.size else self.array(shape, array.dtype.name)


def random_case(op_type: str, seed: int, damage: float = 0.3) -> Case:
    draw = Draw(f"{op_type} {seed}")
    operands, attributes, *results = MAKERS[op_type](draw, op_type)
    if draw.random() < damage:
        at = draw.randrange(len(operands))
        operands[at] = draw.damaged(operands[at])
    return Case(op_type, operands, attributes, *results)


def makes(op_types: str):
    return lambda maker: MAKERS.update(dict.fromkeys(op_types.split(), maker))


def _elementwise(op_types: str, arity: int, dtypes, broadcasts: bool = True):
    @makes(op_types)
    def maker(draw, op_type):
        shape, dtype = draw.shape(), draw.choice(dtypes)
        attributes = {"incompatible_shape_error": draw.flag()} if op_type in ("Equal", "NotEqual") else {}
        return [draw.array(draw.shrunk(shape) if broadcasts else shape, dtype) for _ in range(arity)], attributes


_elementwise("Abs Neg Sign Square Relu Round OnesLike ZerosLike Shape Size Rank Where ToBool", 1, INTEGERS[:3] + FLOATS)
_elementwise("Ceil Floor Rint IsFinite IsInf IsNan", 1, FLOATS)
_elementwise("LogicalNot", 1, ["bool"])
_elementwise("LogicalAnd LogicalOr", 2, ["bool"])
_elementwise("AddV2 Sub Mul Div FloorDiv FloorMod Maximum Minimum Pow", 2, INTEGERS + FLOATS)
_elementwise("Less LessEqual Greater GreaterEqual Mod TruncateDiv TruncateMod", 2, INTEGERS + FLOATS)
_elementwise("Add Equal NotEqual", 2, (*INTEGERS, *FLOATS, "object"))
_elementwise("BitwiseAnd BitwiseOr BitwiseXor", 2, INTEGERS)
_elementwise("RealDiv DivNoNan MulNoNan Igamma", 2, FLOATS)
_elementwise("ApproximateEqual ReluGrad EluGrad SoftplusGrad TanhGrad RsqrtGrad", 2, FLOATS, broadcasts=False)
_elementwise("AddN", 3, INTEGERS + FLOATS, broadcasts=False)


@makes("Cast Bitcast")
def _(draw, op_type):
    given, wanted = (draw.choice((*INTEGERS, *FLOATS, "bool")) for _ in range(2))
    return [draw.array(draw.shape(), given)], {"DstT" if op_type == "Cast" else "type": np.dtype(wanted)}


@makes("ClipByValue Betainc")
def _(draw, op_type):
    shape, dtype = draw.shape(), "float32" if op_type == "Betainc" else "int32"
    return [draw.array(draw.choice((shape, shape, [])), dtype) for _ in range(3)], {}


@makes("Select")
def _(draw, op_type):
    shape = draw.shape()
    return [draw.array(draw.choice((shape, shape[:1], [])), "bool"), draw.array(shape), draw.array(shape)], {}


@makes("SelectV2")
def _(draw, op_type):
    shape = draw.shape()
    return [draw.array(draw.shrunk(shape), dtype) for dtype in ("bool", "int32", "int32")], {}


@makes("Sum Prod Max Min Mean All Any")
def _(draw, op_type):
    shape = draw.shape(0, 4)
    axes = [draw.axis(len(shape)) for _ in range(draw.randint(0, len(shape)))]
    dtype = "bool" if op_type in ("All", "Any") else draw.choice(INTEGERS + FLOATS)
    return [draw.array(shape, dtype), ints(axes[0] if len(axes) == 1 and draw.flag() else axes)], {
        "keep_dims": draw.flag()
    }


@makes("ArgMax Cumsum Cumprod ExpandDims")
def _(draw, op_type):
    shape = draw.shape()
    attributes = {"exclusive": draw.flag(), "reverse": draw.flag()} if op_type.startswith("Cum") else {}
    return [draw.array(shape), ints(draw.axis(len(shape) + (op_type == "ExpandDims")))], attributes


@makes("Fill")
def _(draw, op_type):
    return [ints(draw.shape()), draw.array([], draw.choice(("int32", "float32", "object")))], {}


@makes("Range")
def _(draw, op_type):
    if draw.random() < 0.3:
        return [np.array(draw.choice((0, 0.1, 0.3, 1, 2.5, -0.7)), np.float32) for _ in range(3)], {}
    return [ints(draw.randint(-2, 3)), ints(draw.randint(-2, 8)), ints(draw.choice((1, 1, 1, 2, 3, -1, -2)))], {}


@makes("LinSpace")
def _(draw, op_type):
    return [np.zeros((), np.float32), np.ones((), np.float32), ints(draw.size())], {}


@makes("BroadcastArgs BroadcastGradientArgs ListDiff")
def _(draw, op_type):
    shape = draw.shape()
    return [ints(draw.shrunk(shape)), ints(draw.shrunk(shape))], {}, 1 if op_type == "BroadcastArgs" else 2


@makes("InvertPermutation")
def _(draw, op_type):
    return [ints(draw.sample(range(count := draw.size()), count))], {}


@makes("Reshape")
def _(draw, op_type):
    shape = draw.shape(0, 4)
    factors, cut = draw.sample(shape, len(shape)), draw.randint(0, len(shape))
    wanted = draw.choice((factors, [prod(factors[:cut]), *factors[cut:]], [*factors[:cut], prod(factors[cut:])]))
    if wanted and draw.flag():
        wanted[draw.randrange(len(wanted))] = -1
    return [draw.array(shape), ints(wanted)], {}


@makes("Squeeze")
def _(draw, op_type):
    shape = draw.shrunk(draw.shape(0, 4))
    axes = [axis - draw.flag() * len(shape) for axis, size in enumerate(shape) if size == 1 and draw.flag()]
    return [draw.array(shape)], {"squeeze_dims": axes}


@makes("Transpose ReverseV2")
def _(draw, op_type):
    rank = len(shape := draw.shape())
    axes = draw.sample(range(rank), rank if op_type == "Transpose" else draw.randint(0, rank))
    return [draw.array(shape), ints([axis - rank * (draw.random() < 0.2) for axis in axes])], {}


@makes("Pack")
def _(draw, op_type):
    shape = draw.shape(0, 2)
    return [draw.array(shape) for _ in range(draw.randint(1, 3))], {"axis": draw.axis(len(shape) + 1)}


@makes("Unpack")
def _(draw, op_type):
    axis = draw.axis(len(shape := draw.shape(1)))
    return [draw.array(shape)], {"axis": axis, "num": shape[axis] or 1}, shape[axis] or 1


@makes("ConcatV2 Concat ConcatOffset")
def _(draw, op_type):
    axis = draw.axis(len(shape := draw.shape()))
    shapes = [
        [draw.size() if at == axis % len(shape) else size for at, size in enumerate(shape)]
        for _ in range(draw.randint(2, 3))
    ]
    if op_type == "ConcatOffset":
        return [ints(axis), *map(ints, shapes)], {}, len(shapes)
    parts = list(map(draw.array, shapes))
    return [ints(axis), *parts] if op_type == "Concat" else [*parts, ints(axis)], {}


@makes("Split SplitV")
def _(draw, op_type):
    axis = draw.axis(len(shape := draw.shape(1)))
    sizes = draw.shape(1) if op_type == "SplitV" else [draw.size()] * draw.randint(1, 3)
    shape[axis] = sum(sizes)
    if draw.flag():
        sizes[draw.randrange(len(sizes))] = -1
    operands = [draw.array(shape), ints(sizes), ints(axis)] if op_type == "SplitV" else [ints(axis), draw.array(shape)]
    return operands, {"num_split": len(sizes)}, len(sizes)


@makes("Slice")
def _(draw, op_type):
    shape = draw.shape()
    begins = [draw.randint(0, size) * draw.flag() for size in shape]
    sizes = [draw.randint(-1, size - begin) for size, begin in zip(shape, begins, strict=True)]
    return [draw.array(shape), ints(begins), ints(sizes)], {}


@makes("StridedSlice")
def _(draw, op_type):
    shape = draw.shape(0, 4)
    count = draw.randint(0, len(shape) + 1)
    bounds = [ints([draw.choice((0, 0, 1, -1, *shape, draw.randint(-5, 5))) for _ in range(count)]) for _ in range(2)]
    odds = {"begin": 0.4, "end": 0.4, "ellipsis": 0.1, "new_axis": 0.15, "shrink_axis": 0.2}
    masks = {f"{name}_mask": sum((draw.random() < odds[name]) << at for at in range(count + 1)) for name in odds}
    return [draw.array(shape), *bounds, ints(draw.choices((1, 1, 1, 1, 1, -1, -1, 2, -2), k=count))], masks


@makes("Tile")
def _(draw, op_type):
    shape = draw.shape()
    return [draw.array(shape), ints([draw.size() for _ in shape])], {}


@makes("BroadcastTo")
def _(draw, op_type):
    shape = draw.shape()
    return [draw.array(draw.shrunk(shape)), ints(shape)], {}


@makes("Pad PadV2 MirrorPad MirrorPadGrad")
def _(draw, op_type):
    shape = draw.shape()
    operands = [draw.array(shape), draw.positions([len(shape), 2], draw.randint(1, 3)), draw.array([])]
    return operands[: 2 + (op_type == "PadV2")], {
        "mode": draw.choice(("REFLECT", "SYMMETRIC"))
    } if "Mirror" in op_type else {}


@makes("Reverse")
def _(draw, op_type):
    shape = draw.shape()
    return [draw.array(shape), draw.array([len(shape)], "bool")], {}


@makes("ReverseSequence")
def _(draw, op_type):
    batch, sequence = draw.sample(range(len(shape := draw.shape(2))), 2)
    return [draw.array(shape), draw.positions([shape[batch]], shape[sequence])], {
        "batch_dim": batch,
        "seq_dim": sequence,
    }


@makes("Roll")
def _(draw, op_type):
    shape, count = draw.shape(1), draw.randint(1, 2)
    return [draw.array(shape), draw.array([count]), ints([draw.axis(len(shape)) for _ in range(count)])], {}


@makes("Gather GatherV2")
def _(draw, op_type):
    shape = draw.shape(1)
    if op_type == "Gather":
        return [draw.array(shape), draw.positions(draw.shape(0, 2), shape[0])], {}
    axis = draw.axis(len(shape))
    shared = draw.randint(0, axis % len(shape))
    positions = draw.positions(shape[:shared] + draw.shape(0, 2), shape[axis])
    return [draw.array(shape), positions, ints(axis)], {"batch_dims": shared - positions.ndim * (draw.random() < 0.2)}


@makes("GatherNd ScatterNd TensorScatterAdd TensorScatterUpdate")
def _(draw, op_type):
    shape, outer = draw.shape(1), draw.shape(0, 2)
    depth = draw.randint(0, len(shape))
    positions, updates = draw.positions([*outer, depth], min(shape)), draw.array(outer + shape[depth:])
    if op_type == "ScatterNd":
        return [positions, updates, ints(shape)], {}
    return [draw.array(shape), positions, updates][: 2 if op_type == "GatherNd" else 3], {}


@makes("InplaceUpdate")
def _(draw, op_type):
    shape, count = [size or 1 for size in draw.shape(1)], draw.size()
    return [draw.array(shape), draw.positions([count], shape[0]), draw.array([count, *shape[1:]])], {}


@makes("OneHot")
def _(draw, op_type):
    shape = draw.shape(0, 2)
    return [draw.array(shape), ints(draw.size()), draw.array([]), draw.array([])], {
        "axis": draw.randint(-1, len(shape))
    }


@makes("DynamicPartition")
def _(draw, op_type):
    shape = draw.shape(0, 2)
    return [draw.array(shape + draw.shape(0, 1)), draw.positions(shape, 2)], {"num_partitions": 2}, 2


@makes("DynamicStitch")
def _(draw, op_type):
    shapes, inner = [draw.shape(0, 2), draw.shape(0, 1)], draw.shape(0, 1)
    return [*(draw.positions(each, 4) for each in shapes), *(draw.array(each + inner) for each in shapes)], {}


@makes("Diag DiagPart MatrixDiag MatrixDiagPart")
def _(draw, op_type):
    return [draw.array(draw.shape(1, 2) * draw.randint(1, 2))], {}


@makes("MatrixDiagV3 MatrixDiagPartV3")
def _(draw, op_type):
    low, shape = draw.randint(-2, 2), draw.shape(2)
    band = draw.choice((low, [low], [low, low + shape[-2] - 1]))
    sizes = [ints(draw.choice((-1, draw.randint(1, 6)))) for _ in range(2 * (op_type == "MatrixDiagV3"))]
    return [draw.array(shape), ints(band), *sizes, ints(0)], {}


@makes("MatrixBandPart")
def _(draw, op_type):
    return [draw.array(draw.shape(1)), ints(0), ints(-1)], {}


@makes("SpaceToDepth DepthToSpace")
def _(draw, op_type):
    return [draw.array([draw.size(), 2 * draw.size(), 2 * draw.size(), draw.choice((1, 4, 8))])], {"block_size": 2}


@makes("SpaceToBatchND BatchToSpaceND SpaceToBatch BatchToSpace")
def _(draw, op_type):
    blocks = [draw.randint(1, 2) for _ in range(draw.randint(1, 2))] if op_type.endswith("ND") else [2, 2]
    image = draw.array([draw.size() * prod(blocks), *(draw.size() for _ in blocks), draw.size()])
    amounts = draw.positions([len(blocks), 2], 2)
    return ([image, ints(blocks), amounts], {}) if op_type.endswith("ND") else ([image, amounts], {"block_size": 2})
