"""Constants of a GraphDef as NumPy arrays."""

import numpy as np
from graphs import INT, const, node

from tfacts.formats.tensors import sizes_of, tensor_bytes

_DTYPES = {"float32": "FLOAT", "float16": "HALF", "int32": "INT32"}


def array(name, values, field="node"):
    content = "".join(f"\\{byte:03o}" for byte in values.tobytes())
    text = const(name, f'tensor_content: "{content}"', _DTYPES[values.dtype.name], values.shape)
    return field + text.removeprefix("node")


def integers(name, op, *inputs):
    return node(name, op, *inputs, T=INT)


def held(constant):
    """The floats of a Const node."""
    tensor = constant.attr["value"].tensor
    return np.resize(np.frombuffer(tensor_bytes(tensor), "f4"), sizes_of(tensor))


def inputs_of(written, name):
    return [written.nodes[each.partition(":")[0]] for each in written.nodes[name].input]
