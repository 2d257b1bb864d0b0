"""Fused recurrent cells, and connectionist temporal classification."""

from __future__ import annotations

from tfacts.inference.node import Node
from tfacts.inference.sizes import multiply
from tfacts.inference.tensors import Tensor, vector
from tfacts.inference.transfers import transfer
from tfacts.inference.transfers.patterns import follow

follow("LSTMBlockCell", "[batch, ?] [batch, units] [batch, units] ->" + " [batch, units]" * 7)
follow("BlockLSTM BlockLSTMV2", "* [time, batch, ?] [batch, units] [batch, units] ->" + " [time, batch, units]" * 7)
follow("GRUBlockCell", "[batch, ?] [batch, units] ->" + " [batch, units]" * 4)
follow("CTCLoss CTCLossV2", "[time, batch, classes] * * [batch] -> [batch] [time, batch, classes]")
follow("CTCGreedyDecoder", "[?, batch, ?] [batch] -> [n, 2] [n] <batch, longest> [batch, 1]")


@transfer("CudnnRNN CudnnRNNV2 CudnnRNNV3")
def cudnn_rnn(node: Node) -> list[Tensor]:
    """Only an LSTM has a second state."""
    steps, state = node.ranked(0, 3), node.ranked(1, 3)
    units = multiply(state[2], 2 if node.string("direction") == "bidirectional" else 1)
    second = node[2].shape if node.string("rnn_mode") == "lstm" else None
    return [Tensor((*steps[:2], units)), Tensor(state), Tensor(second)]


@transfer("CTCBeamSearchDecoder")
def beam_search(node: Node) -> list[Tensor]:
    """Each path is a sparse tensor. The indices of all come first."""
    batch, paths = node.ranked(0, 3)[1], range(len(node.results) // 3)
    counts = [node.unknown_size(f"values {path}") for path in paths]
    return [
        *(Tensor((count, 2)) for count in counts),
        *(Tensor((count,)) for count in counts),
        *(vector([batch, node.unknown_size(f"longest {path}")]) for path in paths),
        Tensor((batch, len(paths))),
    ]
