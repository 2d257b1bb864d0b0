"""TensorFlow's protobuf messages. They live in a pool of their own, so TensorFlow can be imported beside tfacts."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from tfacts.support.diagnostics import RewriteRefused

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


def copy_of(message: Message) -> Message:
    copy = type(message)()
    copy.CopyFrom(message)
    return copy


class Malformed(Exception):
    """A message is invalid, or cannot be built. The code that catches this adds the location."""


@contextmanager
def refusing_at(place: object) -> Iterator[None]:
    """Report a failed export at `place`. Protobuf raises ValueError for a non-UTF-8 name or an oversized number."""
    try:
        yield
    except (Malformed, ValueError) as error:
        raise RewriteRefused(place, str(error)) from None
