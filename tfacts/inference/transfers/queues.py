"""Queues and readers. A queue checks what is put in it against the shapes that it declares."""

from __future__ import annotations

from typing import NamedTuple

from tfacts.inference.node import Node, known
from tfacts.inference.tensors import Shape, Tensor
from tfacts.inference.transfers import transfer
from tfacts.inference.transfers.handles import contents_of, handle_to
from tfacts.inference.transfers.patterns import as_dimension, follow

follow("QueueIsClosed QueueIsClosedV2 QueueSize QueueSizeV2", "-> []")
follow("ReaderRead ReaderReadV2", "-> [] []")
follow("ReaderReadUpTo ReaderReadUpToV2", "-> [n] [n]")


class _Components(NamedTuple):
    shapes: tuple[Shape, ...]  # There are none if the queue takes any.


@transfer("FIFOQueue FIFOQueueV2 PaddingFIFOQueue PaddingFIFOQueueV2 RandomShuffleQueue RandomShuffleQueueV2")
def queue(node: Node) -> Tensor:
    return handle_to(node, _Components(tuple(node.shapes("shapes"))))


@transfer("QueueDequeue QueueDequeueV2")
def dequeue(node: Node) -> list[Tensor]:
    return list(map(Tensor, contents_of(node[0], _Components).shapes))


@transfer("QueueDequeueMany QueueDequeueManyV2 QueueDequeueUpTo QueueDequeueUpToV2")
def dequeue_many(node: Node) -> list[Tensor]:
    count = as_dimension(node[1]) if "Many" in node.type else node.unknown_size("count")
    return [Tensor((count, *known(each))) for each in contents_of(node[0], _Components).shapes]
