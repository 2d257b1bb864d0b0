"""Stacks, lists and arrays for the interpreter, as TensorFlow's kernels keep them: with no buffer, and with checks."""

from dataclasses import dataclass, field, replace

import numpy as np


class ContainerFault(Exception):
    """The kernel would fail. A decomposed container does not check, so nothing is promised."""


def require(holds):
    if not holds:
        raise ContainerFault


@dataclass(eq=False)
class Stack:
    capacity: int  # A negative one means no limit.
    elements: list | None = field(default_factory=list)  # None once it is closed

    def push(self, element):
        require(len(self.elements) != self.capacity)
        self.elements.append(element)
        return element

    def pop(self):
        require(self.elements)
        return self.elements.pop()

    def close(self):
        self.elements = None


@dataclass(frozen=True, eq=False)
class List:
    dtype: type
    element_shape: np.ndarray  # as it was declared: -1 leaves a dimension or the rank open
    items: tuple = ()  # None stands for one that was never set.
    limit: int = -1

    def _with(self, items):
        return replace(self, items=tuple(items))

    def _zeros(self):
        shapes = [item.shape for item in self.items if item is not None]
        if self.element_shape.ndim and -1 not in self.element_shape:
            shapes = [tuple(self.element_shape)]
        require(len(set(shapes)) == 1)
        return np.zeros(shapes[0], self.dtype)

    def get(self, index):
        require(0 <= index < len(self.items))
        return self._zeros() if self.items[index] is None else self.items[index]

    def gather(self, indices):
        rows = [self.get(index) for index in indices]
        return np.stack(rows) if rows else self._zeros()[None][:0]

    def stack(self, length=-1):
        require(length in (-1, len(self.items)))
        return self.gather(range(len(self.items)))

    def concatenate(self):
        pieces = [self.get(index) for index in range(len(self.items))]
        return [np.concatenate(pieces), np.array([len(piece) for piece in pieces], np.int64)]

    def set(self, index, item, grows=False):
        require(index >= 0 and (grows or index < len(self.items)))
        items = [*self.items, *[None] * (int(index) + 1 - len(self.items))]
        items[index] = item
        return self._with(items)

    def scatter(self, rows, indices):
        result = self
        for index, row in zip(indices, rows, strict=True):
            result = result.set(index, row, grows=True)
        return result

    def push(self, item):
        require(len(self.items) != self.limit)
        return self._with([*self.items, item])

    def pop(self):
        top = self.get(len(self.items) - 1)
        return [self._with(self.items[:-1]), top]

    def zeros_like(self):
        return List(
            self.dtype, self.element_shape, tuple(each if each is None else np.zeros_like(each) for each in self.items)
        )

    def __add__(self, other):
        require(len(self.items) == len(other.items))
        sums = (
            b if a is None else a if b is None else np.add(a, b) for a, b in zip(self.items, other.items, strict=True)
        )
        return List(self.dtype, self.element_shape, tuple(sums))


@dataclass(eq=False)
class Array:
    """It allows more than the kernels: a single write may replace an element, or follow a read."""

    contents: List
    grows: bool = False
    adds: bool = False
    gradients: dict = field(default_factory=dict)

    def write(self, index, item):
        if self.adds and 0 <= index < len(self.contents.items) and self.contents.items[index] is not None:
            item = np.add(item, self.contents.get(index))
        self.contents = self.contents.set(index, item, self.grows)

    def scatter(self, indices, rows):
        for index, row in zip(indices, rows, strict=True):
            require(self.adds or index >= len(self.contents.items) or self.contents.items[index] is None)
            self.write(index, row)

    def gradient(self, source):
        return self.gradients.setdefault(source, Array(self.contents.zeros_like(), adds=True))


def pieces(tensor, lengths):
    require(sum(lengths) == len(tensor))
    return np.split(tensor, np.cumsum(lengths)[:-1])


def blank(dtype, element_shape, length):
    return List(dtype, element_shape, (None,) * max(int(length), 0))


def run_list_op(name, operands, dtype, attributes):
    """`dtype` is that of the elements of the list that the op makes, if it makes one."""
    match name, *operands:
        case "tf.EmptyTensorList", shape, limit:
            return [List(dtype, shape, limit=int(limit))]
        case "tf.TensorListReserve", shape, length:
            return [blank(dtype, shape, length)]
        case "tf.TensorListFromTensor", tensor, shape:
            return [List(dtype, shape, tuple(tensor))]
        case "tf.TensorListSplit", tensor, shape, lengths:
            return [List(dtype, shape, tuple(pieces(tensor, lengths)))]
        case "tf.TensorListScatter" | "tf.TensorListScatterV2", rows, indices, shape, *length:
            return [blank(dtype, shape, max(length, default=0)).scatter(rows, indices)]
        case "tf.TensorListScatterIntoExistingList", items, rows, indices:
            return [items.scatter(rows, indices)]
        case "tf.TensorListSetItem", items, index, item:
            return [items.set(index, item, attributes.get("resize_if_index_out_of_bounds") == "true")]
        case "tf.TensorListPushBack", items, item:
            return [items.push(item)]
        case "tf.TensorListPopBack", items, _:
            return items.pop()
        case "tf.TensorListGetItem", items, index, _:
            return [items.get(index)]
        case "tf.TensorListGather", items, indices, _:
            return [items.gather(indices)]
        case "tf.TensorListStack", items, _:
            return [items.stack(int(attributes.get("num_elements", "-1").split()[0]))]
        case "tf.TensorListConcatV2", items, _, _:
            return items.concatenate()
        case "tf.TensorListLength", items:
            return [np.int32(len(items.items))]
        case "tf.TensorListElementShape", items:
            return [items.element_shape]
    raise NotImplementedError(name)


def run_array_op(name, operands, attributes):
    match name, *operands:
        case "tf.TensorArrayCloseV3", _:
            return []
        case "tf.TensorArrayGradV3", array, flow:
            return [array.gradient(attributes["source"]), flow]
        case "tf.TensorArraySizeV3", array, _:
            return [np.int32(len(array.contents.items))]
        case "tf.TensorArrayReadV3", array, index, _:
            return [array.contents.get(index)]
        case "tf.TensorArrayGatherV3", array, indices, _:
            return [array.contents.gather(indices)]
        case "tf.TensorArrayConcatV3", array, _:
            return array.contents.concatenate()
        case "tf.TensorArrayWriteV3", array, index, item, flow:
            array.write(index, item)
        case "tf.TensorArrayScatterV3", array, indices, rows, flow:
            array.scatter(indices, rows)
        case "tf.TensorArraySplitV3", array, tensor, lengths, flow:
            array.scatter(range(len(lengths)), pieces(tensor, lengths))
        case _:
            raise NotImplementedError(name)
    return [flow]
