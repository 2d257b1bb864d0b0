"""Rebuild tfacts/formats/descriptors.binpb from the installed TensorFlow: SavedModel and all that it can hold.

The messages of TF Serving and of Keras 2 are not in that package, so the fields that are needed are declared here.

uv run --group reference tools/build_descriptors.py [--check]
"""

from __future__ import annotations

import sys
from typing import Any

from google.protobuf import any_pb2, descriptor_pb2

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
    "ModelServerConfig": ["1 model_config_list ModelConfigList|", "2 custom_model_config Any|"],
    "ModelConfigList": ["1 config ModelConfig*"],
    "ModelConfig": [
        "1 name string",
        "2 base_path string",
        "3 model_type ModelType",
        "4 model_platform string",
        "6 logging_config LoggingConfig",
        "7 model_version_policy ServableVersionPolicy",
        "8 version_labels VersionLabel*",
    ],
    "VersionLabel": ["1 key string", "2 value int64"],
    "ServableVersionPolicy": ["100 latest Latest|", "101 all All|", "102 specific Specific|"],
    "Latest": ["1 num_versions uint32"],
    "All": [],
    "Specific": ["1 versions int64*"],
    "LoggingConfig": [
        "1 log_collector_config LogCollectorConfig",
        "2 sampling_config SamplingConfig",
        "3 custom_logging_config Any",
    ],
    "LogCollectorConfig": ["1 type string", "2 filename_prefix string"],
    "SamplingConfig": [
        "1 sampling_rate double",
        "2 attributes int32",
        "3 per_task_sampling_configs PerTaskSamplingConfig*",
    ],
    "PerTaskSamplingConfig": ["1 dc string", "2 task_index int32", "3 sampling_rate double"],
}
_KERAS_MESSAGES = {"SavedObject": ["2 node_id int32", "5 metadata string"], "SavedMetadata": ["1 nodes SavedObject*"]}
_ENUMS = {"ModelType": ["MODEL_TYPE_UNSPECIFIED", "TENSORFLOW", "OTHER"]}


def _declared_file(
    name: str, package: str, messages: dict[str, list[str]], dependencies: list[str]
) -> descriptor_pb2.FileDescriptorProto:
    file = descriptor_pb2.FileDescriptorProto(name=name, package=package, dependency=dependencies, syntax="proto3")
    for message_name, fields in messages.items():
        message = file.message_type.add(name=message_name)
        for number, field_name, written in map(str.split, fields):
            type, label = written.rstrip("*|"), _Field.LABEL_REPEATED if "*" in written else _Field.LABEL_OPTIONAL
            field = message.field.add(number=int(number), name=field_name, label=label)
            if type.islower():
                field.type = _Field.Type.Value(f"TYPE_{type.upper()}")
            elif type in _ENUMS:
                file.enum_type.add(
                    name=type, value=[{"name": each, "number": at} for at, each in enumerate(_ENUMS[type])]
                )
                field.type, field.type_name = _Field.TYPE_ENUM, f".{package}.{type}"
            else:
                home = package if type in messages else "google.protobuf" if type == "Any" else "tensorflow"
                field.type, field.type_name = _Field.TYPE_MESSAGE, f".{home}.{type}"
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
    used = [each.DESCRIPTOR.name for each in (any_pb2, example_pb2, tensor_pb2)]
    files.file.append(_declared_file("tfacts/serving.proto", "tensorflow.serving", _SERVING_MESSAGES, used))
    files.file.append(_declared_file("tfacts/keras.proto", "tensorflow.keras", _KERAS_MESSAGES, []))
    return files.SerializeToString(deterministic=True)


if __name__ == "__main__":
    if "--check" not in sys.argv:
        DESCRIPTORS.write_bytes(build_descriptors())
    elif DESCRIPTORS.read_bytes() != build_descriptors():
        sys.exit(f"{DESCRIPTORS} differs from the installed TensorFlow")
