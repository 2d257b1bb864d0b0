"""Products of matrices, decompositions and solvers."""

from __future__ import annotations

from tfacts.inference.node import Conflict, Node, known
from tfacts.inference.sizes import Size
from tfacts.inference.tensors import SCALAR, Shape, Tensor
from tfacts.inference.transfers import transfer
from tfacts.inference.transfers.patterns import at_least_rank, described, follow, match, same_size

follow("Cholesky MatrixInverse MatrixSquareRoot MatrixExponential MatrixLogarithm", "[..., n, n] -> [..., n, n]")
follow("CholeskyGrad", "[..., n, n] [..., n, n] -> [..., n, n]")
follow("MatrixDeterminant", "[..., n, n] -> [...]")
follow("LogMatrixDeterminant", "[..., n, n] -> [...] [...]")
follow("Lu", "[..., n, n] -> [..., n, n] [..., n]")
follow("MatrixSolve", "[..., n, n] [..., n, k] -> [..., n, k]")
follow("MatrixSolveLs", "[..., m, n] [..., m, k] -> [..., n, k]")
follow("TridiagonalSolve", "* [...] -> [...]")
follow("TridiagonalMatMul", "* * * [...] -> [...]")
follow("Cross", "[..., 3] [..., 3] -> [..., 3]")


def matrix_product(node: Node, transposes_left: bool, transposes_right: bool) -> tuple[Size, Size]:
    """The rows and columns of the product of the matrices in the first two operands."""
    left, right = at_least_rank(node, 0, 2), at_least_rank(node, 1, 2)
    same_size(node, (0, -2 if transposes_left else -1), (1, -1 if transposes_right else -2))
    return left[-1 if transposes_left else -2] if left else None, right[
        -2 if transposes_right else -1
    ] if right else None


@transfer("MatMul SparseMatMul")
def matmul(node: Node) -> Tensor:
    node.ranked(0, 2)
    node.ranked(1, 2)
    return Tensor(matrix_product(node, node.flag("transpose_a"), node.flag("transpose_b")))


@transfer("BatchMatMul BatchMatMulV2 BatchMatMulV3")
def batch_matmul(node: Node) -> Tensor:
    matrix = matrix_product(node, node.flag("adj_x"), node.flag("adj_y"))
    return Tensor((*known(_batch(node, broadcasts=node.type != "BatchMatMul")), *matrix))


@transfer("MatrixTriangularSolve BandedTriangularSolve")
def triangular_solve(node: Node) -> Tensor:
    at_least_rank(node, 0, 2)
    rows = known(at_least_rank(node, 1, 2))[-2:]
    same_size(node, (0, -1), (1, -2))
    return Tensor((*known(_batch(node, broadcasts=True)), *rows))


def _batch(node: Node, broadcasts: bool) -> Shape:
    """The dimensions before the matrices of the first two operands."""
    left, right = (None if each.shape is None else each.shape[:-2] for each in (node[0], node[1]))
    try:
        return node.broadcast(left, right) if broadcasts else node.equal_shapes(left, right)
    except Conflict:
        demand = "do not broadcast" if broadcasts else "differ"
        raise Conflict(f"{described(node, 0)} and {described(node, 1)}, whose batch dimensions {demand}") from None


def _shorter_side(node: Node) -> Size:
    rows, columns = known(at_least_rank(node, 0, 2))[-2:]
    if isinstance(rows, int) and isinstance(columns, int):
        return min(rows, columns)
    return rows if rows == columns else None


@transfer("Qr")
def qr(node: Node) -> list[Tensor]:
    factors = "[..., m, m] [..., m, n]" if node.flag("full_matrices") else "[..., m, p] [..., p, n]"
    return match(node, f"[..., m, n] -> {factors}", p=_shorter_side(node))


@transfer("Svd")
def svd(node: Node) -> list[Tensor]:
    vectors = "[..., m, m] [..., n, n]" if node.flag("full_matrices") else "[..., m, p] [..., n, p]"
    return match(node, f"[..., m, n] -> [..., p] {vectors if node.flag('compute_uv') else ''}", p=_shorter_side(node))


@transfer("SelfAdjointEigV2 Eig")
def eigen(node: Node) -> list[Tensor]:
    return match(node, f"[..., n, n] -> [..., n] {'[..., n, n]' if node.flag('compute_v') else ''}")


@transfer("L2Loss")
def l2_loss(node: Node) -> Tensor:
    return SCALAR
