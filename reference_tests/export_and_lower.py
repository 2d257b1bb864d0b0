"""Exports small real models, lowers each with `--pipeline xla`, and runs it under XLA beside the original.

python -m reference_tests.export_and_lower FOLDER [SHARED]
"""

import sys
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from keras import layers

import tfacts
from reference_tests.lowered import compare

v1 = tf.compat.v1
# With the signature and the shapes that each needs.
SHARED_MODELS = {
    "models/lstm_tagger": ("serving_default", {"keras_tensor": [2, 12]}),
    "models/stateful_counter": ("predict", {"x": [3]}),
    "models/v1_mlp": ("serving_default", {"x": [2, 4]}),
    "models/v1_while_gradient": ("serving_default", {}),
    **{
        f"gate/xla/{name}": ("serving_default", {})
        for name in "lstm mlp raw_stack v1_raw_stack v1_while while_fwd while_grad_bounded write_in_body".split()  # noqa: SIM905
    },
}


def residual_network(folder):
    x = image = keras.Input((8, 8, 4), name="x")
    for _ in range(2):
        x = layers.ReLU()(x + layers.BatchNormalization()(layers.Conv2D(4, 3, padding="same")(x)))
    keras.Model(image, layers.Dense(3, "softmax")(layers.GlobalAveragePooling2D()(x))).export(folder, verbose=False)
    return [2, 8, 8, 4]


def recurrent(x, weights, steps=4):
    return tf.while_loop(lambda i, _: i < steps, lambda i, h: (i + 1, tf.tanh(h @ weights) * h), (0, x))[1]


def gradient(x, weights):
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = recurrent(x, weights)
    return tape.gradient(y, x)


def growing_array(x, weights):
    steps = tf.TensorArray(tf.float32, 0, dynamic_size=True)
    for step in tf.range(4):
        x = tf.tanh(x @ weights)
        steps = steps.write(step, x)
    return steps.stack()


def conditional_updates(x, weights):
    tf.debugging.assert_less(x, 100.0)
    while tf.reduce_sum(tf.abs(x)) < 20:
        x = x * 2 + 1
        if x[0, 0] > 1:
            weights.assign_sub(weights / 4)
    return x @ weights


def scan_gradient(x, weights):
    def step(state, row):
        return tf.cond(row[0] > 0, lambda: tf.tanh(state * row), lambda: state + weights[0])

    return tf.gradients(tf.scan(step, x), x)[0]


def adam_step(x, weights):
    loss = tf.reduce_mean(tf.square(x @ weights))
    with tf.control_dependencies([v1.train.AdamOptimizer().minimize(loss)]):
        return tf.identity(loss)


def row_update(x, weights):
    return v1.scatter_add(weights, [0, 2], x)[:2]


def in_tf2(function):
    def export(folder):
        module = tf.Module()
        module.weights = tf.Variable(np.random.default_rng(1).normal(size=(3, 3)).astype(np.float32))
        spec = tf.TensorSpec([None, 3], name="x")
        module.serve = tf.function(lambda x: {"y": function(x, module.weights)}, input_signature=[spec])
        tf.saved_model.save(module, folder, signatures=module.serve)
        return [2, 3]

    return export


def in_tf1(function):
    def export(folder):
        v1.disable_control_flow_v2()
        with tf.Graph().as_default(), v1.Session() as session:
            x = v1.placeholder(tf.float32, [None, 3], name="x")
            y = function(x, v1.get_variable("weights", [3, 3], use_resource=False))
            session.run(v1.global_variables_initializer())
            v1.saved_model.simple_save(session, folder, {"x": x}, {"y": y})
        v1.enable_control_flow_v2()
        return [2, 3]

    return export


EXPORTS = {
    "residual_network": residual_network,
    **{each.__name__: in_tf2(each) for each in (gradient, growing_array, conditional_updates)},
    **{each.__name__: in_tf1(each) for each in (scan_gradient, adam_step, row_update)},
}


def lower_and_compare(folder, signature, shapes):
    lowered = tfacts.load(folder, shapes=shapes).rewrite(pipeline="xla", signature=signature)
    compare(folder, lowered.to_mlir(), signature)
    print("agrees:", folder.name, flush=True)


if __name__ == "__main__":
    scratch, *shared = map(Path, sys.argv[1:])
    for name, export in EXPORTS.items():
        lower_and_compare(scratch / name, "serving_default", {"x": export(str(scratch / name))})
    for name, arguments in SHARED_MODELS.items() if shared else ():
        lower_and_compare(shared[0] / name, *arguments)
