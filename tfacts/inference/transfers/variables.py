"""Resource variables and reference variables. A variable has the shapes of all that is assigned to it."""

from __future__ import annotations

from tfacts.inference.node import Node, known
from tfacts.inference.tensors import SCALAR, Cell, Shape, Tensor, of_rank, vector
from tfacts.inference.transfers import transfer
from tfacts.ir.attributes import as_string
from tfacts.ir.graph_nodes import ANONYMOUS, name_of
from tfacts.ir.types import held_tensor


def _variable(node: Node, declared: Shape) -> frozenset[Cell]:
    shared = as_string(node.op.shared_attributes.get("shared_name")) or ""
    name = shared or ("" if node.type == "VarHandleOp" else name_of(node.op))
    is_own = name == ANONYMOUS or not (name or node.type == "VarHandleOp")
    container = as_string(node.op.shared_attributes.get("container")) or "localhost"
    return frozenset([Cell(node.op if is_own else (container, name), declared)])


def read(node: Node, index: int = 0) -> Shape:
    """The shape of the variable that an operand is the handle of."""
    return node.state.variables.read(node[index])


@transfer("VarHandleOp")
def handle(node: Node) -> Tensor:
    held = held_tensor(known(next(iter(node.results), None)).type)
    return Tensor((), cells=_variable(node, held.shape if held else None))


@transfer("VariableV2 Variable TemporaryVariable")
def reference(node: Node) -> Tensor:
    declared = node.shape("shape")
    is_unknown = node.type == "Variable" and declared == ()  # The first version of the op cannot tell the two apart.
    cells = _variable(node, None if is_unknown else declared)
    return Tensor(node.state.variables.read(Tensor(cells=cells)), cells=cells)


@transfer("ReadVariableOp")
def read_variable(node: Node) -> Tensor:
    return Tensor(read(node))


@transfer("_ReadVariablesOp")
def read_variables(node: Node) -> list[Tensor]:
    return [Tensor(read(node, index)) for index in range(len(node.operands))]


@transfer("VariableShape")
def variable_shape(node: Node) -> Tensor:
    shape = read(node)
    return Tensor(of_rank(1)) if shape is None else vector(shape)


@transfer("AssignVariableOp")
def assign_variable(node: Node) -> list[Tensor]:
    """The op validates the shape only if the variable has a value already."""
    if node.op.shared_attributes.get("validate_shape") == "true" and _is_loaded(node):
        if not node.state.is_loading:
            node.equal_shapes(read(node), node[1].shape)
    else:
        _write(node)
    return []


@transfer("Assign")
def assign(node: Node) -> Tensor:
    if node.flag("validate_shape"):
        node.equal_shapes(node[0].shape, node[1].shape)
        return node[0]
    _write(node)
    return Tensor(read(node), cells=node[0].cells)


def _write(node: Node) -> None:
    state = node.state
    state.variables.write(node[0], node[1].shape)
    if state.is_loading:
        state.loaded.update(cell.name for cell in node[0].cells)
    elif not _is_loaded(node):  # Its first value may come from outside the module.
        state.variables.write_declared(node[0])


def _is_loaded(node: Node) -> bool:
    return bool(node[0].cells) and all(cell.name in node.state.loaded for cell in node[0].cells)


@transfer("DestroyResourceOp")
def destroy(node: Node) -> list[Tensor]:
    """The next assignment may give the variable any shape, even if it validates that."""
    if node[0].cells:
        node.state.variables.write(node[0], None)
    return []


@transfer("AssignAddVariableOp AssignSubVariableOp")
def update_variable(node: Node) -> list[Tensor]:
    node.equal_shapes(read(node), node[1].shape)
    return []


@transfer("AssignAdd AssignSub")
def update_reference(node: Node) -> Tensor:
    node.equal_shapes(node[0].shape, node[1].shape)
    return node[0]


@transfer(trait="resource-twin")
def update_in_place(node: Node) -> Tensor:
    return node[0]


@transfer("DestroyTemporaryVariable")
def last_value(node: Node) -> Tensor:
    return Tensor(node[0].shape)


@transfer("CountUpTo ResourceCountUpTo", trait="tests-variable")
def ask_variable(node: Node) -> Tensor:
    return SCALAR


@transfer("RestoreV2")
def restore(node: Node) -> list[Tensor]:
    return [Tensor(node.state.restored.get(value)) for value in node.results]
