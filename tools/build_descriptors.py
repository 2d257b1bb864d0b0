"""Rebuild tfacts/formats/descriptors.binpb from the installed TensorFlow: SavedModel and all that it can hold.

The messages of TF Serving and of Keras 2 are not in that package, so the fields that are needed are declared here.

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
_KERAS_MESSAGES = {"SavedObject": ["2 node_id int32", "5 metadata string"], "SavedMetadata": ["1 nodes SavedObject*"]}
_SCALARS = {"string": _Field.TYPE_STRING, "int32": _Field.TYPE_INT32}


def _declared_file(
    name: str, package: str, messages: dict[str, list[str]], dependencies: list[str]
) -> descriptor_pb2.FileDescriptorProto:
    file = descriptor_pb2.FileDescriptorProto(name=name, package=package, dependency=dependencies, syntax="proto3")
    for message_name, fields in messages.items():
        message = file.message_type.add(name=message_name)
        for number, field_name, written in map(str.split, fields):
            type, label = written.rstrip("*|"), _Field.LABEL_REPEATED if "*" in written else _Field.LABEL_OPTIONAL
            field = message.field.add(number=int(number), name=field_name, label=label)
            field.type = _SCALARS.get(type, _Field.TYPE_MESSAGE)
            if type not in _SCALARS:
                field.type_name = f".{package if type in messages else 'tensorflow'}.{type}"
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
    used = [example_pb2.DESCRIPTOR.name, tensor_pb2.DESCRIPTOR.name]
    files.file.append(_declared_file("tfacts/warmup.proto", "tensorflow.serving", _SERVING_MESSAGES, used))
    files.file.append(_declared_file("tfacts/keras.proto", "tensorflow.keras", _KERAS_MESSAGES, []))
    return files.SerializeToString(deterministic=True)


if __name__ == "__main__":
    if "--check" not in sys.argv:
        DESCRIPTORS.write_bytes(build_descriptors())
    elif DESCRIPTORS.read_bytes() != build_descriptors():
        sys.exit(f"{DESCRIPTORS} differs from the installed TensorFlow")
