"""Runs a module with NumPy, one op after another. It knows the ops that `programs` writes and that the passes add.

Every value is checked against its static type, so a rewrite that is wrong only in a type fails too.
"""

import ast
import operator
from dataclasses import dataclass
from functools import cache, reduce

import numpy as np
from meaning.containers import Array, List, Stack, blank, run_array_op, run_list_op

from tfacts.inference.stated import as_shape
from tfacts.ir.attributes import as_array, as_integer, as_string, symbol_paths
from tfacts.ir.devices import device_fields
from tfacts.ir.functions import argument_attributes
from tfacts.ir.symbols import Symbols
from tfacts.ir.text import parse_module
from tfacts.ir.types import as_tensor, container_kind, contents_of, is_reference, is_resource, shapes_agree
from tfacts.support.diagnostics import Source

ANONYMOUS = "cd2c89b7-88b7-44c8-ad83-06c2a9158347"
CALLS = ("tf.StatefulPartitionedCall", "tf.PartitionedCall", "tf.LegacyCall", "func.call")
DTYPES = {"i1": np.bool_, "i32": np.int32, "i64": np.int64, "f32": np.float32}


@dataclass(eq=False)
class Variable:
    value: np.ndarray | None = None
    is_written: bool = False

    def read(self):
        assert self.value is not None, "the variable is not initialized"
        return self.value

    def write(self, value):
        self.value, self.is_written = np.asarray(value), True

    def add(self, value):
        self.write(self.read() + value)


class Reference(Variable):
    """A reference variable. It shares nothing with a resource variable of the same name."""


def window(array, starts, sizes):
    stretches = tuple(slice(start, start + size) for start, size in zip(starts, sizes, strict=True))
    assert array[stretches].shape == tuple(sizes), "the slice is out of bounds"
    return stretches


def update_slice(array, update, starts):
    updated = array.copy()
    updated[window(array, starts, update.shape)] = update
    return updated


def scatter_rows(array, indices, rows, adds=False):
    updated = array.copy()
    for (index,), row in zip(indices, rows, strict=True):
        updated[index] = np.add(row, updated[index]) if adds else row
    return updated


def import_table(table, keys, values):
    table.clear()
    table.update(zip(keys.tolist(), values.tolist(), strict=True))


# The ops that need nothing but their operands, and give one result or none.
KERNELS = {
    "tf.AddN": lambda *terms: reduce(operator.add, terms) if isinstance(terms[0], List) else np.sum(terms, axis=0),
    "tf.AddV2": np.add,
    "tf.AssignAddVariableOp": Variable.add,
    "tf.AssignVariableOp": Variable.write,
    "tf.BroadcastTo": lambda array, shape: np.broadcast_to(array, tuple(shape)),
    "tf.ConcatV2": lambda *operands: np.concatenate(operands[:-1], axis=operands[-1]),
    "tf.DestroyResourceOp": lambda variable: setattr(variable, "value", None),
    "tf.FloorMod": np.mod,
    "tf.GatherV2": lambda array, indices, axis: np.take(array, indices, axis),
    "tf.Greater": np.greater,
    "tf.Less": np.less,
    "tf.LogicalAnd": np.logical_and,
    "tf.LogicalNot": np.logical_not,
    "tf.LogicalOr": np.logical_or,
    "tf.LookupTableFindV2": lambda table, key, default: np.int64(table.get(int(key), default)),
    "tf.LookupTableImportV2": import_table,
    "tf.LookupTableSizeV2": lambda table: np.int64(len(table)),
    "tf.MlirLocalVarOp": Variable,
    "tf.Mul": np.multiply,
    "tf.Neg": np.negative,
    "tf.Pack": lambda *parts: np.stack(parts),
    "tf.Range": lambda start, limit, step: np.arange(start, limit, step, dtype=start.dtype),
    "tf.ReadVariableOp": Variable.read,
    "tf.Reshape": lambda array, shape: np.reshape(array, tuple(shape)),
    "tf.Size": lambda array: np.int32(array.size),
    "tf.Slice": lambda array, starts, sizes: array[window(array, starts, sizes)],
    "tf.StackCloseV2": Stack.close,
    "tf.StackPopV2": Stack.pop,
    "tf.StackPushV2": Stack.push,
    "tf.StackV2": lambda capacity: Stack(int(capacity)),
    "tf.Sub": np.subtract,
    "tf.TensorScatterAdd": lambda *operands: scatter_rows(*operands, adds=True),
    "tf.TensorScatterUpdate": scatter_rows,
    "tf.VarIsInitializedOp": lambda variable: np.bool_(variable.value is not None),
    "tf.XlaDynamicUpdateSlice": update_slice,
    "tf.ZerosLike": lambda value: value.zeros_like() if isinstance(value, List) else np.zeros_like(value),
}


