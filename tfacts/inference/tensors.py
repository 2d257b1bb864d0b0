"""What is known of a value whenever it is computed: its shape, its elements if they are few, and what it holds."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import reduce
from typing import NamedTuple, TypeAlias

from tfacts.inference.sizes import Polynomial, Size, product

MOST_ELEMENTS = 64
_MOST_CELLS = 16
MOST_DIMENSIONS = 254  # This is TensorFlow's limit.

Shape: TypeAlias = tuple[Size, ...] | None  # None if the rank is unknown
Element: TypeAlias = Size | float | str  # False is 0 and true is 1. A NaN or a negative zero counts as unknown.


class Cell(NamedTuple):
    """A variable, table, stack or array, as the place of the tensors that are put in it."""

    name: Hashable
    declared: Shape  # This is assumed if it is read before anything is put in it.


class ListContents(NamedTuple):
    length: Size = None
    declared: Shape = None  # the element shape that it was made with, in which -1 leaves a dimension open
    items: Shape = None  # the shape of every tensor that was put in it
    is_blank: bool = False  # No tensor was put in it, so `items` says nothing.
    has_gaps: bool = True  # Some places in it may never have been set.
    is_rank_open: bool = False  # It was made with no element shape.
    integers: Shape = None  # the elements of every tensor that was put in it, such as a shape that a gradient needs
    inner: Tensor | None = None  # of a list of lists: what holds of every list that was pushed on it


class Tensor(NamedTuple):
    shape: Shape = None
    # In row-major order. A single one stands for all, whatever the shape. Use `with_elements` to set them.
    elements: tuple[Element, ...] = ()
    contents: ListContents | None = None  # of a list, or of the array that this is the handle of
    cells: frozenset[Cell] = frozenset()  # A handle or reference names one of these. It may name any if there are none.

    @property
    def rank(self) -> int | None:
        return None if self.shape is None else len(self.shape)

    @property
    def element_count(self) -> Size:
        return None if self.shape is None else product(self.shape)

    @property
    def splat(self) -> Element:
        """What every element is."""
        return self.elements[0] if len(self.elements) == 1 else None

    @property
    def listed(self) -> tuple[Element, ...] | None:
        """One entry for each element, known or not, if there is a small and known number of them."""
        if len(self.elements) > 1:
            return self.elements
        count = self.element_count
        return (self.splat,) * count if isinstance(count, int) and count <= MOST_ELEMENTS else None

    @property
    def sizes(self) -> tuple[Size, ...] | None:
        """As `listed`, for a tensor of integers."""
        listed = self.listed
        return (
            None if listed is None else tuple(each if isinstance(each, int | Polynomial) else None for each in listed)
        )

    @property
    def integers(self) -> tuple[int, ...] | None:
        """As `listed`, if every element is a known integer."""
        listed = self.listed
        known = tuple(each for each in listed or () if isinstance(each, int))
        return known if listed is not None and len(known) == len(listed) else None


UNKNOWN = Tensor()
SCALAR = Tensor(())


def with_elements(shape: Shape, elements: Sequence[Element] | None) -> Tensor:
    """A tensor with all these elements, or with one that stands for all."""
    if not elements or len(elements) > MOST_ELEMENTS:
        return Tensor(shape)
    if elements.count(elements[0]) == len(elements):
        return Tensor(shape, () if elements[0] is None else (elements[0],))
    return Tensor(shape, tuple(elements) if shape is not None and product(shape) == len(elements) else ())


def scalar(element: Element) -> Tensor:
    return with_elements((), (element,))


def vector(elements: Sequence[Element]) -> Tensor:
    return with_elements((len(elements),), elements)


def of_rank(rank: int | None) -> Shape:
    return None if rank is None or not 0 <= rank <= MOST_DIMENSIONS else (None,) * rank


def shape_text(shape: Shape) -> str:
    """Such as `[x[0], ?, 3]`. A size that only the inference can tell from others is `?`."""
    return "unknown" if shape is None else f"[{', '.join(map(size_text, shape))}]"


def size_text(size: Size) -> str:
    return "?" if size is None or (isinstance(size, Polynomial) and not size.is_of_inputs) else str(size)


def join_shapes(left: Shape, right: Shape) -> Shape:
    """What holds of both."""
    if left == right:
        return left
    if left is None or right is None or len(left) != len(right):
        return None
    return tuple(one if one == other else None for one, other in zip(left, right, strict=True))


def join(left: Tensor, right: Tensor) -> Tensor:
    """What holds of both."""
    if left == right:
        return left
    shape = join_shapes(left.shape, right.shape)
    elements: Sequence[Element] = left.elements if len(left.elements) == 1 and left.elements == right.elements else ()
    if not elements and left.shape == right.shape and left.elements and right.elements:
        pairs = zip(left.listed or (), right.listed or (), strict=False)
        elements = [one if one == other else None for one, other in pairs]
    cells = left.cells | right.cells
    return with_elements(shape, elements)._replace(
        contents=_join_contents(left.contents, right.contents) if left.contents and right.contents else None,
        cells=cells if left.cells and right.cells and len(cells) <= _MOST_CELLS else frozenset(),
    )


def join_all(tensors: Iterable[Tensor]) -> Tensor:
    return reduce(join, list(tensors) or [UNKNOWN])


def _join_contents(left: ListContents, right: ListContents) -> ListContents:
    if left.is_blank != right.is_blank:  # A loop may be filling the list, and its own symbols vary among the items.
        filled = right if left.is_blank else left
        items, integers, inner = of_inputs(filled.items), filled.integers, filled.inner
    else:
        items, integers = join_shapes(left.items, right.items), join_shapes(left.integers, right.integers)
        inner = join(left.inner, right.inner) if left.inner and right.inner else None
    return ListContents(
        left.length if left.length == right.length else None,
        join_shapes(left.declared, right.declared),
        items,
        left.is_blank and right.is_blank,
        left.has_gaps or right.has_gaps,
        left.is_rank_open and right.is_rank_open,
        integers,
        inner,
    )


def of_inputs(shape: Shape) -> Shape:
    """The shape without the symbols that may change during a request."""
    return shape and tuple(None if isinstance(each, Polynomial) and not each.is_of_inputs else each for each in shape)


def lasting_integers(tensor: Tensor) -> Shape:
    """The elements of a small tensor of integers, as far as they stay the same during a request."""
    sizes = of_inputs(tensor.sizes) if tensor.elements else None
    return sizes if sizes and any(each is not None for each in sizes) else None


def with_integers(shape: Shape, integers: Shape) -> Tensor:
    return with_elements(shape, integers if shape is not None and product(shape) == len(integers or ()) else None)


def narrowed(shape: Shape, stated: Shape) -> Shape:
    """The shape, with the numbers of another that is also said to hold. Where the two disagree, it stays."""
    if shape is None or stated is None or len(shape) != len(stated):
        return stated if shape is None else shape
    return tuple(
        other if one is None or (isinstance(other, int) and not isinstance(one, int)) else one
        for one, other in zip(shape, stated, strict=True)
    )


def substituted(tensor: Tensor, replace: Callable[[Polynomial], Size]) -> Tensor:
    """The tensor with each of its polynomials replaced."""

    def size(each: Size) -> Size:
        return replace(each) if isinstance(each, Polynomial) else each

    def shape(each: Shape) -> Shape:
        return None if each is None else tuple(map(size, each))

    elements = [replace(each) if isinstance(each, Polynomial) else each for each in tensor.elements]
    if held := tensor.contents:
        held = held._replace(length=size(held.length), declared=shape(held.declared), items=shape(held.items))
    return with_elements(shape(tensor.shape), elements)._replace(contents=held, cells=tensor.cells)
