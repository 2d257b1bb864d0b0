"""Ops that parse examples, CSV and raw bytes."""

from __future__ import annotations

from tfacts.inference.node import Node, NotInferred, known
from tfacts.inference.sizes import Size, add, divide_exactly
from tfacts.inference.tensors import UNKNOWN, Tensor, vector
from tfacts.inference.transfers import transfer
from tfacts.inference.transfers.casts import byte_width
from tfacts.inference.transfers.patterns import as_dimension, follow, match
from tfacts.ir.attributes import as_sizes
from tfacts.ir.node_types import argument_types
from tfacts.ops.registry import op_def

follow("DecodeRaw", "[...] -> [..., ?]")
follow("DecodeJSONExample", "[...] -> [...]")
follow("SerializeTensor", "-> []")
follow("EncodeProto", "[..., ?] -> [...]")

_LISTS = "feature_list_"


@transfer("ParseExample ParseSequenceExample")
def parse_batch(node: Node) -> list[Tensor]:
    return _features(node, node.ranked(0, 1) if node.type == "ParseExample" else (node[0].element_count,))


@transfer("ParseSingleExample ParseSingleSequenceExample")
def parse_one(node: Node) -> list[Tensor]:
    return _features(node, ())


@transfer("ParseExampleV2 ParseSequenceExampleV2")
def parse_one_or_batch(node: Node) -> list[Tensor]:
    """The input is a scalar or a vector."""
    return _features(node, node.ranked(0, 1) if node[0].rank else node.ranked(0))


def _features(node: Node, batch: tuple[Size, ...]) -> list[Tensor]:
    """The results come in groups, such as the indices of each sparse feature and then the values of each."""
    results = []
    for group, count in _result_groups(node).items():
        prefix = next(each for each in (_LISTS, "context_", "") if group.startswith(each))
        if group.endswith("dense_values"):
            steps = (None,) if prefix == _LISTS else ()
            shapes = node.shapes(f"{prefix}dense_shapes")
            if len(shapes) != count:
                raise NotInferred
            results += [Tensor(None if each is None else (*batch, *steps, *each)) for each in shapes]
        else:
            results += [_component(node, prefix, group.removeprefix(prefix), index, batch) for index in range(count)]
    return results


def _component(node: Node, prefix: str, part: str, index: int, batch: tuple[Size, ...]) -> Tensor:
    """A part of a sparse or ragged feature, or the lengths of a dense one."""
    own_rank = 2 if prefix == _LISTS else 1
    match part:
        case "sparse_indices":
            return Tensor((node.unknown_size(f"{prefix}values {index}"), len(batch) + own_rank))
        case "sparse_values":
            return Tensor((node.unknown_size(f"{prefix}values {index}"),))
        case "sparse_shapes":
            return vector([*batch, *(node.unknown_size(f"{prefix}size {index} {axis}") for axis in range(own_rank))])
        case "ragged_row_splits" | "ragged_outer_splits" if batch:
            return Tensor((add(batch[0], 1),))
        case "ragged_row_splits" | "ragged_outer_splits" if prefix:
            return UNKNOWN  # For one sequence example, the kernel gives a scalar in place of the declared vector.
        case "dense_lengths":
            return Tensor(batch)
    return Tensor((None,))


def _result_groups(node: Node) -> dict[str, int]:
    """The number of results of each group, in their order."""
    definition = known(op_def(node.type))
    counts = as_sizes(node.op.attributes.get("resultSegmentSizes"))
    if counts is None:
        counts = list(
            map(len, known(argument_types(definition.outputs, {**definition.defaults, **node.op.attributes})))
        )
    if len(counts) != len(definition.outputs) or sum(counts) != len(node.results) or min(counts) < 0:
        raise NotInferred
    return {output.name: count for output, count in zip(definition.outputs, counts, strict=True)}


@transfer("DecodeCSV")
def decode_csv(node: Node) -> list[Tensor]:
    return [Tensor(node[0].shape)] * len(node.results)


@transfer("DecodePaddedRaw")
def decode_padded(node: Node) -> list[Tensor]:
    length = as_dimension(node[1])
    return match(node, "[...] -> [..., n]", n=divide_exactly(length, byte_width(node.result_type())))


@transfer("DecodeProtoV2")
def decode_messages(node: Node) -> list[Tensor]:
    fields, shape = len(node.results) - 1, node.ranked(0)
    return [Tensor((*shape, fields)), *[Tensor((*shape, None))] * fields]
