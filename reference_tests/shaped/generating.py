"""From a seed to a SavedModel."""

from random import Random
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from ..generated.loaders import forget_eager_state
from . import steps  # noqa: F401
from .arbitrary import build_arbitrary
from .draft import Draft, Rows
from .steps.features import WORDS

v1 = tf.compat.v1
BY_ROWS, ARBITRARY = ["serving_default", "rows_2", "rows_3"], ["arbitrary_1", "arbitrary_2", "arbitrary_3"]


class Program(NamedTuple):
    style: str
    specs: dict  # the inputs, which all signatures have
    features: dict  # For each signature, its steps.


def choose_specs(draft):
    def spec(dtype, *ranks):
        shape = [draft.pick(None, 1, 2, 2, 3, 3, 4) for _ in range(draft.pick(*ranks) - 1)]
        return tf.TensorSpec([None, *shape], dtype)

    others = {
        "y": spec(tf.float32, 1, 2, 3),
        "ids": spec(tf.int32, 1, 2),
        "words": tf.TensorSpec(draft.pick([None], [None, 1]), tf.string),
    }
    chosen = draft.shuffled(others)[: draft.pick(0, 0, 1, 1, 2)]
    return {"x": spec(tf.float32, 1, 2, 2, 2, 3, 3, 3, 4), **{key: others[key] for key in chosen}}


def make_request(specs, numbers, rows, open_sizes):
    """`rows` gives each input its first dimension, and `open_sizes` the others that it leaves open."""
    request = {}
    for key, spec in specs.items():
        shape = [rows[key], *(size or open_sizes[key][axis] for axis, size in enumerate(spec.shape[1:]))]
        if spec.dtype == tf.float32:
            request[key] = numbers.uniform(-2, 2, shape).astype(np.float32)
        elif spec.dtype == tf.int32:
            request[key] = numbers.integers(0, 4, shape, np.int32)
        else:
            request[key] = numbers.choice(np.array([each.encode() for each in WORDS], object), shape)
    return request


def build_by_rows(draft, inputs):
    draft.inputs, draft.earlier = inputs, [Rows(inputs[key]) for key in ("x", "y") if key in inputs]
    rows, count = Rows(inputs["x"]), draft.pick(1, 2, 2, 3, 3, 4)
    slip = draft.between(0, count - 1) if draft.chance(0.55) else None
    for number in range(count):
        draft.may_slip = draft.may_slip or number == slip
        rows = draft.grow(rows)
    draft.may_slip = False
    outputs = {"answer": rows.at(0).tensor}
    if draft.chance(0.2):
        outputs["other"] = draft.pick(*draft.earlier).at(0).tensor
    return {key: tf.identity(each) for key, each in outputs.items()}


def generate(seed, folder):
    draft = Draft(Random(seed), is_tf1=False)
    style = draft.pick("TF2", "TF1", "TF1 with V1 control flow")
    draft.is_tf1 = style != "TF2"
    program = Program(style, choose_specs(draft), {})

    def build(name, inputs):
        draft.features = program.features[name] = []
        return (build_by_rows if name in BY_ROWS else build_arbitrary)(draft, inputs)

    if style == "TF1 with V1 control flow":
        v1.disable_control_flow_v2()
    try:
        (export_tf1 if draft.is_tf1 else export_tf2)(draft, program.specs, build, folder)
    finally:
        v1.enable_control_flow_v2()
    return program


def export_tf2(draft, specs, build, folder):
    forget_eager_state()
    signatures = {}
    for name in (*BY_ROWS, *ARBITRARY):
        function = tf.function(lambda name=name, /, **inputs: build(name, inputs), autograph=False)
        signatures[name] = function.get_concrete_function(**specs)
    module = tf.Module()
    module.parts = draft.tracked
    tf.saved_model.save(
        module, str(folder), signatures, tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    )


def export_tf1(draft, specs, build, folder):
    config = v1.ConfigProto()
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    with tf.Graph().as_default():
        inputs = {key: v1.placeholder(spec.dtype, spec.shape, key) for key, spec in specs.items()}
        signatures = {
            name: v1.saved_model.predict_signature_def(inputs, build(name, inputs)) for name in (*BY_ROWS, *ARBITRARY)
        }
        initializers, tables = [each.initializer for each in v1.global_variables()], v1.tables_initializer()
        with v1.Session(config=config) as session:
            if initializers:
                session.run(initializers)
            builder = v1.saved_model.Builder(str(folder))
            builder.add_meta_graph_and_variables(session, ["serve"], signatures, main_op=tables)
            builder.save()
