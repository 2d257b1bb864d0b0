"""Runs one transfer function on abstract operands. Import it as `inference.nodes`."""

from __future__ import annotations

from collections.abc import Sequence

from tfacts.inference.node import Node, NotInferred
from tfacts.inference.sizes import Polynomial, Symbol
from tfacts.inference.state import State
from tfacts.inference.tensors import UNKNOWN, Tensor, with_elements
from tfacts.inference.transfers import transfer_functions
from tfacts.ir.attributes import quote
from tfacts.ir.core import Location, Operation
from tfacts.support.diagnostics import Source

B = Polynomial.of(Symbol(0, "x[0]"))  # two dimensions of an input
T = Polynomial.of(Symbol(1, "x[1]"))
N = Polynomial.of(Symbol(2))  # a dimension that the data decides
E = Polynomial.of(Symbol(3, is_dimension=False))  # an element, which may be negative

_LOCATION = Location(Source("test", ""), 0)


class Text(str):
    """An attribute that is given as its MLIR text."""


def shaped(*sizes) -> Tensor:
    return Tensor(sizes)


def constant(value) -> Tensor:
    """A tensor from an element or from nested lists of elements. A tensor stays as it is."""
    if isinstance(value, Tensor):
        return value
    shape, level = [], [value]
    while level and isinstance(level[0], list):
        shape.append(len(level[0]))
        level = [item for each in level for item in each]
    return with_elements(tuple(shape), [int(each) if isinstance(each, bool) else each for each in level])


def attribute_text(value) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return f"{value} : i64" if isinstance(value, int) else f"{value:e} : f32"
    if isinstance(value, str):
        return str(value) if isinstance(value, Text) else quote(value)
    if isinstance(value, Tensor):
        sizes = "*" if value.shape is None else "x".join("?" if size is None else str(size) for size in value.shape)
        return f"#tf_type.shape<{sizes}>"
    return f"[{', '.join(map(attribute_text, value))}]"


def node(
    op_type: str, *operands, results: int | Sequence[str] = 1, types: str | Sequence[str] = "i32", **attributes
) -> Node:
    """An operand is what `constant` takes. An attribute is a Python value, a `Text`, or a `shaped(...)` for a shape.

    `types` has the element type of all operands, or of each. `results` is their number, or the element type of each.
    """
    types = [types] * max(len(operands), 1) if isinstance(types, str) else types
    sources = Operation("test.sources", _LOCATION)
    sources.create_results(f"tensor<*x{each}>" for each in types[: len(operands)])
    op = Operation(f"tf.{op_type}", _LOCATION, {name: attribute_text(value) for name, value in attributes.items()})
    op.set_operands(sources.results)
    op.create_results(f"tensor<*x{each}>" for each in ([types[0]] * results if isinstance(results, int) else results))
    return Node(op, op_type, [constant(each) for each in operands], op.results, State())


def results_of(given: Node) -> list[Tensor]:
    """One tensor for each result. A `Conflict` is raised, and the demands are left in the node."""
    try:
        found = transfer_functions()[given.type](given)
    except NotInferred:
        found = []
    found = [found] if isinstance(found, Tensor) else found
    return [*found, *[UNKNOWN] * len(given.results)][: len(given.results)]


def infer(op_type: str, *operands, **options) -> Tensor | list[Tensor]:
    """The one result of the `node`, or the list of them if it has another number."""
    found = results_of(node(op_type, *operands, **options))
    return found[0] if len(found) == 1 else found
