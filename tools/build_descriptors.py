"""Rebuild tfacts/formats/descriptors.binpb from the installed TensorFlow: SavedModel and all that it can hold.

TF Serving's messages are not in that package, so the fields that a warm-up file needs are declared here.

uv run --group reference tools/build_descriptors.py [--check]
"""

from __future__ import annotations

import sys
from typing import Any

from google.protobuf import descriptor_pb2

from tfacts.formats.messages import DESCRIPTORS

_Field = descriptor_pb2.FieldDescriptorProto

# Each field is its number, name and type. A type ends in `*` if it is repeated, and in `|` if it is one of the oneof's.
_SERVING_MESSAGES = {
    "ModelSpec": ["1 name string", "3 signature_name string"],
    "ExampleList": ["1 examples Example*"],
    "ExampleListWithContext": ["1 examples Example*", "2 context Example"],
    "Input": ["1 example_list ExampleList|", "2 example_list_with_context ExampleListWithContext|"],
    "ExampleRequest": ["1 model_spec ModelSpec", "2 input Input"],
    "InferenceTask": ["1 model_spec ModelSpec", "2 method_name string"],
    "MultiInferenceRequest": ["1 tasks InferenceTask*", "2 input Input"],
    "NamedInput": ["1 key string", "2 value TensorProto"],
    "PredictRequest": ["1 model_spec ModelSpec", "2 inputs NamedInput*", "3 output_filter string*"],
    "ExampleLog": ["1 request ExampleRequest"],
    "MultiInferenceLog": ["1 request MultiInferenceRequest"],
    "PredictLog": ["1 request PredictRequest"],
    "Unread": [],
    "PredictionLog": [
        "1 log_metadata Unread",
        "2 classify_log ExampleLog|",
        "3 regress_log ExampleLog|",
        "4 multi_inference_log MultiInferenceLog|",
        "5 session_run_log Unread|",
        "6 predict_log PredictLog|",
        "7 predict_streamed_log Unread|",
    ],
}


def _serving_file(dependencies: list[str]) -> descriptor_pb2.FileDescriptorProto:
    file = descriptor_pb2.FileDescriptorProto(
        name="tfacts/warmup.proto", package="tensorflow.serving", dependency=dependencies, syntax="proto3"
    )
    for message_name, fields in _SERVING_MESSAGES.items():
        message = file.message_type.add(name=message_name)
        for number, name, written in map(str.split, fields):
            type, label = written.rstrip("*|"), _Field.LABEL_REPEATED if "*" in written else _Field.LABEL_OPTIONAL
            field = message.field.add(number=int(number), name=name, label=label, type=_Field.TYPE_STRING)
            if type != "string":
                package = file.package if type in _SERVING_MESSAGES else "tensorflow"
                field.type, field.type_name = _Field.TYPE_MESSAGE, f".{package}.{type}"
            if "|" in written:
                field.oneof_index = 0
        if any("|" in each for each in fields):
            message.oneof_decl.add(name="kind")
    return file


def build_descriptors() -> bytes:
    from tensorflow.core.example import example_pb2
    from tensorflow.core.framework import tensor_pb2
    from tensorflow.core.protobuf import control_flow_pb2, queue_runner_pb2, saved_model_pb2, tensor_bundle_pb2

    files = descriptor_pb2.FileDescriptorSet()

    def add(file: Any) -> None:
        if all(added.name != file.name for added in files.file):
            for dependency in file.dependencies:
                add(dependency)
            files.file.add().ParseFromString(file.serialized_pb)
            files.file[-1].ClearField("options")  # only for the generators of other languages

    for module in (saved_model_pb2, control_flow_pb2, queue_runner_pb2, example_pb2, tensor_bundle_pb2):
        add(module.DESCRIPTOR)
    files.file.append(_serving_file([example_pb2.DESCRIPTOR.name, tensor_pb2.DESCRIPTOR.name]))
    return files.SerializeToString(deterministic=True)


if __name__ == "__main__":
    if "--check" not in sys.argv:
        DESCRIPTORS.write_bytes(build_descriptors())
    elif DESCRIPTORS.read_bytes() != build_descriptors():
        sys.exit(f"{DESCRIPTORS} differs from the installed TensorFlow")
