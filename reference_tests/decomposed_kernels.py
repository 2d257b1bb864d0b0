"""Runs ops on variables with their CPU kernels, and their decompositions under XLA. Prints those that differ."""

import re

import numpy as np
import tensorflow as tf
from tensorflow.compiler.tf2xla.python import xla

import tfacts
from tfacts.ops import lookup
from tfacts.rewriter.passes.decompose_resource_ops.formulas import FORMULAS

LEGALIZE = "canonicalize,tf-shape-inference,xla-legalize-tf{device-type=XLA_CPU_JIT}"
LOWER = f"tf-promote-resources-to-args,{LEGALIZE},{LEGALIZE},hlo-legalize-to-stablehlo,canonicalize"
ELEMENTS = {"float32": "f32", "int32": "i32", "int64": "i64", "uint64": "ui64", "complex64": "complex<f32>"}
SLOTS = "resource var m v vhat accum accum_update linear mg ms mom gradient_accumulator gradient_squared_accumulator"
random = np.random.default_rng(0)


class State:
    """Marks an operand as the first value of a variable."""

    def __init__(self, value):
        self.value = value


def floats(*shape, low=-1.0, high=1.0):
    return random.uniform(low, high, shape).astype(np.float32)


def formula_operand(name):
    if name in SLOTS.split():
        is_square = name in ("v", "vhat", "accum", "accum_update", "ms", "gradient_squared_accumulator")
        return State(floats(2, 4, low=1, high=2) if is_square else floats(2, 4))
    special = {"global_step": np.int64(2), "lr_power": np.float32(-0.7)}
    return floats(2, 4) if name in ("value", "grad", "delta") else special.get(name, floats(low=0.2, high=0.8))


def cases():
    """Each is an op, its operands and its attributes."""
    for op, formula in FORMULAS.items():
        flags = sorted(set(re.findall(r" if (\w+)", formula)))
        for attributes in [{}, *({flag: flag != "update_slots"} for flag in flags)]:
            yield op[3:], [formula_operand(each.name) for each in lookup(op).operands], attributes
    yield "AssignSubVariableOp", [State(np.int64(7)), np.int64(9)], {}
    yield "ResourceApplyProximalGradientDescent", [State(floats(3)), *np.float32([0.5, -0.3, 0.2]), floats(3)], {}
    waves = [(floats(*shape) + 1j * floats(*shape)).astype(np.complex64) for shape in [(3,)] * 3 + [()] * 4 + [(3,)]]
    yield "ResourceApplyRMSProp", [*map(State, waves[:3]), *waves[3:]], {}
    for kind in ("Update", "Add", "Sub", "Mul", "Div", "Min", "Max"):
        yield f"ResourceScatter{kind}", [State(floats(4, 3)), np.int32([[2, 0], [2, 3]]), floats(2, 2, 3)], {}
        yield f"ResourceScatter{kind}", [State(floats(4, 3)), np.int64([1, 1, 3]), floats()], {}
    yield "ResourceScatterAdd", [State(floats(4)), np.int32(2), floats()], {}
    yield "ResourceScatterAdd", [State(floats(4, 2)), np.int32([]), floats(0, 2)], {}
    yield "ResourceScatterMul", [State(np.int32([3, 4, 5])), np.int32(1), np.int32(-2)], {}
    for kind in ("Update", "Add", "Sub", "Min", "Max"):
        yield f"ResourceScatterNd{kind}", [State(floats(3, 2, 2)), np.int32([[1, 0], [2, 1], [1, 0]]), floats(3, 2)], {}
    corners = [np.int32([1, 0]), np.int32([2, 0]), np.int32([1, 2])]
    yield (
        "ResourceStridedSliceAssign",
        [State(floats(3, 4)), *corners, floats(2)],
        {"end_mask": 2, "shrink_axis_mask": 1},
    )
    backwards = [np.int64([2]), np.int64([0]), np.int64([-1])]
    yield "ResourceStridedSliceAssign", [State(floats(3, 4)), *backwards, floats(1, 1, 4)], {}
    yield "ResourceGather", [State(floats(4, 3)), np.int64([[3], [0]])], {}
    yield "ResourceGather", [State(floats(2, 4, 3)), np.int32([[3, 1, 1], [0, 2, 3]])], {"batch_dims": 1}
    yield "ResourceGatherNd", [State(floats(2, 4, 3)), np.int32([[1, 2], [0, 3]])], {}
    yield "VariableShape", [State(floats(2, 5))], {}
    for low in (5, -300, 2**63 - 10):
        yield "RngReadAndSkip", [State(np.int64([low, 7, 9])), np.int32(1), np.uint64(3)], {}
    yield "RngSkip", [State(np.int64([-1, -1, 9, 4])), np.int64(1), np.int64(2)], {}


