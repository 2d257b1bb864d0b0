"""Writes warm-up files. The field numbers are spelled out here, so that the reader's descriptors are tested too."""

import struct

from graphs import binary

from tfacts.formats.checksums import masked_crc

WARMUP = "assets.extra/tf_serving_warmup_requests"


def field(number, data):
    data, size = data.encode() if isinstance(data, str) else data, bytearray()
    length = len(data)
    while length > 0x7F:
        size.append(length & 0x7F | 0x80)
        length >>= 7
    return bytes([number << 3 | 2, *size, length]) + data


def records(*contents):
    parts = (part for data in contents for part in (struct.pack("<Q", len(data)), data))
    return b"".join(part + struct.pack("<I", masked_crc(part)) for part in parts)


def tensor(dtype="FLOAT", sizes=(2,), values=""):
    dimensions = " ".join(f"dim {{ size: {size} }}" for size in sizes)
    return f"dtype: DT_{dtype} tensor_shape {{ {dimensions} }} {values}"


def _model_spec(signature, model="m"):
    return field(1, field(1, model) + field(3, signature))


def predict(inputs, signature="", outputs=()):
    given = (field(2, field(1, key) + field(2, binary(text, "TensorProto"))) for key, text in inputs.items())
    return field(6, field(1, _model_spec(signature) + b"".join([*given, *(field(3, key) for key in outputs)])))


def _examples(count):
    return field(2, field(1, field(1, b"") * count))


def classify(signature, examples=1):
    return field(2, field(1, _model_spec(signature) + _examples(examples)))


def regress(signature, examples=1):
    return field(3, field(1, _model_spec(signature) + _examples(examples)))


def multi_inference(*tasks):
    """A task is a model's name, a signature and the last part of a method name."""
    listed = (field(1, _model_spec(name, model) + field(2, f"tensorflow/serving/{how}")) for model, name, how in tasks)
    return field(4, field(1, b"".join(listed) + _examples(1)))
