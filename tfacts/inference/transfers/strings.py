"""Ops on strings, and those that read, name or summarise into one."""

from __future__ import annotations

from functools import reduce

from tfacts.inference.node import Node
from tfacts.inference.sizes import add
from tfacts.inference.tensors import Tensor
from tfacts.inference.transfers import transfer
from tfacts.inference.transfers.patterns import follow, match
from tfacts.inference.transfers.ragged import rows_of_splits
from tfacts.inference.transfers.reductions import reduction

follow(
    """AsString DecodeBase64 DecodeCompressed EncodeBase64 RegexFullMatch RegexReplace StaticRegexFullMatch
    StaticRegexReplace StringLength StringLower StringStrip StringToHashBucket StringToHashBucketFast
    StringToHashBucketStrong StringToNumber StringUpper UnicodeScript UnicodeTranscode""",
    "[...] -> [...]",
)
follow("StringSplit StringSplitV2", "[batch] -> [n, 2] [n] <batch, longest>")
follow("StringNGrams", "* [...] -> [?] [...]")
follow("Fingerprint", "[batch, ...] -> [batch, 8]")
follow("StringFormat ReadFile ShardedFilename ShardedFilespec Timestamp", "-> []")
follow("MatchingFiles", "-> [?]")
follow(
    """AudioSummary AudioSummaryV2 HistogramSummary ImageSummary MergeSummary ScalarSummary TensorSummary
    TensorSummaryV2""",
    "-> []",
)
transfer("ReduceJoin")(reduction)


@transfer("StringJoin")
def join_strings(node: Node) -> Tensor:
    """A scalar is joined to each element of the others."""
    shapes = [each.shape for each in node.operands if each.shape != ()]
    return Tensor(reduce(node.equal_shapes, shapes) if shapes else ())


@transfer("Substr")
def substring(node: Node) -> Tensor:
    return Tensor(node.broadcast(node[0].shape, node[1].shape))


@transfer("UnicodeDecode UnicodeDecodeWithOffsets")
def decode_characters(node: Node) -> list[Tensor]:
    return match(node, "-> [splits] [n] [n]", splits=add(node[0].element_count, 1))


@transfer("UnicodeEncode")
def encode_characters(node: Node) -> Tensor:
    return Tensor((rows_of_splits(node, 1),))
