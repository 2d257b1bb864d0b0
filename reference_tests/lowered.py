"""Runs the result of `--pipeline xla` under XLA, beside the model that it came from."""

import re

import numpy as np
import tensorflow as tf
from tensorflow.compiler.tf2xla.python import xla

from tfacts.ir.attributes import as_integer, as_string
from tfacts.ir.functions import argument_attributes, function_type, result_attributes, symbol_name
from tfacts.ir.text import parse_module
from tfacts.ir.types import as_tensor
from tfacts.support.diagnostics import Source

_LEGALIZE = "canonicalize,tf-shape-inference,xla-legalize-tf{device-type=XLA_CPU_JIT}"
_TO_STABLEHLO = ",".join(
    [
        "tf-functional-control-flow-to-regions,inline,symbol-dce",
        _LEGALIZE,
        _LEGALIZE,
        "hlo-legalize-to-stablehlo,canonicalize",
    ]
)
_DTYPES = {
    "f16": tf.float16,
    "f32": tf.float32,
    "f64": tf.float64,
    "i1": tf.bool,
    "i32": tf.int32,
    "i64": tf.int64,
    "ui8": tf.uint8,
}
_IMPURE = r"!tf_type\.(resource|variant|\w+ref)|tf_executor|tensor<[0-9x]*[*?]"


class Compiled:
    """`@main`, and the variables that it takes and gives."""

    def __init__(self, text):
        assert not re.search(_IMPURE, text), re.search(f".*({_IMPURE}).*", text)[0]
        main = next(op for op in parse_module(Source("lowered", text)).root.body if symbol_name(op) == "main")
        arguments, results = argument_attributes(main), result_attributes(main)
        self.variables = [as_string(each["tf.resource_name"]) for each in arguments if "tf.resource_name" in each]
        self.inputs = [as_tensor(type) for type in function_type(main).inputs[: len(arguments) - len(self.variables)]]
        self.written = {
            at: as_string(each["tf.resource_name"]) for at, each in enumerate(results) if "tf.resource_name" in each
        }
        for each in arguments:
            if "tf.aliasing_output" in each:
                self.written[as_integer(each["tf.aliasing_output"])] = as_string(each["tf.resource_name"])
        self._results = [as_tensor(type) for type in function_type(main).results]
        module = tf.mlir.experimental.run_pass_pipeline(text, _TO_STABLEHLO)
        self._module = re.sub(r"^module attributes .*$", "module {", module, flags=re.M)

    def __call__(self, inputs, state):
        """Return the outputs, and update `state`."""
        arguments = [tf.constant(each) for each in (*inputs, *(state[name] for name in self.variables))]
        dtypes, shapes = [_DTYPES[each.element] for each in self._results], [each.shape for each in self._results]
        results = xla.call_module(
            arguments, version=9, module=self._module, Tout=dtypes, Sout=shapes, platforms=["CPU"]
        )
        state.update({name: results[at].numpy() for at, name in self.written.items()})
        return [each.numpy() for at, each in enumerate(results) if at not in self.written]


def compare(folder, text, signature="serving_default", requests=3):
    """Several requests in a row must give the same answers, and leave the same values in the variables."""
    compiled, random = Compiled(text), np.random.default_rng(0)
    series = [[_draw(each, random) for each in compiled.inputs] for _ in range(requests)]
    with tf.Graph().as_default() as graph, tf.compat.v1.Session() as session:
        described = tf.compat.v1.saved_model.load(session, ["serve"], str(folder)).signature_def[signature]
        feeds, fetches = ([side[key].name for key in sorted(side)] for side in (described.inputs, described.outputs))
        reads = _reads(graph, {*compiled.variables, *compiled.written.values()})
        state = session.run(reads)
        wanted = [session.run(fetches, dict(zip(feeds, inputs, strict=True))) for inputs in series]
        final = session.run(reads)
    for inputs, outputs in zip(series, wanted, strict=True):
        for ours, theirs in zip(compiled(inputs, state), outputs, strict=True):
            _assert_close(ours, theirs)
    for name, value in final.items():
        _assert_close(state[name], value)


def _draw(tensor, random):
    dtype = _DTYPES[tensor.element]
    values = (
        random.uniform(-1, 1, tensor.shape)
        if dtype.is_floating
        else random.integers(2 if dtype.is_bool else 4, size=tensor.shape)
    )
    return np.asarray(values, dtype.as_numpy_dtype)


def _reads(graph, names):
    reads = {}
    for op in graph.get_operations():
        if (
            op.type in ("VarHandleOp", "VariableV2")
            and (name := op.get_attr("shared_name").decode() or op.name) in names
        ):
            handle = op.outputs[0]
            reads[name] = (
                handle
                if op.type == "VariableV2"
                else tf.raw_ops.ReadVariableOp(resource=handle, dtype=op.get_attr("dtype"))
            )
    return reads


def _assert_close(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=1e-3, atol=1e-4, strict=True)
