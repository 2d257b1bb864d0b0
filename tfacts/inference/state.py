"""The shapes of what variables, stacks and arrays hold. Each has one shape, which covers all that is ever put in it."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from functools import reduce

from tfacts.inference.tensors import Cell, Shape, Tensor, join_shapes, of_inputs
from tfacts.ir.core import Value

_ANY = Cell(None, None)  # This takes what is written through a handle that may name any cell.


class Store:
    """Inference may meet a read before a write. If that proves the read too narrow, it starts again."""

    def __init__(self, outlives_request: bool) -> None:
        self._outlives_request = outlives_request
        self._written: dict[Hashable, Shape] = {}
        self._read: set[tuple[frozenset[Cell], Shape]] = set()
        self._is_loose = False  # Any cell may have been given any shape that fits its declared one.
        self._is_given_up = False

    def read(self, handle: Tensor) -> Shape:
        shape = self._held(handle.cells)
        self._read.add((handle.cells, shape))
        return shape

    def _held(self, cells: frozenset[Cell]) -> Shape:
        if self._is_given_up or not cells:
            return None
        if len(cells) == 1 and not self._is_loose and _ANY.name not in self._written:
            (cell,) = cells
            return self._written.get(cell.name, cell.declared)
        shapes = [self._written.get(cell.name, cell.declared) for cell in cells]
        if self._is_loose:
            shapes += (cell.declared for cell in cells)
        return reduce(join_shapes, shapes, self._written.get(_ANY.name, shapes[0]))

    def write(self, handle: Tensor, shape: Shape) -> None:
        for cell in handle.cells or (_ANY,):
            self._write(cell, shape)

    def write_declared(self, handle: Tensor) -> None:
        """What the handle names may get any shape that fits its declared one."""
        for cell in handle.cells:
            self._write(cell, cell.declared)

    def _write(self, cell: Cell, shape: Shape) -> None:
        if shape and self._outlives_request:
            shape = tuple(size if isinstance(size, int) else None for size in shape)
        shape = of_inputs(shape)
        self._written[cell.name] = join_shapes(self._written.get(cell.name, shape), shape)
        if isinstance(cell.name, Value):  # Only its type is known of this handle, so it may name another cell.
            self._is_loose = True

    def is_settled(self) -> bool:
        """Whether each read covers each write."""
        return all(join_shapes(shape, self._held(cells)) == shape for cells, shape in self._read)

    def was_vague(self) -> bool:
        """Whether some read would have said more if it had come after the writes."""
        return any(self._held(cells) != shape for cells, shape in self._read)

    def start_again(self, give_up: bool) -> None:
        self._read.clear()
        self._is_given_up = give_up


class State:
    def __init__(self) -> None:
        self.variables = Store(outlives_request=True)
        self.buffers = Store(outlives_request=False)  # stacks and arrays
        self.stacked_integers = Store(outlives_request=False)  # This has elements where the others have dimensions.
        self.is_loading = False
        self.loaded: set[Hashable] = set()  # the names of the variables that loading has assigned
        self.restored: Mapping[Value, Shape] = {}  # While the restore op runs, this has the checkpoint's shapes.
        # The element types of the constants that some op overwrites in place. Any constant may share their buffers.
        self.overwritten_types: set[str] = set()

    def escape(self, operands: Iterable[Tensor]) -> None:
        """Code that inference cannot see may assign through any handle that it is given."""
        for operand in operands:
            self.variables.write_declared(operand)
            self.buffers.write_declared(operand)
            self.stacked_integers.write_declared(operand)
