"""Runs a TF1 program in a session, and its rewritten module one op after another with TensorFlow's eager kernels."""

import numpy as np
import tensorflow as tf
from tensorflow.python.eager import context, execute

import tfacts
from tfacts.ir.attributes import as_array, as_integer, as_string, symbol_paths
from tfacts.ir.symbols import Symbols
from tfacts.ir.text import parse_module
from tfacts.ir.types import element_type
from tfacts.support.diagnostics import Source

v1 = tf.compat.v1
FAILS = "fails"
REQUESTS = [
    (np.float32([[0.5, -1, 2], [0.25, 1, -0.5]]), np.int32(3), np.bool_(True)),
    (np.float32([[-1, 0.5, -2], [0.75, -1, 0.5]]), np.int32(2), np.bool_(False)),
    (np.float32([[1, 1.5, 0], [-0.25, 1, 0.5]]), np.int32(0), np.bool_(False)),
    (np.float32([[-0.5, -1, 1], [-2, 0.5, 0.5]]), np.int32(1), np.bool_(True)),
]
_DTYPES = {"f32": tf.float32, "i1": tf.bool, "i32": tf.int32, "i64": tf.int64}


def build(program, resources):
    """The graph of `program(x, n, flag)`, its inputs and its outputs."""
    v1.disable_control_flow_v2()
    try:
        with tf.Graph().as_default() as graph, v1.variable_scope("", use_resource=resources):
            inputs = [v1.placeholder(each.dtype, each.shape) for each in REQUESTS[0]]
            return graph, inputs, [tf.identity(each) for each in tf.nest.flatten(program(*inputs))]
    finally:
        v1.enable_control_flow_v2()


def export(program, folder, resources):
    """Save the program. Return its graph, its answers to the requests, and the last values of its variables."""
    graph, inputs, outputs = build(program, resources)
    config = v1.ConfigProto()
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    with v1.Session(graph=graph, config=config) as session:
        session.run(v1.global_variables_initializer())
        v1.saved_model.simple_save(session, str(folder), _by_position(inputs), _by_position(outputs))
        answers = [_answer(session.run, outputs, dict(zip(inputs, request, strict=True))) for request in REQUESTS]
        return graph, answers, session.run({each.op.name: each for each in v1.global_variables()})


def _by_position(tensors):
    return {f"t{position:02}": tensor for position, tensor in enumerate(tensors)}


def _answer(run, *arguments):
    try:
        return run(*arguments)
    except tf.errors.InvalidArgumentError:
        return FAILS


def compare(program, folder, resources):
    """The serving pipeline must keep the answers and the variables. Return what it made."""
    graph, answers, variables = export(program, folder, resources)
    model = tfacts.load(folder)
    rewritten = model.rewrite(*model.pipeline("serving"))
    text = rewritten.to_mlir()
    assert "tf_executor" not in text, rewritten.diagnostics
    assert "tf.VariableV2" not in text, rewritten.diagnostics
    runtime = EagerRuntime(text, graph, folder)
    for request, wanted in zip(REQUESTS, answers, strict=True):
        found = _answer(runtime.call, "serving_default", [tf.constant(each) for each in request])
        assert (found is FAILS) == (wanted is FAILS)
        for ours, theirs in zip(found, wanted, strict=True) if wanted is not FAILS else ():
            np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-5, strict=True)
    for name, value in variables.items():
        np.testing.assert_allclose(runtime.variables[name].read_value(), value, rtol=1e-4, atol=1e-5)
    return text


class EagerRuntime:
    """An op that came from a node gets its attributes from that node of `graph`."""

    def __init__(self, text, graph, folder):
        self._functions = Symbols().table(parse_module(Source("rewritten", text)).root)
        self._graph, self._hoisted = graph, {}
        checkpoint = (
            tf.train.load_checkpoint(f"{folder}/variables/variables") if graph.get_collection("variables") else None
        )
        names = checkpoint.get_variable_to_shape_map() if checkpoint else ()
        self.variables = {name: tf.Variable(checkpoint.get_tensor(name)) for name in names}
        if "_tfrt_resource_init" in self._functions:
            self.call("_tfrt_resource_init", [])

    def call(self, name, arguments):
        body = self._functions[name].body
        values = dict(zip(body.arguments, arguments, strict=True))
        *ops, end = body
        for op in ops:
            values.update(zip(op.results, self._execute(op, [values[each] for each in op.operands]), strict=True))
        return [values[each] for each in end.operands]

    def _execute(self, op, operands):
        def callees(*names):
            return [path[0] for name in names for path in symbol_paths(op.attributes[name])]

        match op.name:
            case "tf.If":
                return self.call(callees("else_branch", "then_branch")[int(operands[0])], operands[1:])
            case "tf.While":
                while self.call(*callees("cond"), operands)[0]:
                    operands = self.call(*callees("body"), operands)
                return operands
            case "tf.Identity" | "tf.NoOp":
                return operands
            case "tf.FakeParam":
                return [None]
            case "tf.VarHandleOp":
                return [self.variables[as_string(op.attributes["shared_name"])].handle]
            case "tf.ReadVariableOp":
                return [
                    tf.raw_ops.ReadVariableOp(resource=operands[0], dtype=_DTYPES[element_type(op.results[0].type)])
                ]
            case "tf.AssignVariableOp" | "tf.AssignAddVariableOp" | "tf.AssignSubVariableOp":
                getattr(tf.raw_ops, op.name.removeprefix("tf."))(resource=operands[0], value=operands[1])
                return []
            case "tf._TfrtSetResource":
                (self._hoisted[as_integer(op.attributes["index"])],) = operands
                return []
            case "tf._TfrtGetResource":
                return [self._hoisted[as_integer(index)] for index in as_array(op.attributes["indices"])]
        return self._run_node(self._graph.get_operation_by_name(as_string(op.attributes["_mlir_name"])), operands)

    def _run_node(self, node, operands):
        if node.type == "Const":
            return [tf.constant(tf.make_ndarray(node.get_attr("value")), node.outputs[0].dtype)]
        attributes = [part for each in node.op_def.attr for part in (each.name, _plain(node.get_attr(each.name)))]
        results = execute.execute(node.type.encode(), len(node.outputs), operands, tuple(attributes), context.context())
        return results or []


def _plain(attribute):
    """As eager ops take it."""
    if isinstance(attribute, list):
        return [_plain(each) for each in attribute]
    if hasattr(attribute, "unknown_rank"):
        return None if attribute.unknown_rank else tf.TensorShape(attribute).as_list()
    return getattr(attribute, "as_datatype_enum", attribute)
