"""The shapes of what variables, stacks and arrays hold. Each has one shape, which covers all that is ever put in it."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from functools import reduce

from tfacts.inference.tensors import Cell, Shape, Tensor, join_shapes, of_inputs
from tfacts.ir.core import Value

_ANY = Cell(None, None)  # This takes what is written through a handle that may name any cell.


class Store:
    """Inference may meet a read before a write. If that proves the read too narrow, it starts again."""

    def __init__(self, outlives_request: bool) -> None:
        self._outlives_request = outlives_request
        self._written: dict[Hashable, Shape] = {}
        self._read: set[tuple[Hashable, Shape]] = set()
        self._is_given_up = False

    def read(self, handle: Tensor) -> Shape:
        if self._is_given_up or not handle.cells:
            return None
        shapes = [self._written.get(cell.name, cell.declared) for cell in handle.cells]
        shape = reduce(join_shapes, shapes, self._written.get(_ANY.name, shapes[0]))
        self._read.update((cell.name, shape) for cell in handle.cells)
        return shape

    def write(self, handle: Tensor, shape: Shape) -> None:
        if shape and self._outlives_request:
            shape = tuple(size if isinstance(size, int) else None for size in shape)
        shape = of_inputs(shape)
        for cell in handle.cells or (_ANY,):
            self._written[cell.name] = join_shapes(self._written.get(cell.name, shape), shape)

    def is_settled(self) -> bool:
        """Whether each read covers each write."""
        return all(
            join_shapes(shape, self._written.get(written, shape)) == shape
            for name, shape in self._read
            for written in (name, _ANY.name)
        )

    def was_vague(self) -> bool:
        """Whether some read would have said more if it had come after the writes."""
        return any(self._written.get(name, shape) != shape for name, shape in self._read)

    def start_again(self, give_up: bool) -> None:
        self._read.clear()
        self._is_given_up = give_up


class State:
    def __init__(self) -> None:
        self.variables = Store(outlives_request=True)
        self.buffers = Store(outlives_request=False)  # stacks and arrays
        self.is_loading = False
        self.loaded: set[Hashable] = set()  # the names of the variables that loading has assigned
        self.restored: Mapping[Value, Shape] = {}  # While the restore op runs, this has the checkpoint's shapes.
