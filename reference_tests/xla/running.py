"""Exports a case with and without `jit_compile`, and runs both under XLA."""

import inspect
from contextlib import contextmanager
from pathlib import Path

import tensorflow as tf

from .cases import (
    ARGUMENTS,
    ATTRIBUTES,
    BOUNDARIES,
    CONSTANTS,
    GRAPHS,
    KERNELS,
    LAYERS,
    PROGRAMS,
    SIZES,
    State,
    ramp,
    v1,
)

_FUNCTIONS = CONSTANTS | KERNELS | ATTRIBUTES | PROGRAMS | BOUNDARIES
NAMES = [
    *(f"size_{name}" for name in SIZES),
    *_FUNCTIONS,
    *(f"keras_{name}" for name in LAYERS),
    *(f"v1_{name}" for name in GRAPHS),
]


def _built(name):
    """What holds the case's state, the names of its inputs, and a function of those."""
    if name.startswith("keras_"):
        import keras

        layers = LAYERS[name.removeprefix("keras_")](keras.layers)
        model, holder = keras.Sequential([keras.Input(ARGUMENTS["image"].shape[1:]), *layers]), tf.Module()
        holder.state = [each.value for each in model.variables], [getattr(each, "lookup_table", ()) for each in layers]
        return holder, ["image"], lambda image: model(image)
    case = _FUNCTIONS.get(name) or SIZES[name.removeprefix("size_")]
    finish = (lambda result: result) if name in _FUNCTIONS else ramp
    parameters = list(inspect.signature(case).parameters)
    # TensorFlow folds a call without inputs, and never compiles it. A case that wants that takes `_`.
    inputs = [] if "_" in parameters else [each for each in parameters if each != "m"] or ["n"]
    holder = State("table" in name) if "m" in parameters else tf.Module()

    def function(*given):
        values = {"m": holder, "_": None, **dict(zip(inputs, given, strict=True))}
        return finish(case(*map(values.get, parameters)))

    return holder, inputs, function


def _spec(name):
    value = ARGUMENTS[name]
    return tf.TensorSpec(value.shape and (None, *value.shape[1:]), value.dtype, name)


def export(name: str, folder: Path, is_marked: bool) -> None:
    if name.startswith("v1_"):
        _export_graph(name, folder)
        return
    holder, inputs, function = _built(name)
    inner = (
        tf.function(function, autograph=False, jit_compile=True) if is_marked and name not in BOUNDARIES else function
    )
    outer = tf.function(lambda *given: inner(*given), list(map(_spec, inputs)), autograph=False)
    tf.saved_model.save(holder, folder, outer.get_concrete_function())


@contextmanager
def _old_graph(name):
    """A session on a graph with TensorFlow 1's control flow, the case, and its inputs."""
    case = GRAPHS[name.removeprefix("v1_")]
    v1.disable_control_flow_v2()
    try:
        with tf.Graph().as_default(), v1.Session() as session:
            specs = map(_spec, inspect.signature(case).parameters)
            yield session, case, {each.name: v1.placeholder(each.dtype, each.shape) for each in specs}
    finally:
        v1.enable_control_flow_v2()


def _export_graph(name: str, folder: Path) -> None:
    with _old_graph(name) as (session, case, inputs):
        output = case(**inputs)
        session.run(v1.global_variables_initializer())
        v1.saved_model.simple_save(session, str(folder), inputs, {"y": output}, v1.tables_initializer())


def _compile_graph(name: str) -> None:
    """`jit_compile` takes no V1 control flow, which `tf.xla.experimental.compile` converts."""
    with _old_graph(name) as (session, case, inputs):
        output = tf.xla.experimental.compile(case, list(inputs.values()))
        session.run(v1.global_variables_initializer())
        session.run(output, {tensor: ARGUMENTS[key] for key, tensor in inputs.items()})


def _refusal(run) -> str:
    try:
        run()
    except tf.errors.OpError as error:
        return error.message
    return ""


def refusal_when_wrapped(folder: Path) -> str:
    """Why XLA does not compile the signature as a whole; empty if it does. The folder has the case's name."""
    if folder.name.startswith("v1_"):
        return _refusal(lambda: _compile_graph(folder.name))
    loaded = tf.saved_model.load(folder)
    signature = loaded.signatures["serving_default"]
    inputs = {key: tf.constant(ARGUMENTS[key]) for key in signature.structured_input_signature[1]}
    return _refusal(lambda: tf.function(lambda given: signature(**given), jit_compile=True, autograph=False)(inputs))


def refusal_when_served(folder: Path) -> str:
    """Why a session does not answer; empty if it does."""

    def run():
        with tf.Graph().as_default(), v1.Session() as session:
            signature = v1.saved_model.load(session, ["serve"], str(folder)).signature_def["serving_default"]
            feeds = {info.name: ARGUMENTS[key] for key, info in signature.inputs.items()}
            session.run([info.name for info in signature.outputs.values()], feeds)

    return _refusal(run)
