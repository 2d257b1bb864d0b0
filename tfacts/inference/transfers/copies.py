"""Ops that pass a value on unchanged."""

from __future__ import annotations

from tfacts.inference.node import Node
from tfacts.inference.tensors import Tensor, join_all
from tfacts.inference.transfers import transfer


@transfer("LoopCond PlaceholderWithDefault tf_executor.NextIteration.Sink", trait="copies")
def copy(node: Node) -> list[Tensor]:
    return list(node.operands)


@transfer("EnsureShape")
def ensure_shape(node: Node) -> Tensor:
    return node[0]._replace(shape=node.equal_shapes(node[0].shape, node.shape("shape")))


@transfer(trait="switch")
def switch(node: Node) -> list[Tensor]:
    return [node[0]] * len(node.results)


@transfer("TPUReplicatedOutput")
def replicate(node: Node) -> list[Tensor]:
    """Each replica has elements of its own."""
    return [Tensor(node[0].shape)] * len(node.results)


@transfer("TPUReplicatedInput")
def any_replica(node: Node) -> Tensor:
    return join_all(node.operands)


@transfer("RefSelect")
def any_reference(node: Node) -> Tensor:
    return join_all(node.operands[1:])
