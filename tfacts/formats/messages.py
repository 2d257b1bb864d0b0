"""TensorFlow's protobuf messages. They live in a pool of their own, so TensorFlow can be imported beside tfacts."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError

Message: TypeAlias = Any  # the classes are made at run time

DESCRIPTORS = Path(__file__).with_name("descriptors.binpb")


@cache
def pool() -> descriptor_pool.DescriptorPool:
    files = descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString(DESCRIPTORS.read_bytes()).file:
        files.Add(file)
    return files


def new_message(name: str) -> Message:
    return message_factory.GetMessageClass(pool().FindMessageTypeByName(f"tensorflow.{name}"))()


def parse_as(kind: str, data: bytes) -> Message | None:
    try:
        return new_message(kind).FromString(data)
    except DecodeError:
        return None


def copy_of(message: Message) -> Message:
    copy = type(message)()
    copy.CopyFrom(message)
    return copy
