"""The protobuf messages of a checkpoint, with only the fields that tfacts reads."""

from __future__ import annotations

from functools import cache

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError

from tfacts.formats.messages import Message

# A field's number, name and type. A star marks one that repeats.
_FIELDS = {
    "Version": [(1, "producer", "int32"), (2, "min_consumer", "int32"), (3, "bad_consumers", "*int32")],
    "Header": [(1, "num_shards", "int32"), (2, "endianness", "int32"), (3, "version", "Version")],
    "Dimension": [(1, "size", "int64")],
    "Shape": [(2, "dim", "*Dimension"), (3, "unknown_rank", "bool")],
    "Extent": [(1, "start", "int64"), (2, "length", "int64")],
    "Slice": [(1, "extent", "*Extent")],
    "Entry": [
        (1, "dtype", "int32"),
        (2, "shape", "Shape"),
        (3, "shard_id", "int32"),
        (4, "offset", "int64"),
        (5, "size", "int64"),
        (6, "crc32c", "fixed32"),
        (7, "slices", "*Slice"),
    ],
    "Varints": [(1, "values", "*uint64")],
}


@cache
def _classes() -> dict[str, Message]:
    file = descriptor_pb2.FileDescriptorProto(name="checkpoint.proto")
    for name, fields in _FIELDS.items():
        message = file.message_type.add(name=name)
        for number, field_name, spelled in fields:
            field, type = message.field.add(name=field_name, number=number), spelled.removeprefix("*")
            field.label = field.LABEL_OPTIONAL if type == spelled else field.LABEL_REPEATED
            if type in _FIELDS:
                field.type, field.type_name = field.TYPE_MESSAGE, f".{type}"
            else:
                field.type = field.Type.Value(f"TYPE_{type.upper()}")
    return message_factory.GetMessages([file], descriptor_pool.DescriptorPool())


def parse(name: str, data: bytes) -> Message | None:
    try:
        return _classes()[name].FromString(data)
    except DecodeError:
        return None