def run_kernel(op, operands, attributes):
    """The op's results, and the last values of its variables."""
    variables = {each: tf.Variable(each.value) for each in operands if isinstance(each, State)}
    given = [variables[each].handle if isinstance(each, State) else each for each in operands]
    names = [each.name for each in lookup(f"tf.{op}").operands]
    dtype = {"dtype": tf.float32} if "Gather" in op else {}
    result = getattr(tf.raw_ops, op)(**dict(zip(names, given, strict=True)), **attributes, **dtype)
    return [] if result is None else [result.numpy()], [each.numpy() for each in variables.values()]


def type_of(array):
    return f"tensor<{''.join(f'{size}x' for size in array.shape)}{ELEMENTS[array.dtype.name]}>"


class Program:
    """One function for all the cases, since XLA is slow to start. Integers are constants."""

    def __init__(self):
        self.arguments, self.values, self.lines, self.outputs = [], [], [], []

    def add(self, op, operands, attributes):
        results, states = run_kernel(op, operands, attributes)
        given = [self._operand(each) for each in operands]
        text = ", ".join(f"{name} = {str(value).lower()}" for name, value in attributes.items())
        self._emit(op, given, text, results, op)
        for handle, state in zip(given, states, strict=False):
            self._emit("ReadVariableOp", [handle], "", [state], op)

    def _operand(self, operand):
        is_variable = isinstance(operand, State)
        value = operand.value if is_variable else operand
        name, type = f"%v{len(self.lines)}_{len(self.values)}", type_of(value)
        if not is_variable and value.dtype.kind == "i" and value.size:
            self.lines.append(f'{name} = "tf.Const"() {{value = dense<{value.tolist()}> : {type}}} : () -> {type}')
            return name, type
        type = f"tensor<!tf_type.resource<{type}>>" if is_variable else type
        self.arguments.append(f"{name}: {type}")
        self.values.append(value)
        return name, type

    def _emit(self, op, operands, attributes, results, case):
        names, types = (", ".join(each) for each in zip(*operands, strict=True))
        name = f"%r{len(self.lines)}"
        call = f'"tf.{op}"({names}) {{{attributes}}} : ({types}) -> ({", ".join(map(type_of, results))})'
        self.lines.append(f"{name} = {call}" if results else call)
        self.outputs += [(name, case, each) for each in results]

    def text(self):
        names, types = ", ".join(each[0] for each in self.outputs), ", ".join(type_of(each[2]) for each in self.outputs)
        body = "\n".join([*self.lines, f"return {names} : {types}"])
        function = f"func.func @main({', '.join(self.arguments)}) -> ({types}) {{\n{body}\n}}"
        return f"module attributes {{tf.versions = {{producer = 2000 : i32}}}} {{\n{function}\n}}"


def main():
    program = Program()
    for case in cases():
        program.add(*case)
    text = tfacts.parse(program.text()).rewrite("tf-decompose-resource-ops", "tf-shape-inference").to_mlir()
    assert not re.findall(r"tf\.Resource\w+|tf\.Assign(?:Add|Sub)|tf\.Rng|tf\.VariableShape|tensor<\*|\?x", text), text
    module = tf.mlir.experimental.run_pass_pipeline(text, LOWER)
    module = re.sub(r"^module attributes \{.*\} \{$", "module {", module, flags=re.M)
    assert not (left := re.findall(r'"tf\.\w+"\(.*', module)), left
    written = [program.values[int(at)] for at in re.findall(r"%arg(\d+): [^%]*tf\.aliasing_output", module)]
    wanted = [each[2] for each in program.outputs] + written
    types = {"Tout": [each.dtype for each in wanted], "Sout": [each.shape for each in wanted]}
    found = xla.call_module(
        list(map(tf.constant, program.values)), version=9, module=module, platforms=["CPU"], **types
    )
    for (_, case, expected), ours in zip(program.outputs, found, strict=False):
        is_exact = expected.dtype.kind == "i"
        if not (np.array_equal(ours, expected) if is_exact else np.allclose(ours, expected, rtol=1e-5, atol=1e-6)):
            print(f"{case}: {ours.numpy().tolist()} is not {expected.tolist()}")
    print(f"compared {len(program.outputs)} values")


if __name__ == "__main__":
    main()
