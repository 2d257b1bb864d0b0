"""Shorthands for GraphDefs and SavedModels in protobuf's text format."""

import re

from google.protobuf import text_format

from tfacts.formats.messages import new_message, pool

FLOAT, INT, STRING, RESOURCE = (f"type: DT_{name}" for name in ("FLOAT", "INT32", "STRING", "RESOURCE"))


def node(name, op, *inputs, field="node", **attributes):
    parts = [f'input: "{each}"' for each in inputs]
    parts += (f'attr {{ key: "{key}" value {{ {value} }} }}' for key, value in attributes.items())
    return f'{field} {{ name: "{name}" op: "{op}" {" ".join(parts)} }}\n'


def inner(*arguments, **attributes):
    """A node of a function."""
    return node(*arguments, field="node_def", **attributes)


def const(name, values="float_val: 1", dtype="FLOAT", shape=()):
    dimensions = " ".join(f"dim {{ size: {size} }}" for size in shape)
    tensor = f"tensor {{ dtype: DT_{dtype} tensor_shape {{ {dimensions} }} {values} }}"
    return node(name, "Const", dtype=f"type: DT_{dtype}", value=tensor)


def shape(*sizes):
    return "shape {{ {} }}".format(" ".join(f"dim {{ size: {size} }}" for size in sizes))


def shaped(*sizes):
    """The attribute in which an exporter records the shape of a node's one result."""
    return {"_output_shapes": f"list {{ {shape(*sizes)} }}"}


def handle(name, *sizes):
    return node(name, "VarHandleOp", dtype=FLOAT, shape=shape(*sizes), shared_name=f's: "{name}"')


def function(name, inputs, outputs, body):
    """`inputs` maps names to types, and `outputs` maps the names of floats to what they return."""
    arguments = " ".join(f'input_arg {{ name: "{key}" {type} }}' for key, type in inputs.items())
    arguments += " ".join(f'output_arg {{ name: "{key}" {FLOAT} }}' for key in outputs)
    returns = " ".join(f'ret {{ key: "{key}" value: "{value}" }}' for key, value in outputs.items())
    return f'library {{ function {{ signature {{ name: "{name}" {arguments} }} {body} {returns} }} }}\n'


def call(name, callee, inputs):
    types = " ".join(inputs.values())
    attributes = {"Tin": f"list {{ {types} }}", "Tout": f"list {{ {FLOAT} }}", "f": f'func {{ name: "{callee}" }}'}
    return node(name, "StatefulPartitionedCall", *inputs, **attributes)


def tensor_info(name, dtype=None, sizes=None):
    dimensions = "" if sizes is None else shape(*sizes).replace("shape", "tensor_shape", 1)
    return f'name: "{name}" {f"dtype: DT_{dtype}" if dtype else ""} {dimensions}'.strip()


def signature(name, inputs, outputs, rest=""):
    """A tensor is its name, or the arguments of `tensor_info`."""
    parts = (
        f'{side} {{ key: "{key}" value {{ {tensor_info(*[tensor] if isinstance(tensor, str) else tensor)} }} }}'
        for side, tensors in (("inputs", inputs), ("outputs", outputs))
        for key, tensor in tensors.items()
    )
    return f'signature_def {{ key: "{name}" value {{ {" ".join(parts)} {rest} }} }}\n'


def meta_graph(graph, rest="", tag="serve"):
    """An input that states no dtype gets that of its node."""

    def with_dtype(input):
        stated = rf'node {{[^{{\n]*name: "{re.escape(input[2])}" .*?key: "(?:dtype|T)" value {{ type: (\w+)'
        return f"{input[1]} dtype: {found[1]} }}" if (found := re.search(stated, graph)) else input[0]

    rest = re.sub(r'(inputs { key: "[^"]*" value { name: "([^":]*)[^"]*") }', with_dtype, rest)
    return f'meta_graphs {{ meta_info_def {{ tags: "{tag}" }} graph_def {{ {graph} }} {rest} }}\n'


def binary(text, kind="SavedModel"):
    return text_format.Merge(text, new_message(kind), descriptor_pool=pool()).SerializeToString()


def save(folder, text):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "saved_model.pb").write_bytes(binary(f"saved_model_schema_version: 1 {text}"))
    return folder


# `bias` is restored and then only read, inside a function. `count` is changed by the signature `bump`.
GRAPH = "".join(
    [
        call("predict", "add_bias", {"x": FLOAT, "bias": RESOURCE}),
        node("x", "Placeholder", dtype=FLOAT),
        handle("bias"),
        node("count", "VariableV2", dtype=FLOAT, shape="shape {}"),
        node("bump", "Assign", "count", "x", T=FLOAT),
        node("bumped", "Identity", "x", "^bump", T=FLOAT),
        const("path", 'string_val: "unused"', "STRING"),
        node("restored", "RestoreV2", "path", "path", "path", dtypes=f"list {{ {FLOAT} }}"),
        node("assign", "AssignVariableOp", "bias", "restored", dtype=FLOAT),
        node("train", "AssignAddVariableOp", "bias", "x", dtype=FLOAT),
        node("NoOp", "NoOp"),
        function(
            "add_bias",
            {"x": FLOAT, "h": RESOURCE},
            {"y": "add:z:0"},
            inner("read", "ReadVariableOp", "h", dtype=FLOAT) + inner("add", "AddV2", "x", "read:value:0", T=FLOAT),
        ),
    ]
)
ENTRIES = (
    signature("predict", {"x": ("x:0", "FLOAT")}, {"y": "predict:0"})
    + signature("bump", {"x": ("x:0", "FLOAT")}, {"y": "bumped:0"})
    + signature("__saved_model_init_op", {}, {"__saved_model_init_op": "NoOp"})
    + 'saver_def { filename_tensor_name: "path:0" restore_op_name: "assign" }'
)
MODEL = meta_graph(GRAPH, ENTRIES)


def fetching(*tensors):
    """The default signature, which feeds `x`."""
    return signature("serving_default", {"x": "x:0"}, {f"y{index}": tensor for index, tensor in enumerate(tensors)})


def node_list(key, *names):
    values = " ".join(f'value: "{name}"' for name in names)
    return f'collection_def {{ key: "{key}" value {{ node_list {{ {values} }} }} }}\n'


def packed_list(key, kind, *texts):
    """A collection of messages."""
    values = " ".join('value: "{}"'.format("".join(f"\\{byte:03o}" for byte in binary(text, kind))) for text in texts)
    return f'collection_def {{ key: "{key}" value {{ bytes_list {{ {values} }} }} }}\n'


def reference(name):
    return node(name, "VariableV2", dtype=FLOAT, shape="shape {}")


def floats(name, op, *inputs, **attributes):
    return node(name, op, *inputs, T=FLOAT, **attributes)


X = node("x", "Placeholder", dtype=FLOAT)
