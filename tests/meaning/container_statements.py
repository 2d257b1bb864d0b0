"""Writes random straight-line code on lists and arrays."""

from meaning.blocks import ARRAY, COUNT, FLOW, GROWING_LIST, LIST, NUMBER, PAIR_ARRAY, PAIR_LIST, Kind

SIZE = 3  # of every array and fixed list
SOURCES = ("a", "b")


def tensor(*shape, dtype="i64"):
    return Kind("tensor", f"tensor<{''.join(f'{size}x' for size in shape)}{dtype}>")


def element_shape(kind):
    return (2,) if kind in (PAIR_LIST, PAIR_ARRAY) else ()


def vector(block, numbers, dtype="i32"):
    return block.constant(list(numbers) or "", tensor(len(numbers), dtype=dtype))


class ContainerStatements:
    """The part of `Statements` that works on lists and arrays. Each keeps to indices that exist."""

    def _element(self, block, kind):
        return self._pair(block) if element_shape(kind) else self.pick(block, NUMBER)

    def _rows(self, block, kind, count):
        rows = [self._element(block, kind) for _ in range(count)]
        return block.value("tf.Pack", rows, tensor(count, *element_shape(kind)))

    def _take(self, block, op, operands, kind, *rows):
        """Emits a read of one element or of some rows, and offers each number in it."""
        shape = (*rows, *element_shape(kind))
        self._offer_all(block, block.value(op, operands, tensor(*shape)), shape)

    def _offer_all(self, block, value, shape):
        if not shape:
            block.offer(value._replace(kind=NUMBER))
            return
        for row in block.emit("tf.Unpack", [value], [tensor(*shape[1:])] * shape[0]):
            self._offer_all(block, row, shape[1:])

    def _index(self, block):
        remainder = block.value("tf.FloorMod", [self.pick(block, NUMBER), block.constant(SIZE)], NUMBER)
        return block.value("tf.Cast", [remainder], COUNT)

    def _indices(self):
        return self.random.choice(((2, 0), (0, 1, 2), (1, 2), (1, 2, 0), (0,)))

    def _any(self, block, *kinds):
        visible = [value for kind in kinds for value in block.visible(kind)]
        if visible and not self.one_in(6):
            return self.random.choice(visible[::-1])
        return self.pick(block, self.random.choice(kinds))

    def _joined_pairs(self, block, kind):
        """A tensor to split, and the lengths."""
        whole = block.value("tf.Reshape", [self._rows(block, kind, SIZE), vector(block, [2 * SIZE])], tensor(2 * SIZE))
        return whole, vector(block, [2] * SIZE, "i64")

    def _concatenate(self, block, op, operands):
        joined, lengths = block.emit(op, operands, [tensor(2 * SIZE), tensor(SIZE)])
        self._offer_all(block, joined, (2 * SIZE,))
        self._offer_all(block, lengths, (SIZE,))

    # Lists

    def new_list(self, block, kind):
        shape = vector(block, element_shape(kind))
        if kind == GROWING_LIST:
            empty = block.value("tf.EmptyTensorList", [shape, block.constant(16, COUNT)], kind)
            return self._pushed(block, self._pushed(block, empty))
        if kind == PAIR_LIST and self.allows("all list ops", 4):
            whole, lengths = self._joined_pairs(block, kind)
            return block.value("tf.TensorListSplit", [whole, vector(block, [-1]), lengths], kind)
        if self.allows("all list ops", 4):
            size = block.constant(self.random.choice((SIZE, -1)), COUNT)
            operands = [self._rows(block, kind, 2), vector(block, (2, 0)), shape, size]
            return block.value("tf.TensorListScatterV2", operands, kind)
        if self.one_in(2):
            return block.value("tf.TensorListFromTensor", [self._rows(block, kind, SIZE), shape], kind)
        return block.value("tf.TensorListReserve", [shape, block.constant(SIZE, COUNT)], kind)

    def _pushed(self, block, items):
        return block.value("tf.TensorListPushBack", [items, self.pick(block, NUMBER)], GROWING_LIST)

    def _popped(self, block, items):
        rest, top = block.emit("tf.TensorListPopBack", [items, vector(block, ())], [GROWING_LIST, NUMBER])
        block.offer(top)
        return rest

    def grow_list(self, block):
        items = self.pick(block, GROWING_LIST)
        block.offer(self._pushed(block, self._popped(block, items) if self.one_in(3) else items))

    def write_list(self, block):
        items = self._any(block, LIST, PAIR_LIST)
        kind = items.kind
        if self.one_in(4):
            indices = self._indices()
            operands = [items, self._rows(block, kind, len(indices)), vector(block, indices)]
            block.offer(block.value("tf.TensorListScatterIntoExistingList", operands, kind))
        elif self.one_in(3):
            other = block.value("tf.ZerosLike", [items], kind) if self.one_in(2) else self.pick(block, kind)
            block.offer(block.value("tf.AddN", [other, items], kind))
        else:
            operands = [items, self._index(block), self._element(block, kind)]
            block.offer(block.value("tf.TensorListSetItem", operands, kind))

    def read_list(self, block):
        items = self._any(block, LIST, PAIR_LIST)
        kind, shape = items.kind, vector(block, element_shape(items.kind))
        if self.one_in(5):
            block.offer(block.value("tf.Cast", [block.value("tf.TensorListLength", [items], COUNT)], NUMBER))
        elif kind == PAIR_LIST and self.allows("all list ops", 3):
            self._concatenate(block, "tf.TensorListConcatV2", [items, shape, vector(block, (), "i64")])
        elif self.one_in(2):
            indices = self._indices()
            self._take(block, "tf.TensorListGather", [items, vector(block, indices), shape], kind, len(indices))
        else:
            self._take(block, "tf.TensorListGetItem", [items, self._index(block), shape], kind)

    def observe_list(self, block, items):
        if items.kind == GROWING_LIST:
            length = block.value("tf.TensorListLength", [self._popped(block, items)], COUNT)
            block.offer(block.value("tf.Cast", [length], NUMBER))
        else:
            shape = vector(block, element_shape(items.kind))
            self._take(block, "tf.TensorListStack", [items, shape], items.kind, SIZE)

    # Arrays

    def new_array(self, block, kind):
        """It is filled at once, and it and one gradient are read at the end."""
        is_told = self.one_in(3)
        shape = "*" if is_told else "x".join(map(str, element_shape(kind)))
        attributes = f"dtype = i64, element_shape = #tf_type.shape<{shape}>, clear_after_read = false"
        array, flow = block.emit("tf.TensorArrayV3", [block.constant(SIZE, COUNT)], [kind, FLOW], attributes)
        if kind == PAIR_ARRAY and self.one_in(3):
            block.emit("tf.TensorArraySplitV3", [array, *self._joined_pairs(block, kind), flow], [FLOW])
        else:
            self._scatter(block, array)
        if "late gradients" not in self.style.features:
            self.ask_for_gradients(block, array)
        block.last_steps.append(lambda: self._gather(block, array, range(SIZE)))
        block.last_steps.append(lambda: self._gather(block, self._gradient(block, array), range(SIZE)))
        return array

    def ask_for_gradients(self, block, array):
        for source in SOURCES[:: self.random.choice((1, -1))]:
            self._gradient(block, array, source)

    def _flow(self, block):
        return block.constant(0.0, FLOW)

    def _gradient(self, block, array, source=None):
        attributes = f'source = "{source or self.random.choice(SOURCES)}"'
        return block.emit("tf.TensorArrayGradV3", [array, self._flow(block)], [array.kind, FLOW], attributes)[0]

    def _scatter(self, block, array):
        indices = self._indices()
        operands = [array, vector(block, indices), self._rows(block, array.kind, len(indices)), self._flow(block)]
        block.emit("tf.TensorArrayScatterV3", operands, [FLOW])

    def _gather(self, block, array, indices):
        operands = [array, vector(block, indices), self._flow(block)]
        self._take(block, "tf.TensorArrayGatherV3", operands, array.kind, len(indices))

    def write_array(self, block):
        array, is_gradient = self._any(block, ARRAY, PAIR_ARRAY), not self.one_in(3)
        if is_gradient:
            array = self._gradient(block, array)
        if is_gradient and self.one_in(3):
            self._scatter(block, array)
        else:
            operands = [array, self._index(block), self._element(block, array.kind), self._flow(block)]
            block.emit("tf.TensorArrayWriteV3", operands, [FLOW])

    def read_array(self, block):
        array = self._any(block, ARRAY, PAIR_ARRAY)
        if self.one_in(2):
            array = self._gradient(block, array)
        if self.one_in(5):
            size = block.value("tf.TensorArraySizeV3", [array, self._flow(block)], COUNT)
            block.offer(block.value("tf.Cast", [size], NUMBER))
        elif array.kind == PAIR_ARRAY and self.one_in(3):
            self._concatenate(block, "tf.TensorArrayConcatV3", [array, self._flow(block)])
        elif self.one_in(2):
            self._gather(block, array, self._indices())
        else:
            self._take(block, "tf.TensorArrayReadV3", [array, self._index(block), self._flow(block)], array.kind)
