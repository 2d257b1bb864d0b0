"""Rebuild tfacts/formats/descriptors.binpb from the installed TensorFlow: SavedModel and all that it can hold.

uv run --group reference tools/build_descriptors.py [--check]
"""

from __future__ import annotations

import sys
from typing import Any

from google.protobuf import descriptor_pb2

from tfacts.formats.messages import DESCRIPTORS


def build_descriptors() -> bytes:
    from tensorflow.core.protobuf import control_flow_pb2, queue_runner_pb2, saved_model_pb2

    files = descriptor_pb2.FileDescriptorSet()

    def add(file: Any) -> None:
        if all(added.name != file.name for added in files.file):
            for dependency in file.dependencies:
                add(dependency)
            files.file.add().ParseFromString(file.serialized_pb)
            files.file[-1].ClearField("options")  # only for the generators of other languages

    for module in (saved_model_pb2, control_flow_pb2, queue_runner_pb2):
        add(module.DESCRIPTOR)
    return files.SerializeToString(deterministic=True)


if __name__ == "__main__":
    if "--check" not in sys.argv:
        DESCRIPTORS.write_bytes(build_descriptors())
    elif DESCRIPTORS.read_bytes() != build_descriptors():
        sys.exit(f"{DESCRIPTORS} differs from the installed TensorFlow")
