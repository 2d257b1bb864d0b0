"""Runs inference on the text of a module. In it, `!t` is any float tensor, `!n` an integer and `!c` a boolean."""

import re

import tfacts
from tfacts.inference.run import infer
from tfacts.inference.tensors import shape_text
from tfacts.ir.graph_nodes import name_of

ALIASES = """
!t = tensor<*xf32>
!n = tensor<*xi32>
!c = tensor<*xi1>
!r = tensor<*x!tf_type.resource>
!l = tensor<*x!tf_type.variant>
"""


def inferred(text, **options):
    return infer(tfacts.parse(ALIASES + text)._module, **options)


def returned(text, **options):
    """The shapes that the first public function returns."""
    context = next(iter(inferred(text, **options).roots.values()))
    return [shape_text(each.shape) for each in context.returned]


def op(results, name, operands, types, attributes=""):
    """`types` is such as `tn:t`, with a letter for each operand and result."""
    given, made = (", ".join(f"!{each}" for each in side) for side in types.split(":"))
    return f'{results}{results and " = "}"tf.{name}"({operands}) {{{attributes}}} : ({given}) -> ({made})\n'


def integers(result, value):
    shape = f"{len(value)}x" if isinstance(value, list) else ""
    return op(result, "Const", "", ":n", f"value = dense<{value}> : tensor<{shape}i32>")


def main(arguments, body, results):
    """The arguments are shapes, such as `?x4`, and are named `%a`, `%b` and so on. Each result is a `!t`."""
    names = [f"%{chr(ord('a') + index)}" for index in range(len(arguments))]
    types = [f"tensor<{each}>" if re.search("i1|i32", each) else f"tensor<{each}xf32>" for each in arguments]
    header = ", ".join(f"{name}_: {type}" for name, type in zip(names, types, strict=True))
    loose = ["!c" if "i1" in type else "!n" if "i32" in type else "!t" for type in types]
    casts = "".join(f'{n} = "tf.Identity"({n}_) : ({t}) -> {u}\n' for n, t, u in zip(names, types, loose, strict=True))
    outputs = ", ".join(["!t"] * len(results.split(",")))
    return f"func.func @main({header}) -> ({outputs}) {{\n{casts}{body}return {results} : {outputs}\n}}\n"


def private(name, types, body, results):
    """Its arguments are `%a`, `%b` and so on."""
    given, made = types.split(":")
    header = ", ".join(f"%{chr(ord('a') + index)}: !{each}" for index, each in enumerate(given))
    outputs = ", ".join(f"!{each}" for each in made)
    return f"func.func private @{name}({header}) -> ({outputs}) {{\n{body}return {results} : {outputs}\n}}\n"


def call(results, callee, operands, types):
    return op(
        results,
        "PartitionedCall",
        operands,
        types,
        f'f = @{callee}, config = "", config_proto = "", executor_type = ""',
    )


def loop(results, operands, types, name="step"):
    attributes = f"cond = @{name}_goes_on, body = @{name}, is_stateless = false"
    return op(results, "While", operands, f"{types}:{types}", attributes)


def loop_functions(types, body, results, name="step"):
    """The loop's condition is not known."""
    condition = private(f"{name}_goes_on", f"{types}:c", op("%go", "Opaque", "", ":c"), "%go")
    return condition + private(name, f"{types}:{types}", body, results)


def node_shapes(folder, restored=None):
    """The shape of each node of a SavedModel, in every context."""
    tensors = infer(tfacts.load(folder)._module, restored).tensors
    nodes = (
        (value.owner, tensor) for value, tensor in tensors.items() if hasattr(value.owner, "name") and not value.index
    )
    return {name_of(op): shape_text(tensor.shape) for op, tensor in nodes}
