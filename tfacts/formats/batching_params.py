"""The file in which a model gives TF Serving its own parameters for batching."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format, wrappers_pb2

from tfacts.formats.folder import open_file
from tfacts.formats.messages import Message
from tfacts.support.paths import AnyPath

BATCHING_FILE = "batching_params.pbtxt"
_LONGEST_FILE = 1 << 20
_Field = descriptor_pb2.FieldDescriptorProto
_WRAPPED = {
    "max_batch_size": "Int64Value",
    "batch_timeout_micros": "Int64Value",
    "max_enqueued_batches": "Int64Value",
    "num_batch_threads": "Int64Value",
    "thread_pool_name": "StringValue",
    "enable_large_batch_splitting": "BoolValue",
    "max_execution_batch_size": "Int64Value",
}


class BatchingParams(NamedTuple):
    fault: str = ""  # `unreadable`, `misplaced`, `malformed` or `unknown-field`
    line: int = 0  # of the fault
    max_batch_size: int | None = None
    allowed_batch_sizes: tuple[int, ...] = ()
    pads: bool = False


def read_batching_params(folder: AnyPath) -> BatchingParams:
    try:
        with open_file(folder, BATCHING_FILE) as file:
            data = file.read(_LONGEST_FILE + 1)
    except OSError:
        return BatchingParams("unreadable")
    if len(data) > _LONGEST_FILE:
        return BatchingParams("unreadable")
    return _parse(data.decode(errors="replace"))


def _parse(text: str, skips_unknown: bool = False) -> BatchingParams:
    try:
        message = text_format.Parse(text, _message_class()(), allow_unknown_field=skips_unknown)
    except RecursionError:
        return BatchingParams("malformed", 1)
    except text_format.ParseError as error:
        if skips_unknown or 'BatchingParameters" has no field named' not in str(error):
            return BatchingParams("malformed", error.GetLine() or 1)
        known = _parse(text, skips_unknown=True)
        return known if known.fault else known._replace(fault="unknown-field", line=error.GetLine() or 1)
    most = message.max_batch_size.value if message.HasField("max_batch_size") else None
    return BatchingParams("", 0, most, tuple(message.allowed_batch_sizes), message.pad_variable_length_inputs)


@cache
def _message_class() -> Message:
    """Only the text form is read, so the numbers of the fields do not matter."""
    wrappers = descriptor_pb2.FileDescriptorProto.FromString(wrappers_pb2.DESCRIPTOR.serialized_pb)
    file = descriptor_pb2.FileDescriptorProto(name="batching.proto", dependency=[wrappers.name], syntax="proto3")
    fields = file.message_type.add(name="BatchingParameters").field
    fields.add(number=1, name="allowed_batch_sizes", type=_Field.TYPE_INT64, label=_Field.LABEL_REPEATED)
    fields.add(number=2, name="pad_variable_length_inputs", type=_Field.TYPE_BOOL)
    for number, (name, type) in enumerate(_WRAPPED.items(), 3):
        fields.add(number=number, name=name, type=_Field.TYPE_MESSAGE, type_name=f".google.protobuf.{type}")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(wrappers)
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("BatchingParameters"))