class Runtime:
    """A loaded module and its state. `checkpoint` gives the first value of variables, by shared name."""

    def __init__(self, text, checkpoint):
        self.functions = Symbols().table(parse_module(Source("program", text)).root)
        self._checkpoint = checkpoint
        self._variables = {}
        self._tables = {}
        self._published = {}

    def request(self, name, arguments):
        """A string among the arguments stands for the variable of that name. Bound inputs are supplied here."""
        bound = filter(None, map(bound_variable, argument_attributes(self.functions[name])))
        values = [self._variable(Variable, each) if isinstance(each, str) else each for each in (*arguments, *bound)]
        return [
            self._names(result) if isinstance(result, Variable) else result.tolist()
            for result in self._call(name, values)
        ]

    def state(self):
        """What was written, whichever kind of variable holds it."""
        written = [(key, each.value.tolist()) for (_, key), each in self._variables.items() if each.is_written]
        return sorted(written), {key: table for key, table in self._tables.items() if table}

    def _names(self, variable):
        return [key for (_, key), each in self._variables.items() if each is variable]

    def _variable(self, kind, name, container="", device=""):
        if name == ANONYMOUS:
            return kind()
        fields = {"type": "CPU", "id": "0", **device_fields(device)}
        key = (container, name, fields["type"], fields["id"])
        return self._variables.setdefault((kind, key), kind(self._checkpoint.get(name)))

    def _call(self, name, arguments):
        return self._run(self.functions[name].body, arguments, {})

    def _run(self, block, arguments, values):
        bind(block.arguments, arguments, values)
        *ops, terminator = block
        for op in ops:
            bind(op.results, self._execute(op, [values[operand] for operand in op.operands], values), values)
        return [values[operand] for operand in terminator.operands]

    def _execute(self, op, operands, values):
        if op.name in ("tf.Assign", "tf.AssignAdd"):
            update = Reference.write if op.name == "tf.Assign" else Reference.add
            update(operands[0], dereferenced(operands[1]))
            return operands[:1]
        operands = list(map(dereferenced, operands))
        if op.name in KERNELS:
            result = KERNELS[op.name](*operands)
            return [] if result is None else [result]
        if op.regions:
            return self._enter_regions(op, operands, values)
        if op.name in (*CALLS, "tf.If", "tf.Case", "tf.While"):
            return self._enter_functions(op, operands)
        return self._apply(op, operands)

    def _apply(self, op, operands):
        key = tuple(as_string(op.attributes.get(name)) or "" for name in ("shared_name", "container", "device"))
        match op.name:
            case "tf.Const":
                return [decode(op.attributes["value"])]
            case "tf.Cast" if not is_resource(op.results[0].type):
                return [operands[0].astype(DTYPES[as_tensor(op.results[0].type).element])]
            case "tf.Identity" | "tf.IdentityN" | "tf.Cast" | "tf.StopGradient":
                return operands
            case "tf.Unpack":
                return list(operands[0])
            case "tf.VarHandleOp":
                return [self._variable(Variable, *key)]
            case "tf.VariableV2":
                return [self._variable(Reference, *key)]
            case "tf.HashTableV2":
                return [self._tables.setdefault(key, {})]
            case "tf.TensorArrayV3":
                shape = as_shape(op.attributes.get("element_shape", ""))
                declared = np.array(-1 if shape is None else [-1 if size is None else size for size in shape])
                contents = blank(DTYPES[op.attributes["dtype"]], declared, operands[0])
                return [Array(contents, grows=op.attributes.get("dynamic_size") == "true"), np.float32(0)]
            case name if name.startswith("tf.TensorArray"):
                return run_array_op(name, operands, op.attributes)
            case name if "TensorList" in name:
                held = contents_of(op.results[0].type)
                return run_list_op(name, operands, held and DTYPES[held.element], op.attributes)
            case "tf._TfrtSetResource":
                (self._published[as_integer(op.attributes["index"])],) = operands
                return []
            case "tf._TfrtGetResource":
                return [self._published[as_integer(index)] for index in as_array(op.attributes["indices"])]
        raise NotImplementedError(op.name)

    def _enter_functions(self, op, operands):
        def callees(*attributes):
            return [path[0] for name in attributes for path in symbol_paths(op.attributes.get(name, ""))]

        if op.name in CALLS:
            return self._call(*callees("f", "callee"), operands)
        if op.name == "tf.While":
            condition, body = callees("cond", "body")
            while self._call(condition, operands)[0]:
                operands = self._call(body, operands)
            return operands
        return self._call(taken(callees("then_branch", "else_branch", "branches"), operands[0]), operands[1:])

    def _enter_regions(self, op, operands, values):
        blocks = [block for (block,) in op.regions]
        match op.name:
            case "tf_device.cluster" | "tf_device.launch":
                return self._run(blocks[0], [], values)
            case "tf.IfRegion" | "tf.CaseRegion":
                return self._run(taken(blocks, operands[0]), [], values)
            case "tf.WhileRegion":
                while True:
                    goes_on, *forwarded = self._run(blocks[0], operands, values)
                    if not goes_on:
                        return forwarded or operands
                    operands = self._run(blocks[1], forwarded or operands, values)
        raise NotImplementedError(op.name)


def taken(branches, selector):
    return branches[int(not selector) if selector.dtype == np.bool_ else int(selector)]


def dereferenced(value):
    return value.read() if isinstance(value, Reference) else value


def bound_variable(attributes):
    paths = symbol_paths(attributes.get("tf_saved_model.bound_input", ""))
    return paths[0][0] if paths else as_string(attributes.get("tf.resource_name"))


def bind(names, results, values):
    for name, result in zip(names, results, strict=True):
        values[name] = result if is_reference(name.type) else dereferenced(result)
        assert fits(values[name], name.type), f"{name.owner}: {result!r} is not a {name.type}"


def fits(value, type):
    if is_reference(type):
        return isinstance(value, Reference)
    if is_resource(type):
        return isinstance(value, Variable | Stack | Array | dict)
    if container_kind(type) == "variant":
        return isinstance(value, List)
    shape, element = as_tensor(type)
    return value.dtype == DTYPES[element] and shapes_agree(shape, value.shape)


@cache
def decode(attribute):
    elements, type = attribute.removeprefix("dense<").split("> : ")
    shape, element = as_tensor(type)
    return np.broadcast_to(
        np.array(ast.literal_eval(elements.replace("true", "1").replace("false", "0") or "[]"), DTYPES[element]), shape
    )
